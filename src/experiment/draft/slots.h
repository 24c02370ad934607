/* Takes a kernel's arguments apart into the buffers and numbers that a draft has to choose. */
#pragma once

#include "experiment/draft/sketch.h"

/* A parameter, or a field of one that is a struct. */
typedef struct {
    const char *name; /* in the draft */
    SbParamType type; /* with the name that the source has for it */
    size_t param;
    bool is_field;
    SbParamUsage usage;
    bool has_usage; /* which only PTX tells */
} SbArgumentSlot;

typedef struct {
    SbArgumentSlot *items;
    size_t count;
    GPtrArray *names;        /* all that are taken */
    const char *args;        /* of the launch, in terms of the slots' names */
    const char *descriptors; /* the lines of the buffers behind tensor maps, textures and surfaces */
} SbArgumentSlots;

/* They live in `pool`. */
SbArgumentSlots sb_slots(SbPool *pool, const SbSketch *sketch);
/* Takes `name`, with underscores after it if it is reserved or taken. */
const char *sb_slots_add_name(SbPool *pool, SbArgumentSlots *slots, const char *name);
