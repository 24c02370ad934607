/* Keeps each finished variant in a folder beside the report, so that a run that was killed can resume. */
#pragma once

#include "model/device.h"
#include "run/session/request.h"

/* "nightly.json.partial", for the report "nightly.json". */
const char *sb_journal_folder(SbPool *pool, const char *report);

/* The file for `job`, whose inputs are loaded. Its name changes with anything that could change the result. */
const char *sb_journal_entry(SbPool *pool, const SbSessionRequest *request, const SbDevice *device, const SbJob *job);
bool sb_journal_read(SbPool *pool, const char *entry, SbVariantResult *variant);
bool sb_journal_write(const char *entry, SbVariantResult *variant, GError **error);
void sb_journal_remove(const char *folder);
