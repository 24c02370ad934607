/* The code that the program has loaded: each module's cubin, and the PTX that came with it. */
#pragma once

#include "program/injected/call.h"
#include "program/monitor/sanitizer.h"
#include "program/monitor/tell.h"

typedef struct {
    const char *bytes;
    size_t size;
    SbHandle id; /* the server's; 0 until it has been sent */
} SbCodeImage;

typedef struct {
    CUmodule handle;
    SbCodeImage cubin;
    SbCodeImage *ptx; /* text, or a fatbin that has some; NULL if there is none */
    CUlibrary library;
    _Atomic bool is_unloaded;
    int patch_set; /* see patching.h */
    bool marks_entries;
} SbLoadedModule;

extern const SbHook sb_image_hooks[];

/* These two need no lock, since the driver may hold its own when it tells us. */
void sb_module_loaded(const SbSanitizerResource *resource);
void sb_module_unloading(CUmodule handle);

/* NULL if it was not seen being loaded. It is never freed. */
SbLoadedModule *sb_loaded_module(CUmodule handle);
/* Sends it unless it has been. */
SbHandle sb_image_id(SbCodeImage *image);
