#include "program/injected/driver.h"

#include <dlfcn.h>

#include "program/injected/log.h"

#define QUOTED(name) #name

SbTracerDriver sb_cuda;

const char *sb_cuda_load(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    if (!library)
        return "libcuda.so.1";
#define LOAD(name)                                                         \
    sb_cuda.name = (__typeof__(sb_cuda.name))dlsym(library, QUOTED(name)); \
    if (!sb_cuda.name)                                                     \
        return QUOTED(name);
    SB_TRACER_DRIVER(LOAD)
    return NULL;
}

const char *sb_cuda_message(CUresult result)
{
    const char *message = NULL;
    return SB_TRY(cuGetErrorString, result, &message) && message ? message : "unknown error";
}

bool sb_cuda_check(CUresult result, const char *call)
{
    if (result != CUDA_SUCCESS)
        sb_log_problem("the tracer's %s failed: %s", call, sb_cuda_message(result));
    return result == CUDA_SUCCESS;
}
