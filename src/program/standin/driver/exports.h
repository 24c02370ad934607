/* The list of the driver's public functions. */
#pragma once

#include <stdatomic.h>
#include <stddef.h>

typedef struct {
    const char *name;
    void *address;
} SbCuExport;

extern const SbCuExport sb_cu_exports[];
extern const size_t sb_cu_export_count;
/* By a function's index in that list. */
extern atomic_bool sb_cu_callback_enabled[];
