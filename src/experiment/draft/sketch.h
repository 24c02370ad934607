/* What a draft knows of one kernel, from its code, its source or both. */
#pragma once

#include "experiment/compile/signature.h"
#include "experiment/draft/host_code.h"

/* A __device__ or __constant__ variable that the kernel uses, and that has no initial value. */
typedef struct {
    const char *name;
    SbType type;
    uint64_t count;
    bool is_constant, has_type;
} SbUsedVariable;

typedef struct {
    const char *name;            /* as a launch spells it */
    const char *family;          /* without template arguments */
    const char *short_name;      /* without namespaces either */
    const char *template_params; /* set if the name's template arguments are a guess */
    const char *body;            /* NULL without source */
    SbParamType *params;
    size_t param_count;
    const SbKernel *kernel;          /* NULL if it was not compiled */
    const SbPtxFunction *function;   /* NULL without PTX */
    const struct SbLayout **layouts; /* by parameter; NULL unless it takes a struct, and -G describes it */
    uint32_t only_block;             /* the size that its template arguments fix; else 0 */

    /* What its code does. */
    unsigned thread_axes, block_axes; /* how many of threadIdx and blockIdx it reads, up to the last */
    bool dynamic_shared, syncs_grid;
    SbUsedVariable *variables;
    size_t variable_count;
} SbSketch;

typedef struct {
    SbSketch *items;
    size_t count;
} SbSketches;

/* One for each of the unit's kernels, and one for all the instances of a template. They live in `pool`. */
SbSketches sb_sketch_kernels(SbPool *pool, const SbUnit *unit, const SbHostCode *host);

/* Fills in what the sketch's code does: from `module` if there is one, else from its body. */
void sb_sketch_survey(SbPool *pool, const SbPtxModule *module, const SbHostCode *host, SbSketch *sketch);

/* Whether the parameter is a struct or a vector that is passed by value. */
bool sb_sketch_is_struct(const SbSketch *sketch, size_t index);
/* Whether the parameter is a tensor map, a texture or a surface. */
bool sb_sketch_is_descriptor(const SbSketch *sketch, size_t index);
/* For one that is: appends the lines of the buffer `name`, and the argument that describes it. */
void sb_sketch_descriptor(SbPool *pool, const SbSketch *sketch, size_t index, const char *name, GString *buffers,
                          GString *args);
