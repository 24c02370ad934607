/* CUDA source becomes PTX, through either compiler. */
#pragma once

#include "experiment/compile/dependencies.h"
#include "experiment/compile/toolkit.h"
#include "experiment/plan/request.h"

typedef struct {
    const SbBuild *build;
    const char *source;     /* absolute */
    const char *arch;       /* "sm_90" */
    const char **templates; /* kernels to instantiate, as the experiment spells them */
    size_t template_count;
    SbTool tool;
    bool nvrtc;
} SbRequest;

typedef struct {
    GString *ptx; /* ends with a line SB_INSTANCE_MARK "N SYMBOL" for each template; empty if it did not compile */
    GString *log; /* the compiler's own words */
    SbDependencies *dependencies;
} SbTranslation;

#define SB_INSTANCE_MARK "\n// samebits instance "
/* The file that a compiler blames for a template's name; the line is its index plus one. */
#define SB_TEMPLATE_FILE "kernel name"

/* `template_count` if it is not among them. */
size_t sb_request_template_index(const SbRequest *request, const char *name);
/* Unless it is there already. Borrows `name`. */
void sb_request_add_template(SbPool *pool, SbRequest *request, const char *name);

/* Whether the folder in which the compiler runs can matter. Paths in options and in the environment start there, and
 * nvcc looks there first for the cuda_runtime.h that it includes by itself. */
bool sb_request_uses_folder(const SbRequest *request);
/* The path of its entry in the cache, which the caller frees. */
char *sb_request_entry(const SbRequest *request);

/* An empty one, which lives in `pool`. */
SbTranslation *sb_translation_new(SbPool *pool);
/* The symbol of each of the request's templates; NULL where it is no kernel. */
const char **sb_translation_instances(SbPool *pool, const SbTranslation *translation, size_t template_count);

/* Runs the request's compiler, which is one of the other two. They return false if it could not be run. A source that
 * it refuses only leaves `ptx` empty. */
bool sb_translate(const SbRequest *request, SbTranslation *result, GError **error);
bool sb_nvcc_translate(const SbRequest *request, SbTranslation *result, GError **error);
bool sb_nvrtc_translate(const SbRequest *request, SbTranslation *result, GError **error);
