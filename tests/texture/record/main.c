/* Records what a GPU returns for every texture and surface probe. docs/instructions.md has the commands. */
#include <cuda.h>
#include <dlfcn.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/digest.h"
#include "texture/kernel.h"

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

static const CUarray_format formats[SB_TYPE_COUNT] = {
    [SB_F16] = CU_AD_FORMAT_HALF,         [SB_F32] = CU_AD_FORMAT_FLOAT,
    [SB_I8] = CU_AD_FORMAT_SIGNED_INT8,   [SB_U8] = CU_AD_FORMAT_UNSIGNED_INT8,
    [SB_I16] = CU_AD_FORMAT_SIGNED_INT16, [SB_U16] = CU_AD_FORMAT_UNSIGNED_INT16,
    [SB_I32] = CU_AD_FORMAT_SIGNED_INT32, [SB_U32] = CU_AD_FORMAT_UNSIGNED_INT32,
};

static void copy_image(const Probe *probe, CUarray array, bool to_device)
{
    const SbTexture *texture = &probe->texture;
    CUDA_MEMCPY3D copy = {
        .srcMemoryType = to_device ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_ARRAY,
        .dstMemoryType = to_device ? CU_MEMORYTYPE_ARRAY : CU_MEMORYTYPE_HOST,
        .WidthInBytes = texture->pitch,
        .Height = texture->height,
        .Depth = texture->depth,
    };
    copy.srcHost = copy.dstHost = probe->image;
    copy.srcArray = copy.dstArray = array;
    copy.srcPitch = copy.dstPitch = texture->pitch;
    copy.srcHeight = copy.dstHeight = texture->height;
    CALL(cuMemcpy3D, &copy);
}

static CUDA_RESOURCE_DESC upload_image(const Probe *probe)
{
    const SbTexture *texture = &probe->texture;
    const SbGeometryInfo *info = &sb_geometries[texture->geometry];
    CUDA_RESOURCE_DESC resource;
    memset(&resource, 0, sizeof resource);
    if (texture->geometry == SB_TEXTURE_LINEAR) {
        resource.resType = CU_RESOURCE_TYPE_LINEAR;
        resource.res.linear.format = formats[texture->type];
        resource.res.linear.numChannels = texture->channels;
        resource.res.linear.sizeInBytes = probe->image_size;
        CALL(cuMemAlloc, &resource.res.linear.devPtr, probe->image_size);
        CALL(cuMemcpyHtoD, resource.res.linear.devPtr, probe->image, probe->image_size);
        return resource;
    }
    CUDA_ARRAY3D_DESCRIPTOR shape = {
        .Width = texture->width,
        .Height = info->axes > 1 ? texture->height : 0,
        .Depth = info->axes > 2 || info->is_layered || info->is_cube ? texture->depth : 0,
        .Format = formats[texture->type],
        .NumChannels = texture->channels,
        .Flags = (info->is_layered ? CUDA_ARRAY3D_LAYERED : 0) | (info->is_cube ? CUDA_ARRAY3D_CUBEMAP : 0) |
                 (texture->is_surface ? CUDA_ARRAY3D_SURFACE_LDST : 0),
    };
    resource.resType = CU_RESOURCE_TYPE_ARRAY;
    CALL(cuArray3DCreate, &resource.res.array.hArray, &shape);
    copy_image(probe, resource.res.array.hArray, true);
    return resource;
}

/* Objects and their memory are small, and last until the program ends. */
static CUtexObject create_object(const SbTexture *texture, const CUDA_RESOURCE_DESC *resource)
{
    CUtexObject object;
    if (texture->is_surface) {
        CALL(cuSurfObjectCreate, &object, resource);
        return object;
    }
    CUDA_TEXTURE_DESC sampler = {
        .filterMode = texture->interpolates ? CU_TR_FILTER_MODE_LINEAR : CU_TR_FILTER_MODE_POINT,
        .flags = (texture->normalized_values ? 0 : CU_TRSF_READ_AS_INTEGER) |
                 (texture->normalized_coordinates ? CU_TRSF_NORMALIZED_COORDINATES : 0),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texture->edges); i++)
        sampler.addressMode[i] = (CUaddress_mode)texture->edges[i];
    memcpy(sampler.borderColor, texture->border, sizeof texture->border);
    CALL(cuTexObjectCreate, &object, resource, &sampler, NULL);
    return object;
}

