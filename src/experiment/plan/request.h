/* What a plan asks of `compile`: the code to build, and the arguments to pack. */
#pragma once

#include "experiment/spec/variant.h"
#include "model/device.h"

typedef struct SbBuild {
    SbFileSpec source;
    SbSourceKind kind;
    SbCompiler compiler;
    const char *folder;   /* of the experiment; paths in options start there */
    const char **options; /* the defines too, as -D */
    size_t option_count;
    const char **include;
    size_t include_count;
    const char **flag_files; /* the project's files that some of these came from */
    size_t flag_file_count;
} SbBuild;

typedef enum {
    SB_ARGUMENT_NULL,
    SB_ARGUMENT_BUFFER,
    SB_ARGUMENT_NUMBER,
    SB_ARGUMENT_STRUCT, /* its fields in order, laid out as in C */
    SB_ARGUMENT_NAMED,  /* a struct, by the names of its fields */
    SB_ARGUMENT_LIST,   /* within a named struct: an array's elements, or a struct's first fields */
    SB_ARGUMENT_MAP,
    SB_ARGUMENT_TEXTURE,
} SbArgumentKind;

typedef struct SbArguments {
    struct SbArgument *items;
    size_t count;
} SbArguments;

typedef struct SbArgument {
    SbArgumentKind kind;
    SbLocation at;
    const char *text;
    const char *name; /* of the field that it is given for; or NULL */
    bool has_type;    /* stated, as in {f32: 0.5}; for a buffer, how the kernel sees it */
    SbType type;

    SbValue number;
    bool decimal;    /* written with a point, so meant as a float even if it is whole */
    uint32_t buffer; /* that it points into, or describes */
    int64_t byte_offset;
    SbArguments fields;
    const SbTensorMap *map;
    const struct SbArgument *home; /* the pointer to a map that is stored in a buffer */
    const SbTexture *texture;
} SbArgument;

/* NULL if the device runs PTX for that target; else why not, in `pool`. */
const char *sb_arch_obstacle(SbPool *pool, const SbArch *arch, const SbDevice *device);
