/* Records what a GPU of compute capability 9.0 does in every case. test_hardware.c has the commands. */
#include <cuda.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tensor/memories.h"
#include "tensor/record/kernels.h"

/* A copy that strays lands in the margin, and shows as a difference instead of a fault. */
enum { MARGIN = 8 << 20 };

static void *driver;

typedef struct {
    CUmodule module;
    CUdeviceptr memories, map;
} Device;

static void check(CUresult result, const char *function)
{
    if (result != CUDA_SUCCESS) {
        fprintf(stderr, "%s failed with error %d\n", function, result);
        exit(EXIT_FAILURE);
    }
}

/* cuda.h renames some functions by macro, so the name is expanded before it is quoted. */
#define TRY(function, ...) ((__typeof__(&(function)))dlsym(driver, G_STRINGIFY(function)))(__VA_ARGS__)
#define CALL(function, ...) check(TRY(function, __VA_ARGS__), #function)

static Device open_device(const char *cubin)
{
    Device device;
    CUcontext context;
    CALL(cuInit, 0);
    CALL(cuDevicePrimaryCtxRetain, &context, 0);
    CALL(cuCtxSetCurrent, context);
    CALL(cuModuleLoad, &device.module, cubin);
    CALL(cuMemAlloc, &device.map, SB_TENSOR_MAP_SIZE);
    CALL(cuMemAlloc, &device.memories, 2 * MARGIN + sizeof(Memories));
    device.memories += MARGIN;
    return device;
}

static void print_device(void)
{
    char name[128];
    int version;
    CALL(cuDeviceGetName, name, sizeof name, 0);
    CALL(cuDriverGetVersion, &version);
    printf("# Recorded by tensor.record on an %s, with a driver for CUDA %d.%d.\n", name, version / 1000,
           version % 1000 / 10);
}

static CUresult encode(const SbTensorMap *map, CUdeviceptr address, CUtensorMap *encoded)
{
    CUtensorMapDataType type = (CUtensorMapDataType)map->type;
    CUtensorMapInterleave interleave = (CUtensorMapInterleave)map->interleave;
    CUtensorMapSwizzle swizzle = (CUtensorMapSwizzle)map->swizzle;
    if (map->is_im2col)
        return TRY(cuTensorMapEncodeIm2col, encoded, type, map->rank, (void *)address, map->shape, map->strides,
                   map->lower_corner, map->upper_corner, map->channels, map->pixels, map->element_strides, interleave,
                   swizzle, CU_TENSOR_MAP_L2_PROMOTION_NONE, map->fills_nan);
    return TRY(cuTensorMapEncodeTiled, encoded, type, map->rank, (void *)address, map->shape, map->strides, map->box,
               map->element_strides, interleave, swizzle, CU_TENSOR_MAP_L2_PROMOTION_NONE, map->fills_nan);
}

/* Frees `name`. */
static void launch(const Device *device, char *name, unsigned threads, void **arguments)
{
    CUfunction kernel;
    CALL(cuModuleGetFunction, &kernel, device->module, name);
    CALL(cuLaunchKernel, kernel, 1, 1, 1, threads, 1, 1, 0, NULL, arguments, NULL);
    g_free(name);
}

/* False if the driver refuses the map. */
static bool make_map(Device *device, const Case *drawn)
{
    CUtensorMap encoded = {0};
    if (drawn->map.rank && encode(&drawn->map, device->memories + drawn->address, &encoded) != CUDA_SUCCESS)
        return false;
    if (drawn->clears_bit_21)
        encoded.opaque[1] &= ~(1ULL << 21);
    CALL(cuMemcpyHtoD, device->map, &encoded, sizeof encoded);
    for (unsigned i = 0; i < drawn->edit_count; i++) {
        const Edit *edit = &drawn->edits[i];
        uint64_t value = edit->value + (g_str_equal(edit->field, "global_address") ? device->memories : 0);
        launch(device, edit_kernel_name(edit), 1, (void *[]){&device->map, &value});
    }
    return true;
}

