/* What arguments.c and named_fields.c share. A field is packed as if it were a parameter of its own. */
#pragma once

#include "experiment/compile/layout.h"

typedef struct {
    SbPool *pool;
    const SbCell *cell;
    SbLaunch *launch;
    uint8_t *block;
    size_t index;      /* of the parameter being packed */
    const char *field; /* the way to it within that parameter, as in "tile.shape[1]"; or NULL */
    const SbParam *param;
    const SbParamType *type;
    const SbLayout *layout; /* NULL unless the launch names fields */
    uint32_t map_alignment;
    GError **error;
} SbPacker;

/* Returns false. */
bool sb_packer_refuse(const SbPacker *packer, const SbArgument *argument, const char *format, ...) G_GNUC_PRINTF(3, 4);

bool sb_pack(const SbPacker *packer, const SbArgument *argument);
bool sb_pack_named(const SbPacker *packer, const SbArgument *argument);
bool sb_pack_list(const SbPacker *packer, const SbArgument *argument);
