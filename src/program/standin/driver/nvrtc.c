#include "program/standin/driver/nvrtc.h"

#include <dlfcn.h>
#include <stdatomic.h>

#include "program/standin/driver/call.h"
#include "program/standin/driver/vector.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* These are nvrtcGetCUBIN, nvrtcGetPTX and their sizes' functions. They return 0 on success. */
typedef int (*GetBytes)(void *program, char *bytes);
typedef int (*GetSize)(void *program, size_t *size);

typedef struct Compiled {
    const struct Compiled *next;
    XXH128_hash_t cubin;
    char ptx[];
} Compiled;

static const Compiled *_Atomic latest;

const char *sb_cu_nvrtc_ptx(const void *cubin, size_t size)
{
    if (!latest)
        return NULL;
    XXH128_hash_t digest = XXH3_128bits(cubin, size);
    for (const Compiled *compiled = latest; compiled; compiled = compiled->next)
        if (XXH128_isEqual(compiled->cubin, digest))
            return compiled->ptx;
    return NULL;
}

/* A library that was opened with RTLD_LOCAL has its NVRTC among its own dependencies, where RTLD_NEXT does not look. */
static void *find_real(const char *name, const void *caller)
{
    void *function = dlsym(RTLD_NEXT, name);
    Dl_info info;
    void *object = !function && dladdr(caller, &info) ? dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (object) {
        function = dlsym(object, name);
        dlclose(object);
    }
    return function;
}

void samebits_keep_ptx(const void *cubin, size_t size, const char *ptx)
{
    if (sb_cu_nvrtc_ptx(cubin, size))
        return;
    Compiled *compiled = sb_cu_alloc(sizeof *compiled + strlen(ptx) + 1);
    compiled->cubin = XXH3_128bits(cubin, size);
    memcpy(compiled->ptx, ptx, strlen(ptx) + 1);
    while (!atomic_compare_exchange_weak(&latest, &compiled->next, compiled))
        continue;
}

static void keep_ptx(void *program, const char *cubin, const void *caller)
{
    GetSize get_cubin_size = find_real("nvrtcGetCUBINSize", caller), get_size = find_real("nvrtcGetPTXSize", caller);
    GetBytes get_ptx = find_real("nvrtcGetPTX", caller);
    size_t cubin_size, size;
    if (get_cubin_size(program, &cubin_size) || get_size(program, &size) || size <= 1)
        return;
    char *ptx = sb_cu_alloc(size);
    get_ptx(program, ptx);
    samebits_keep_ptx(cubin, cubin_size, ptx);
    free(ptx);
}

int nvrtcGetCUBIN(void *program, char *cubin);
int nvrtcGetCUBIN(void *program, char *cubin)
{
    const void *caller = __builtin_return_address(0);
    GetBytes get_cubin = find_real("nvrtcGetCUBIN", caller);
    if (!get_cubin || get_cubin == nvrtcGetCUBIN)
        return sb_standin_unsupported("nvrtcGetCUBIN in code that is not linked with NVRTC");
    int status = get_cubin(program, cubin);
    if (status == 0)
        keep_ptx(program, cubin, caller);
    return status;
}