static void run(Probe *probe, CUfunction kernel, CUdeviceptr cases)
{
    CUDA_RESOURCE_DESC resource = upload_image(probe);
    CUtexObject object = create_object(&probe->texture, &resource);
    CALL(cuMemcpyHtoD, cases, probe->cases, sizeof probe->cases);
    CALL(cuLaunchKernel, kernel, 1, 1, 1, 1, 1, 1, 0, NULL, (void *[]){&object, &cases}, NULL);
    CALL(cuMemcpyDtoH, probe->cases, cases, sizeof probe->cases);
    if (probe->texture.is_surface)
        copy_image(probe, resource.res.array.hArray, false);
}

static void record(const char *form, CUfunction kernel, CUdeviceptr cases, bool every_result)
{
    g_autoptr(GByteArray) results = g_byte_array_new();
    for (unsigned index = 0; index < PROBES_PER_FORM; index++) {
        g_autoptr(Probe) probe = probe_new(form, index);
        run(probe, kernel, cases);
        probe_append_results(probe, results);
    }
    g_autofree char *bytes = g_base64_encode(results->data, results->len);
    printf("%s %016" PRIx64 "%s%s\n", form, sb_digest(results->data, results->len).high, every_result ? " " : "",
           every_result ? bytes : "");
}

static int record_all(const GPtrArray *forms, const char *cubin, bool every_result)
{
    driver = dlopen("libcuda.so.1", RTLD_NOW);
    if (!driver) {
        fprintf(stderr, "%s\n", dlerror());
        return EXIT_FAILURE;
    }
    CUcontext context;
    CUmodule module;
    CUdeviceptr cases;
    char name[128];
    int version;
    CALL(cuInit, 0);
    CALL(cuDeviceGetName, name, sizeof name, 0);
    CALL(cuDriverGetVersion, &version);
    CALL(cuDevicePrimaryCtxRetain, &context, 0);
    CALL(cuCtxSetCurrent, context);
    CALL(cuModuleLoad, &module, cubin);
    CALL(cuMemAlloc, &cases, CASES * sizeof(Case));
    printf("# Recorded by texture.record on an %s, with CUDA %d.%d: each form, and a digest of its probes' results.\n",
           name, version / 1000, version % 1000 / 10);
    for (unsigned i = 0; i < forms->len; i++) {
        g_autofree char *entry = g_strdup_printf("probe%u", i);
        CUfunction kernel;
        doing = forms->pdata[i];
        CALL(cuModuleGetFunction, &kernel, module, entry);
        record(forms->pdata[i], kernel, cases, every_result);
    }
    return EXIT_SUCCESS;
}

static void print_module(const GPtrArray *forms)
{
    g_autoptr(GString) ptx = g_string_new(KERNEL_MODULE_HEADER);
    for (unsigned i = 0; i < forms->len; i++) {
        g_autofree char *entry = g_strdup_printf("probe%u", i);
        kernel_write(forms->pdata[i], entry, ptx);
    }
    fputs(ptx->str, stdout);
}

int main(int argc, char **argv)
{
    g_autoptr(GPtrArray) forms = forms_all();
    if (argc == 2 && g_str_equal(argv[1], "ptx")) {
        print_module(forms);
        return EXIT_SUCCESS;
    }
    if (argc == 3 && (g_str_equal(argv[1], "digests") || g_str_equal(argv[1], "all")))
        return record_all(forms, argv[2], g_str_equal(argv[1], "all"));
    fputs("usage: texture.record ptx             print the probes, for ptxas -arch=sm_90\n"
          "       texture.record digests CUBIN   run them, and print a recording\n"
          "       texture.record all CUBIN       the same, with every result\n",
          stderr);
    return EXIT_FAILURE;
}
