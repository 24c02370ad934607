/* The part of NVIDIA's Sanitizer API that the monitor uses. It is declared here, since few toolkits for building have
 * its headers, and these entry points and numbers are a stable interface. Every function returns 0 for success. */
#pragma once

#include "program/injected/driver.h"

typedef enum { SB_DOMAIN_DRIVER_API = 1, SB_DOMAIN_RESOURCE = 3 } SbSanitizerDomain;
enum { SB_CONTEXT_ENDING = 4, SB_MODULE_LOADED = 9, SB_MODULE_UNLOADING = 10 };

typedef struct {
    int is_exit;
    const char *name;
    const void *params;
    CUresult *result;
} SbSanitizerCall;

/* That of a context has only the first field. */
typedef struct {
    CUcontext context;
    CUmodule module;
    size_t cubin_size;
    const char *cubin;
    CUlibrary library;
} SbSanitizerResource;

typedef enum {
    SB_AT_BLOCK_ENTRY = 1,
    SB_AT_GLOBAL_ACCESS = 3,
    SB_AT_SHARED_ACCESS = 4,
    SB_AT_BARRIER = 6,
    SB_AT_SYNCWARP = 7,
    SB_AT_MBARRIER = 13,
    SB_AT_ASYNC_COPY = 14,
    SB_AT_REMOTE_SHARED_ACCESS = 17,
    SB_AT_MATRIX_ACCESS = 19,
    SB_AT_CLUSTER_ARRIVAL = 21,
    SB_AT_CLUSTER_WAIT = 22,
    SB_AT_BULK_LOAD = 30,
    SB_AT_COPY_ARRIVAL = 34,
    SB_AT_BULK_STORE = 35,
    SB_AT_BULK_REDUCTION = 37,
    SB_AT_MBARRIER_ATTEMPT = 39,
} SbPatchPoint;

typedef void SbSanitizerCallback(void *data, SbSanitizerDomain domain, uint32_t id, const void *event);

/* clang-format off */
#define SB_SANITIZER_FUNCTIONS(ROW) \
    ROW(sanitizerSubscribe, (void **subscriber, SbSanitizerCallback *callback, void *data)) \
    ROW(sanitizerEnableDomain, (uint32_t enable, void *subscriber, SbSanitizerDomain domain)) \
    ROW(sanitizerGetResultString, (int result, const char **text)) \
    ROW(sanitizerAddPatches, (const void *image, CUcontext context)) \
    ROW(sanitizerPatchInstructions, (SbPatchPoint point, CUmodule module, const char *callback)) \
    ROW(sanitizerPatchModule, (CUmodule module)) \
    ROW(sanitizerUnpatchModule, (CUmodule module)) \
    ROW(sanitizerSetCallbackData, (CUfunction kernel, CUdeviceptr data)) \
    ROW(sanitizerGetFunctionPcAndSize, (CUmodule module, const char *symbol, uint64_t *pc, uint64_t *size))
/* clang-format on */

typedef struct {
#define SB_SANITIZER_MEMBER(name, parameters) int(*name) parameters; // NOLINT(bugprone-macro-parentheses)
    SB_SANITIZER_FUNCTIONS(SB_SANITIZER_MEMBER)
#undef SB_SANITIZER_MEMBER
} SbSanitizer;

extern SbSanitizer sb_sanitizer;

/* Loads the library that the settings name. These log a failure as a problem. */
bool sb_sanitizer_subscribe(SbSanitizerCallback *callback);
#define SB_SANITIZE(function, ...) sb_sanitizer_check(sb_sanitizer.function(__VA_ARGS__), #function)
bool sb_sanitizer_check(int result, const char *call);
