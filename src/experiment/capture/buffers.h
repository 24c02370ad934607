/* A captured launch's memory, as an experiment's buffers. */
#pragma once

#include "experiment/capture/fields.h"

typedef struct {
    const char *name; /* NULL if the experiment does without this memory */
    SbType type;
    bool is_output;
} SbCapturedBuffer;

/* One for each of the launch's memories, in `pool`. If none is an output: NULL, and an error to follow "because". */
const SbCapturedBuffer *sb_choose_buffers(SbPool *pool, const SbSplitLaunch *split, GError **error);
/* Appends the keys `buffers` and `reference`, and writes the files that they name into `folder`. */
bool sb_write_buffers(const SbSplitLaunch *split, const SbCapturedBuffer *buffers, const char *folder, GString *out,
                      GError **error);

/* Whether the buffer gives values to bytes that had none. */
bool sb_hides_undefined(const SbCapturedLaunch *captured, const SbCapturedMemory *memory,
                        const SbCapturedBuffer *buffer);

/* `x` or `x + 4`, for an address in the memory that became the buffer. */
const char *sb_pointer_text(SbPool *pool, const SbCapturedMemory *memory, const SbCapturedBuffer *buffer,
                            uint64_t address);
/* An expression that gives exactly these bits; NULL for a NaN with a payload. */
const char *sb_number_text(SbPool *pool, SbType type, uint64_t bits);
