/* What the command lines of `check` and `trace` have in common. */
#pragma once

#include "base/file_uses.h"
#include "commands.h"
#include "program/server/server.h"
#include "program/trace/replays.h"

/* Parses the options before "--", and returns the command after it; NULL after printing what was wrong. */
char **sb_parse_program_options(SbPool *pool, char **arguments, const GArray *entries, SbUsage usage);
/* The values of --contract and of --allow, which may be NULL. */
bool sb_parse_contracts(char **names, SbTraceJob *job, GError **error);
bool sb_parse_waivers(SbPool *pool, char **texts, SbTraceJob *job, GError **error);
/* The values of --arch and of --devices, likewise. */
bool sb_parse_simulated_device(const char *arch_text, const char *count_text, SbDeviceFacts *facts, GError **error);
/* The files that the command names count as read, so that no report replaces one. */
bool sb_note_command_files(SbFileUses *uses, char **command, GError **error);
bool sb_option_is_given(const GOptionEntry *entry);
