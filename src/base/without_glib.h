/* Small helpers for the libraries that run inside a user's program, which do not link GLib. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static inline uint64_t sb_round_up(uint64_t value, uint64_t unit)
{
    return (value + unit - 1) / unit * unit;
}

/* Reads no further than the end of `text`, which may be shorter than the prefix. */
static inline bool sb_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* For an allocation whose caller has no way to fail. */
static inline void *sb_or_abort(void *memory)
{
    if (!memory)
        abort();
    return memory;
}
