/* Records what a GPU of compute capability 9.0 returns for every probe. docs/instructions.md has the commands. */
#include <cuda.h>
#include <dlfcn.h>
#include <stdlib.h>

#include "isa/recording.h"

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

static void print_module(const GPtrArray *probes)
{
    g_autoptr(GString) ptx = g_string_new(PROBE_MODULE_HEADER);
    for (unsigned i = 0; i < probes->len; i++) {
        g_autofree char *entry = g_strdup_printf("probe%u", i);
        probe_write_kernel(probes->pdata[i], entry, ptx);
    }
    fputs(ptx->str, stdout);
}

static CUmodule open_device(const char *cubin)
{
    CUcontext context;
    CUmodule module;
    char name[128];
    int version;
    CALL(cuInit, 0);
    CALL(cuDeviceGetName, name, sizeof name, 0);
    CALL(cuDriverGetVersion, &version);
    CALL(cuDevicePrimaryCtxRetain, &context, 0);
    CALL(cuCtxSetCurrent, context);
    CALL(cuModuleLoad, &module, cubin);
    printf("# Recorded by isa.record on an %s, with CUDA %d.%d. recording.h describes the lines.\n", name,
           version / 1000, version % 1000 / 10);
    return module;
}

static CUdeviceptr upload(const uint64_t *data, size_t size)
{
    CUdeviceptr address;
    CALL(cuMemAlloc, &address, size);
    CALL(cuMemcpyHtoD, address, data, size);
    return address;
}

static void record(const Probe *probe, CUfunction kernel, bool every_output)
{
    size_t row_size = sizeof(uint64_t) * probe->cases;
    g_autofree uint64_t *inputs = probe_inputs(probe);
    g_autofree uint64_t *outputs = g_malloc0_n(probe->output_count, row_size);
    CUdeviceptr device_inputs = upload(inputs, probe->input_count * row_size);
    CUdeviceptr device_outputs = upload(outputs, probe->output_count * row_size);
    void *arguments[] = {&device_inputs, &device_outputs};
    CALL(cuLaunchKernel, kernel, probe->cases / PROBE_BLOCK, 1, 1, PROBE_BLOCK, 1, 1, 0, NULL, arguments, NULL);
    CALL(cuMemcpyDtoH, outputs, device_outputs, probe->output_count * row_size);
    CALL(cuMemFree, device_inputs);
    CALL(cuMemFree, device_outputs);
    recording_write(stdout, probe, outputs, every_output);
}

static int record_all(const GPtrArray *probes, const char *cubin, bool every_output)
{
    driver = dlopen("libcuda.so.1", RTLD_NOW);
    if (!driver) {
        fprintf(stderr, "%s\n", dlerror());
        return EXIT_FAILURE;
    }
    CUmodule module = open_device(cubin);
    for (unsigned i = 0; i < probes->len; i++) {
        const Probe *probe = probes->pdata[i];
        g_autofree char *entry = g_strdup_printf("probe%u", i);
        CUfunction kernel;
        doing = probe->name;
        CALL(cuModuleGetFunction, &kernel, module, entry);
        record(probe, kernel, every_output);
    }
    return EXIT_SUCCESS;
}

/* Assembling every probe takes minutes, so a recording can be extended instead. */
static void drop_recorded(GPtrArray *probes, const char *path)
{
    g_autoptr(GHashTable) recording = recording_read(path);
    for (unsigned i = probes->len; i-- > 0;)
        if (g_hash_table_contains(recording, ((const Probe *)probes->pdata[i])->name))
            g_ptr_array_remove_index(probes, i);
}

int main(int argc, char **argv)
{
    g_autoptr(GPtrArray) probes = probes_all();
    if (argc > 3 && g_str_equal(argv[argc - 2], "--except")) {
        drop_recorded(probes, argv[argc - 1]);
        argc -= 2;
    }
    if (argc == 2 && g_str_equal(argv[1], "ptx")) {
        print_module(probes);
        return EXIT_SUCCESS;
    }
    if (argc == 3 && (g_str_equal(argv[1], "samples") || g_str_equal(argv[1], "all")))
        return record_all(probes, argv[2], g_str_equal(argv[1], "all"));
    fputs("usage: isa.record ptx             print the probes, for ptxas -arch=sm_90\n"
          "       isa.record samples CUBIN   run them, and print a recording\n"
          "       isa.record all CUBIN       the same, with every output\n"
          "With --except RECORDING at the end, each leaves out the probes that it holds.\n",
          stderr);
    return EXIT_FAILURE;
}
