/* Compiled device code, and what can be launched from it. */
#pragma once

#include <glib.h>

#include "base/digest.h"

typedef struct {
    uint32_t x, y, z;
} SbDim;

static inline uint64_t sb_dim_volume(SbDim dim)
{
    return (uint64_t)dim.x * dim.y * dim.z;
}

static inline bool sb_dim_equal(SbDim a, SbDim b)
{
    return a.x == b.x && a.y == b.y && a.z == b.z;
}

typedef enum {
    SB_PARAM_UNKNOWN, /* a cubin tells only the size */
    SB_PARAM_INTEGER, /* .b, .s or .u: PTX does not tell a pointer from a 64-bit integer */
    SB_PARAM_POINTER, /* marked .ptr */
    SB_PARAM_FLOAT,
    SB_PARAM_BYTES, /* an array: a struct by value */
} SbParamKind;

typedef struct {
    SbParamKind kind;
    uint32_t offset, size; /* in the kernel's parameter block */
} SbParam;

enum { SB_CLUSTER_ARCH = 90, SB_MOST_CLUSTER_BLOCKS = 16 };

/* PTX ISA, "Cluster Dimension Directives". */
typedef struct {
    SbDim required;            /* .reqnctapercluster; zeros if free */
    uint32_t most_blocks;      /* .maxclusterrank; 0 if free */
    bool is_explicit;          /* .explicitcluster */
    bool grid_counts_clusters; /* .blocksareclusters: the driver is given the grid in clusters */
} SbClusterDirectives;

typedef struct {
    const char *entry; /* the symbol, mangled or not */
    SbParam *params;
    size_t param_count;
    uint32_t static_shared;
    uint32_t registers;   /* of a thread, as ptxas allots them; 0 if not known */
    uint32_t max_threads; /* .maxntid's product; 0 if free */
    SbDim required_block; /* .reqntid; zeros if free */
    SbClusterDirectives clusters;
} SbKernel;

/* A __device__ or __constant__ variable that the module defines. */
typedef struct {
    const char *symbol;
    uint64_t size;
    bool constant;
} SbVariable;

typedef struct {
    GBytes *image; /* PTX text, followed by a NUL that its size leaves out; or a cubin or fatbin */
    bool is_ptx;
    GBytes *machine_code;         /* of the PTX, with the user's options for ptxas; NULL leaves that to the driver */
    uint32_t most_registers;      /* for a thread, where the driver compiles it; 0 for no limit */
    const char *path;             /* the user's source file, as reports should name it */
    const char *target;           /* "sm_90a"; NULL if the image holds several */
    SbDigest digest;              /* of the image, less what depends only on where the source lay */
    const char **toolkit_folders; /* absolute; code from below them is reported where the user called it */
    size_t toolkit_folder_count;
    SbKernel *kernels;
    size_t kernel_count;
    SbVariable *variables;
    size_t variable_count;
    const struct SbPtxModule *parsed; /* the PTX, where it was kept so as not to be parsed again; never stored */
} SbCode;
