/* Records what a GPU of compute capability 9.0 returns for every probe of wgmma.mma_async. */
#include <cuda.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "wgmma/probe.h"

static void *driver;
static const char *doing = "starting";

static void check(CUresult result, const char *function)
{
    if (result != CUDA_SUCCESS) {
        fprintf(stderr, "%s: %s failed with error %d\n", doing, function, result);
        exit(EXIT_FAILURE);
    }
}

/* cuda.h renames some functions by macro, so the name is expanded before it is quoted. */
#define CALL(function, ...) \
    check(((__typeof__(&(function)))dlsym(driver, G_STRINGIFY(function)))(__VA_ARGS__), #function)

typedef struct {
    CUmodule module;
    CUdeviceptr operands, shared;
} Device;

static void print_module(const GPtrArray *probes)
{
    g_autoptr(GString) ptx = g_string_new(PROBE_MODULE_HEADER);
    for (unsigned i = 0; i < probes->len; i++) {
        g_autofree char *entry = g_strdup_printf("probe%u", i);
        probe_write_kernel(probes->pdata[i], entry, ptx);
    }
    fputs(ptx->str, stdout);
}

static Device open_device(const char *cubin)
{
    driver = dlopen("libcuda.so.1", RTLD_NOW);
    if (!driver) {
        fprintf(stderr, "%s\n", dlerror());
        exit(EXIT_FAILURE);
    }
    Device device;
    CUcontext context;
    char name[128];
    int version;
    CALL(cuInit, 0);
    CALL(cuDeviceGetName, name, sizeof name, 0);
    CALL(cuDriverGetVersion, &version);
    CALL(cuDevicePrimaryCtxRetain, &context, 0);
    CALL(cuCtxSetCurrent, context);
    CALL(cuModuleLoad, &device.module, cubin);
    CALL(cuMemAlloc, &device.operands, sizeof(Operands));
    CALL(cuMemAlloc, &device.shared, SHARED_SIZE);
    printf("# Recorded by wgmma.record on an %s, with a driver for CUDA %d.%d. probe.h describes the lines.\n", name,
           version / 1000, version % 1000 / 10);
    return device;
}

static void run(Device *device, unsigned index, const uint8_t *shared, Operands *operands)
{
    g_autofree char *entry = g_strdup_printf("probe%u", index);
    CUfunction kernel;
    void *arguments[] = {&device->operands, &device->shared};
    CALL(cuModuleGetFunction, &kernel, device->module, entry);
    CALL(cuFuncSetAttribute, kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, SHARED_SIZE);
    CALL(cuMemcpyHtoD, device->operands, operands, sizeof *operands);
    CALL(cuMemcpyHtoD, device->shared, shared, SHARED_SIZE);
    CALL(cuLaunchKernel, kernel, 1, 1, 1, THREADS, 1, 1, SHARED_SIZE, NULL, arguments, NULL);
    CALL(cuMemcpyDtoH, operands, device->operands, sizeof *operands);
}

static void record_all(const GPtrArray *probes, const char *cubin)
{
    static Operands operands;
    Device device = open_device(cubin);
    for (unsigned i = 0; i < probes->len; i++) {
        const Probe *probe = probes->pdata[i];
        doing = probe->name;
        fputs(probe->name, stdout);
        for (Case which = 0; which < CASE_COUNT; which++) {
            run(&device, i, probe_operands(probe, which, &operands), &operands);
            printf(" %08x", probe_digest(probe, &operands));
        }
        putchar('\n');
    }
}

int main(int argc, char **argv)
{
    g_autoptr(GPtrArray) probes = probes_all();
    if (argc == 2 && g_str_equal(argv[1], "ptx")) {
        print_module(probes);
        return EXIT_SUCCESS;
    }
    if (argc == 3 && g_str_equal(argv[1], "run")) {
        record_all(probes, argv[2]);
        return EXIT_SUCCESS;
    }
    fputs("usage: wgmma.record ptx         print the probes, for ptxas -arch=sm_90a\n"
          "       wgmma.record run CUBIN   run them, and print tests/wgmma/hardware.txt\n",
          stderr);
    return EXIT_FAILURE;
}