/* Prints each stretch of 16-byte chunks that changed, as its offset and its new bytes. */
static void print_changes(const uint8_t *before, const uint8_t *after, size_t size)
{
    for (size_t start = 0; start < size; start += 16) {
        size_t end = start;
        while (end < size && memcmp(before + end, after + end, 16) != 0)
            end += 16;
        if (end > start) {
            g_autofree char *text = g_base64_encode(after + start, end - start);
            printf("# %zu %s\n", start, text);
            start = end;
        }
    }
}

/* False after a fault, which leaves the process without a usable GPU. */
static bool record(Device *device, const Family *family, unsigned index, bool with_bytes)
{
    static Memories before, after;
    Case drawn = case_draw(family, index);
    if (!make_map(device, &drawn)) {
        printf("%s %u refused\n", family->name, index);
        return true;
    }
    memories_fill(&before, &drawn);
    CALL(cuMemcpyHtoD, device->memories, &before, sizeof before);
    CopyArguments arguments = {.memories = device->memories,
                               .map = device->map,
                               .bulk_target = device->memories + drawn.address,
                               .shared = drawn.shared,
                               .bulk_size = drawn.bulk_size};
    memcpy(arguments.coordinates, drawn.coordinates, sizeof drawn.coordinates);
    memcpy(arguments.offsets, drawn.offsets, sizeof drawn.offsets);
    launch(device, copy_kernel_name(&drawn), COPY_THREADS, (void *[]){&arguments});
    CUresult result = TRY(cuMemcpyDtoH, &after, device->memories, sizeof after);
    if (result != CUDA_SUCCESS) {
        printf("%s %u fault\n", family->name, index);
        return false;
    }
    g_autofree char *outcome = memories_outcome(&after, &drawn);
    printf("%s %u %s\n", family->name, index, outcome);
    if (with_bytes)
        print_changes((const uint8_t *)&before, (const uint8_t *)&after, GLOBAL_SIZE + SHARED_SIZE);
    return true;
}

typedef struct {
    const Family *family;
    unsigned index;
} Progress;

static void record_until_fault(Progress *next, const char *cubin, const char *const *names, bool with_bytes)
{
    Device device = open_device(cubin);
    if (next->family == families && next->index == 0)
        print_device();
    for (; next->family->name; *next = (Progress){next->family + 1, 0}) {
        if (*names && !g_strv_contains(names, next->family->name))
            continue;
        while (next->index < next->family->count)
            if (!record(&device, next->family, next->index++, with_bytes))
                return;
    }
}

/* Each fault ends a child process, and the next child goes on after it. */
static int record_all(const char *cubin, const char *const *names, bool with_bytes)
{
    driver = dlopen("libcuda.so.1", RTLD_NOW);
    if (!driver) {
        fprintf(stderr, "%s\n", dlerror());
        return EXIT_FAILURE;
    }
    Progress *next = mmap(NULL, sizeof *next, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (next == MAP_FAILED)
        return EXIT_FAILURE;
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (next->family = families; next->family->name;) {
        int status;
        pid_t child = fork();
        if (child == 0) {
            record_until_fault(next, cubin, names, with_bytes);
            _exit(EXIT_SUCCESS);
        }
        if (child < 0 || waitpid(child, &status, 0) < 0 || status != 0)
            return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    if (argc == 2 && g_str_equal(argv[1], "ptx")) {
        print_kernels();
        return EXIT_SUCCESS;
    }
    if (argc >= 3 && (g_str_equal(argv[1], "digests") || g_str_equal(argv[1], "bytes")))
        return record_all(argv[2], (const char *const *)argv + 3, g_str_equal(argv[1], "bytes"));
    fputs("usage: tensor.record ptx                         print the kernels, for ptxas -arch=sm_90a\n"
          "       tensor.record digests CUBIN [FAMILY...]   run the cases, and print a recording\n"
          "       tensor.record bytes CUBIN [FAMILY...]     the same, with the bytes that changed\n",
          stderr);
    return EXIT_FAILURE;
}
