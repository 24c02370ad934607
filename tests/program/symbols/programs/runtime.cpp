// Enough of the runtime for launches.cu. It prints a line for each stack: an address and a path for each frame.
#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <stdio.h>

extern "C" {
#define IGNORED(name) int name() { return 0; }
IGNORED(__cudaRegisterFatBinary)
IGNORED(__cudaRegisterFatBinaryEnd)
IGNORED(__cudaUnregisterFatBinary)
IGNORED(__cudaRegisterFunction)
IGNORED(__cudaInitModule)
IGNORED(__cudaGetKernel)
IGNORED(__cudaPushCallConfiguration)
IGNORED(__cudaPopCallConfiguration)

int cudaMalloc()
{
    void *frames[64];
    for (int i = 1, count = backtrace(frames, 64); i < count; i++) {
        Dl_info info;
        link_map *object;
        dladdr1(frames[i], &info, (void **)&object, RTLD_DL_LINKMAP);
        printf("%zx\t%s\t", (size_t)frames[i] - object->l_addr - 1, info.dli_fname);
    }
    puts("");
    return 0;
}

int cudaLaunchKernel() __attribute__((alias("cudaMalloc")));
int __cudaLaunchKernel() __attribute__((alias("cudaMalloc")));
}
