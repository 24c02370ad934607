/* Modules, libraries, linking, and the ways to launch. */
#include "common.h"

static void modules(CUdeviceptr data)
{
    CUmodule linked;
    CUfunction function;
    CUdeviceptr variable;
    size_t size;
    show("a file that is not there", cuModuleLoad(&linked, "/not/there.ptx"));
    show("a kernel that is not there", cuModuleGetFunction(&function, module, "subtract"));
    MUST(cuModuleGetGlobal(&variable, &size, module, "counter"));
    show_number("a managed variable", *(int *)variable);

    CUlinkState link;
    void *image;
    MUST(cuLinkCreate(0, NULL, NULL, &link));
    MUST(cuLinkAddData(link, CU_JIT_INPUT_PTX, (void *)ptx, sizeof ptx, "add.ptx", 0, NULL, NULL));
    MUST(cuLinkComplete(link, &image, &size));
    MUST(cuModuleLoadData(&linked, image));
    MUST(cuLinkDestroy(link));
    MUST(cuModuleGetFunction(&function, linked, "add_offset"));
    MUST(launch(function, data, 0, NULL));
    show_number("a linked kernel", last_of(data));
    MUST(cuModuleUnload(linked));
}

static void libraries(CUdeviceptr data)
{
    CUlibrary library;
    CUkernel kernel;
    CUdeviceptr variable;
    size_t size;
    MUST(cuLibraryLoadData(&library, ptx, NULL, NULL, 0, NULL, NULL, 0));
    MUST(cuLibraryGetKernel(&kernel, library, "add_offset"));
    MUST(cuLibraryGetGlobal(&variable, &size, library, "offset"));
    MUST(cuMemcpyHtoD(variable, &(int){9}, size));
    MUST(launch((CUfunction)kernel, data, 0, NULL));
    show_number("a library's kernel and variable", last_of(data));
    MUST(cuLibraryUnload(library));
}

static void forms(CUdeviceptr data)
{
    struct {
        CUdeviceptr data;
        int value;
    } packed = {data, 2};
    size_t size = sizeof data + sizeof(int);
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END};
    void *arguments[] = {&packed.data, &packed.value};
    MUST(cuLaunchKernel(add, 1, 1, 1, N, 1, 1, 0, NULL, NULL, extra));
    MUST(cuLaunchCooperativeKernel(add, 1, 1, 1, N, 1, 1, 0, NULL, arguments));
    MUST(cuLaunchKernelEx(&(CUlaunchConfig){1, 1, 1, N, 1, 1, .hStream = NULL}, add, arguments, NULL));
    show_number("after three forms of launch", last_of(data));
    show("arguments given both ways", cuLaunchKernel(add, 1, 1, 1, N, 1, 1, 0, NULL, arguments, extra));
}

static void attributes(void)
{
    int number, grid, block;
    MUST(cuFuncGetAttribute(&number, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, add));
    show_number("dynamic shared memory", number);
    show("opting in to too much", cuFuncSetAttribute(add, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 1 << 20));
    MUST(cuOccupancyMaxPotentialBlockSize(&grid, &block, add, NULL, 0, 256));
    show_number("the best block up to 256", block);
    MUST(cuOccupancyMaxActiveBlocksPerMultiprocessor(&number, add, 256, 1 << 20));
    show_number("blocks that fit with too much shared memory", number);
}

int main(void)
{
    start();
    modules(new_zeros());
    libraries(new_zeros());
    forms(new_zeros());
    attributes();
    return 0;
}
