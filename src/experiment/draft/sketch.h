/* What a draft knows of one kernel, from its code, its source or both. */
#pragma once

#include "experiment/compile/signature.h"

typedef struct {
    const char *name;            /* as a launch spells it */
    const char *template_params; /* set if the name's template arguments are a guess */
    const char *body;            /* NULL without source */
    SbParamType *params;
    size_t param_count;
    const SbKernel *kernel;        /* NULL if it was not compiled */
    const SbPtxFunction *function; /* NULL without PTX */
    bool dynamic_shared;
    uint32_t only_block; /* threads, if its template arguments fix them; else 0 */
} SbSketch;

/* Appends the kernel's keys, from `params` to `launch`, each line starting with `margin`. */
void sb_sketch_write(SbPool *pool, const SbSketch *sketch, const char *margin, GString *out);

/* Whether the parameter is a tensor map, a texture or a surface. */
bool sb_sketch_is_descriptor(const SbSketch *sketch, size_t index);
/* For one that is: appends the buffer `name`, in lines that start with `margin`, and the argument that describes it. */
void sb_sketch_descriptor(SbPool *pool, const SbSketch *sketch, size_t index, const char *name, const char *margin,
                          GString *buffers, GString *args);

/* `text` as a YAML value, in quotes if it needs them. */
const char *sb_yaml_quote(SbPool *pool, const char *text);
