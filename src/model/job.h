/* One variant of an experiment, with every expression evaluated. It lives in a pool.
 * `plan` makes it, `compile` adds the code and packs the arguments, and the backends only read it. */
#pragma once

#include "base/error.h"
#include "base/types.h"
#include "model/axis.h"
#include "model/code.h"
#include "model/policy.h"
#include "model/tensor_map.h"
#include "model/texture.h"
#include "model/tolerance.h"

typedef enum { SB_FILL_POISON, SB_FILL_CONSTANT, SB_FILL_DATA } SbFill;

/* Where the number of an output's valid elements lies once a run has ended. See length.h. */
typedef struct {
    uint64_t each;   /* elements for each that it counts; 0 if the output has no such length */
    uint32_t buffer; /* index among the cell's */
    uint64_t index;  /* of an element, in that buffer's compared part */
} SbLength;

/* Eight bytes of a buffer that the backend fills with an address, once it has restored the buffer. */
typedef struct {
    uint64_t offset; /* in bytes, as is the other */
    uint32_t target; /* index among the cell's buffers */
    uint64_t target_offset;
} SbHeldPointer;

typedef struct {
    const char *name;
    SbLocation at;
    SbType type;
    uint64_t count;     /* may be 0 */
    const char *symbol; /* the module variable that it is (its first `count` elements), as the module spells it
                           once compiled; or NULL */
    bool symbol_unused; /* the kernels of the cell's `launches` never name it */

    SbFill fill;
    uint64_t constant;             /* one element's bits */
    GBytes *data;                  /* present only between sb_inputs_load and sb_inputs_release */
    const struct SbRecipe *recipe; /* how `plan` makes `data` and `expected` */
    SbHeldPointer *pointers;       /* by offset; a buffer with any is not poison */
    size_t pointer_count;

    uint64_t output_count;  /* the elements that are compared; 0 for no output */
    uint64_t output_offset; /* the first of them */
    SbLength length;
    bool any_order;
    bool has_tolerance; /* stated by the user, and applicable to this type */
    SbTolerance tolerance;
    GBytes *expected; /* from `reference.files`, output_count elements; loaded with `data` */
} SbBuffer;

static inline uint64_t sb_buffer_size(const SbBuffer *buffer)
{
    return buffer->count * sb_type_info(buffer->type)->size;
}

static inline uint64_t sb_output_size(const SbBuffer *buffer)
{
    return buffer->output_count * sb_type_info(buffer->type)->size;
}

/* In bytes. */
static inline uint64_t sb_output_start(const SbBuffer *buffer)
{
    return buffer->output_offset * sb_type_info(buffer->type)->size;
}

/* Eight bytes of a parameter block that the backend fills with an address. */
typedef struct {
    uint32_t param_offset;
    uint32_t buffer; /* index among the cell's */
    int64_t byte_offset;
} SbPointer;

/* SB_TENSOR_MAP_SIZE bytes of a parameter block that the backend fills with a map of the memory at `base`. */
typedef struct {
    SbPointer base;
    SbTensorMap map;
} SbMapArgument;

/* A map that a kernel takes by pointer. The backend writes it into a buffer once the buffers are restored, before the
 * run's first launch. The parameter is one of the launch's `pointers`. */
typedef struct {
    SbMapArgument argument; /* its `param_offset` means nothing */
    SbPointer home;
} SbStoredMap;

/* Eight bytes that it fills with the handle of a texture or a surface over that memory. */
typedef struct {
    SbPointer base;
    SbTexture texture;
} SbTextureArgument;

/* A fill or a copy. It starts once all before it has ended, and ends before anything after it starts. */
typedef struct {
    SbLocation at;
    bool is_copy;
    SbPointer to, from; /* their `param_offset` means nothing */
    uint64_t size;      /* in bytes; may be 0 */
    uint64_t value;     /* of a fill: one element's bits */
} SbCellStep;

typedef struct {
    SbCellStep *items;
    size_t count;
} SbCellSteps;

