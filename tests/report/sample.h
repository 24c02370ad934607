/* A result with something of everything that a report draws. */
#pragma once

#include "model/result.h"

/* Markup of every format, a terminal's escape, and bytes that are not UTF-8. */
extern const char awkward_text[];

/* Its variants are "stable", on two devices and over four nights; "racy", which fails; "noisy", which is waived; and
 * "faulty". `text` is put into every field that a user can fill. */
SbResult *sample_result(SbPool *pool, const char *text);

/* Runs a tool, and returns its standard output, which the caller frees. Fails the test unless it exits with 0. */
char *tool_output(const char *const *arguments);
