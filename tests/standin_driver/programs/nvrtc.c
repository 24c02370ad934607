/* Loads a kernel as a cubin from NVRTC. */
#include <nvrtc.h>

#include "common.h"

static void compile(CUmodule *compiled)
{
    static const char source[] = "extern \"C\" __global__ void square(int *data, int x) { data[threadIdx.x] = x * x; }";
    nvrtcProgram program;
    size_t size;
    if (nvrtcCreateProgram(&program, source, "square.cu", 0, NULL, NULL) ||
        nvrtcCompileProgram(program, 1, (const char *[]){"-arch=sm_90"}) || nvrtcGetCUBINSize(program, &size))
        exit(1);
    char *cubin = malloc(size);
    if (nvrtcGetCUBIN(program, cubin) || nvrtcDestroyProgram(&program))
        exit(1);
    MUST(cuModuleLoadData(compiled, cubin));
    free(cubin);
}

int main(void)
{
    start();
    CUmodule compiled;
    CUfunction square;
    compile(&compiled);
    MUST(cuModuleGetFunction(&square, compiled, "square"));
    CUdeviceptr data = new_zeros();
    MUST(launch(square, data, 7, NULL));
    show_number("square", last_of(data));
    return 0;
}
