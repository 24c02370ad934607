/* What a GPU returned, as lines of "PROBE DIGEST SAMPLES".
 * The digest covers all of a probe's outputs. The samples, in base64, are some of them, so that a failure can show
 * values; or all of them, where they need only be close. */
#pragma once

#include <stdio.h>

#include "isa/probe.h"

void recording_write(FILE *file, const Probe *probe, const uint64_t *outputs, bool every_output);

/* Maps each probe's name to the rest of its line. */
GHashTable *recording_read(const char *path);

/* NULL if `outputs` agree with what was recorded; else how they differ, for the caller to free. */
char *recording_compare(GHashTable *recording, const Probe *probe, const uint64_t *inputs, const uint64_t *outputs);
