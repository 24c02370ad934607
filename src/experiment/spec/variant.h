/* One variant of an experiment, merged with the top level. An expression that was not given is NULL. */
#pragma once

#include "experiment/spec/compile_flags.h"
#include "experiment/spec/expr.h"
#include "model/policy.h"
#include "model/tensor_map.h"
#include "model/texture.h"

typedef struct {
    const char *name;
    const SbExpr *value;
} SbNamedExpr;

typedef struct {
    SbNamedExpr *items;
    size_t count;
} SbNamedExprs;

/* Text with ${expressions} in it. Each piece is its text, then its value if it has one. */
typedef struct {
    SbNamedExpr *pieces;
    size_t piece_count;
} SbTemplate;

typedef struct {
    const SbExpr *axes[3];
} SbDimSpec;

typedef struct {
    const SbExpr *atol, *rtol, *ulp;
} SbToleranceSpec;

typedef struct {
    const char *path; /* from the current folder; NULL if none was given */
    SbLocation at;
} SbFileSpec;

typedef struct {
    const SbExpr *offset; /* in bytes; NULL in a list, where it follows from the place */
    const SbExpr *target;
} SbHeldPointerSpec;

typedef struct {
    const char *name, *symbol;
    SbLocation at;
    bool has_type, output, any_order;
    SbType type;
    const SbExpr *count, *init, *output_count, *output_offset;
    const SbExpr *length, *each; /* of an output whose length another buffer holds */
    SbHeldPointerSpec *pointers;
    size_t pointer_count;
    SbFileSpec file, expected;
    const SbToleranceSpec *tolerance;
} SbBufferSpec;

typedef struct {
    const SbExpr *items[SB_MOST_TENSOR_RANK];
    size_t count;
} SbExprList;

/* A swizzle or an interleave: an expression for its bytes, or else a value of its enumeration. */
typedef struct {
    const SbExpr *bytes;
    int choice;
} SbSpanSpec;

typedef struct {
    const SbExpr *buffer, *stored_in;
    int type; /* an SbTensorType, or -1 for the buffer's */
    SbExprList shape, strides, box, element_strides;
    SbSpanSpec swizzle, interleave;
    bool fills_nan;
    SbExprList lower, upper; /* these and the rest are for im2col */
    const SbExpr *channels, *pixels;
} SbTensorMapSpec;

typedef struct {
    const SbExpr *buffer, *count, *layers, *channels, *pitch;
    SbExprList shape, border;
    SbTextureEdge edges[3];
    bool is_surface, cube, interpolates, normalized_coordinates, normalized_values;
} SbTextureSpec;

/* How an argument's fields are written: {struct: [...]}, {struct: {...}}, or [...] within the latter. */
typedef enum { SB_UNGROUPED, SB_IN_ORDER, SB_BY_NAME, SB_AS_LIST } SbGrouping;

/* Null, a struct, a descriptor, or an expression, which may turn out to be a buffer with an offset. */
typedef struct SbArgumentSpec {
    SbLocation at;
    const SbExpr *value;
    bool has_type;
    SbType type;
    const char *name; /* of the field that it is given for; or NULL */
    SbGrouping grouping;
    struct SbArgumentSpec *fields;
    size_t field_count;
    const SbTensorMapSpec *map;
    const SbTextureSpec *texture;
} SbArgumentSpec;

/* A copy if it has `from`; else a fill. */
typedef struct {
    SbLocation at;
    const SbExpr *to, *from, *value, *count;
} SbStepSpec;

typedef struct {
    SbStepSpec *items;
    size_t count;
} SbStepSpecs;

typedef struct {
    SbLocation at;
    SbTemplate kernel;
    SbDimSpec threads, grid, block, cluster;
    const SbExpr *shared, *repeat;
    bool cooperative, dependent;
    SbArgumentSpec *arguments;
    size_t argument_count;
    SbStepSpecs before, after; /* as in SbLaunch */
} SbLaunchSpec;

typedef struct {
    SbLaunchSpec *items;
    size_t count;
} SbLaunchSpecs;

typedef struct {
    const char *name; /* "sm_90a" */
    int number;       /* 90 */
    char suffix;      /* 'a', 'f' or 0 */
    SbLocation at;
} SbArch;

/* A swept param, or sm_count, with its values. */
typedef struct {
    const char *param;
    SbLocation at;
    const SbExpr **values;
    size_t value_count;
} SbSweepSpec;

typedef enum { SB_SOURCE_CUDA, SB_SOURCE_PTX, SB_SOURCE_BINARY } SbSourceKind;
typedef enum { SB_COMPILER_ANY, SB_COMPILER_NVCC, SB_COMPILER_NVRTC } SbCompiler;

typedef struct {
    const char *name;
    SbLocation at;
    size_t weight; /* the values that each of its cells takes from the file, times the number of variants */

    SbFileSpec source;
    SbSourceKind source_kind;
    SbCompiler compiler;
    SbTemplate *options;
    size_t option_count;
    const char **include; /* from the current folder; those of -I options and of the project too */
    size_t include_count;
    SbCompileFlags project_flags; /* from `compile_commands`; else zeros */
    SbNamedExprs defines, params, sim_params;

    const SbExpr *runs, *sim_runs, *seed, *where, *timeout;
    SbDimSpec *blocks;
    size_t block_count;
    SbArch *archs;
    size_t arch_count;
    SbSweepSpec *sweeps;
    size_t sweep_count;

    SbBufferSpec *buffers;
    size_t buffer_count;
    SbLaunchSpecs setup, launches, reference;
    const SbToleranceSpec *tolerance;
    SbPolicy policy;
} SbVariant;

/* Takes sm_90, SM90, compute_90, 90 and 9.0. */
bool sb_arch_parse(SbPool *pool, const char *text, SbLocation at, SbArch *arch, GError **error);
/* Takes 256, any other expression, and 16x16. */
bool sb_dim_parse(SbPool *pool, const char *text, SbLocation at, SbDimSpec *dim, GError **error);
/* Takes "rows=1,8,64". */
bool sb_sweep_parse(SbPool *pool, const char *text, SbLocation at, SbSweepSpec *sweep, GError **error);
/* Whether expressions give it a meaning of their own, so that no param can take it. */
bool sb_name_is_reserved(const char *name);
/* By its suffix. */
bool sb_source_kind(const char *path, SbLocation at, SbSourceKind *kind, GError **error);