typedef struct {
    SbLocation at;
    const char *name; /* the kernel as the experiment spells it, with ${...} filled in */
    SbDim grid, block;
    uint32_t shared;
    uint64_t repeat;
    bool cooperative;
    SbDim cluster;  /* in blocks; the kernel's own once compiled, if the experiment gives none; zeros for no clusters */
    bool dependent; /* a programmatic dependent launch: it may start before the launch before it has ended */
    const struct SbArguments *arguments; /* evaluated by `plan`, for `compile` to pack */
    SbCellSteps before,
        after; /* around all its repetitions; none comes between a dependent launch and the one before */

    uint32_t kernel; /* index among the code's */
    GBytes *params;  /* the whole parameter block */
    SbPointer *pointers;
    size_t pointer_count;
    SbMapArgument *maps;
    size_t map_count;
    SbTextureArgument *textures;
    size_t texture_count;
    SbStoredMap *stored_maps;
    size_t stored_map_count;
} SbLaunch;

typedef struct {
    const char *name, *value;
} SbSetting;

typedef struct {
    SbDim block;
    const char *arch; /* "sm_90" */
    SbSweep sweep;
    const char *skipped; /* why it cannot or should not run; then nothing below is set */

    SbSetting *params; /* as evaluated here, if there is a sweep */
    size_t param_count;
    const struct SbBuild *build; /* what `plan` asks `compile` for */
    const SbCode *code;          /* cells with the same code share the pointer */
    SbBuffer *buffers;           /* the same names, types and order in every cell of a job */
    size_t buffer_count;
    SbLaunch *setup; /* backends ignore these: their results arrive as SB_FILL_DATA */
    size_t setup_count;
    SbLaunch *launches;
    size_t launch_count;

    /* Only in the copy of a cell that has rewritten code. */
    const SbCode *original;
    bool needs_residency; /* its blocks may wait for each other */
    bool moves_registers; /* with setmaxnreg, which counts on the number that a thread starts with */
} SbCell;

/* Enough to tell why two results differ. */
typedef struct {
    const char *compiler; /* "nvcc 13.0.88"; NULL for code that came compiled */
    const char **options;
    size_t option_count;
    SbSetting *params; /* as evaluated in the first cell that runs */
    size_t param_count;
    SbSetting *sources; /* path and digest of the experiment, the source, and the user's headers */
    size_t source_count;
} SbProvenance;

/* Which runs to make on a GPU. */
typedef struct {
    bool skips_plain, disturbs;
    double until_seconds; /* how long to go on, over all cells, while nothing new shows */
    bool keeps_worst;
} SbMethod;

typedef struct {
    const char *experiment, *variant;
    SbLocation at; /* of the variant, in the experiment's file */
    uint64_t seed, runs;
    double timeout; /* seconds for one run */
    bool reduced;   /* the experiment's `sim` settings were applied */
    SbPolicy policy;
    SbMethod method; /* from the command line */

    SbCell *cells; /* by block size, then by swept values, then by architecture; at least one is not skipped */
    size_t cell_count;
    bool states_archs;   /* else its cells have the device's own */
    bool setup_per_cell; /* what `setup` computes depends on the cell's block, so one run cannot serve all */
    SbCell *reference;   /* the first cell that runs, with the reference's launches and code; or NULL */

    SbProvenance provenance;
    SbFindings failures; /* compile errors, as the compiler gave them; a job with one does not run */
} SbJob;

SbCoordinates sb_cell_coordinates(const SbCell *cell);
/* The first that is not skipped. */
const SbCell *sb_first_cell(const SbJob *job);
/* The cells that run, and then the reference; NULL after the last. Start with `*position` at 0. */
SbCell *sb_job_next_cell(const SbJob *job, size_t *position);
/* Whether the launch is passed the buffer: as a pointer, behind a tensor map, a texture or a surface, or through
 * pointers that other buffers hold. */
bool sb_launch_is_given(const SbCell *cell, const SbLaunch *launch, uint32_t buffer);
/* Whether the cell's launches are passed the buffer or use it as a module variable, or a copy writes it. */
bool sb_cell_may_compute(const SbCell *cell, uint32_t buffer);
/* Whether that is so, or any fill or copy touches it. */
bool sb_cell_reaches(const SbCell *cell, uint32_t buffer);

typedef enum { SB_STEP_FILLS = 1, SB_STEP_COPIES_TO = 2, SB_STEP_COPIES_FROM = 4 } SbStepUse;
/* The SbStepUse bits of what the cell's steps do with the buffer. */
unsigned sb_cell_step_uses(const SbCell *cell, uint32_t buffer);
/* Whether its cells have more than one block size. */
bool sb_job_varies_block(const SbJob *job);
bool sb_job_built_by_nvcc(const SbJob *job);
