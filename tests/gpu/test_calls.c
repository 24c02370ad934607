/* What the backend asks of the driver, and in which order, seen by a stand-in that runs nothing. */
#include "gpu/backend/context.h"
#include "support/command.h"
#include "support/trial.h"

static GString *calls; /* a word for each that enqueues work of interest */
static uint64_t next_address;
static int objects; /* arrays, textures and surfaces that exist */
static uint64_t first_parameter;
static char own_kernel, users_kernel;

/* The caller removes the arguments, so this serves for any call without results. */
static CUresult succeed(void)
{
    return CUDA_SUCCESS;
}

static CUresult allocate(CUdeviceptr *address, size_t size)
{
    *address = next_address;
    next_address += (size + 511) / 512 * 512;
    return CUDA_SUCCESS;
}

static CUresult allocate_pinned(void **memory, size_t size, G_GNUC_UNUSED unsigned flags)
{
    *memory = g_malloc0(size);
    return CUDA_SUCCESS;
}

static CUresult free_pinned(void *memory)
{
    g_free(memory);
    return CUDA_SUCCESS;
}

static CUresult get_function(CUfunction *function, G_GNUC_UNUSED CUmodule module, G_GNUC_UNUSED const char *name)
{
    *function = (CUfunction)&users_kernel;
    return CUDA_SUCCESS;
}

static CUresult get_attribute(int *value, G_GNUC_UNUSED CUfunction_attribute which, G_GNUC_UNUSED CUfunction function)
{
    *value = 0;
    return CUDA_SUCCESS;
}

static CUresult set_attribute(G_GNUC_UNUSED CUfunction function, CUfunction_attribute which, int value)
{
    if (which == CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED && value)
        g_string_append(calls, "non-portable ");
    return CUDA_SUCCESS;
}

static CUresult elapsed_time(float *milliseconds, G_GNUC_UNUSED CUevent start, G_GNUC_UNUSED CUevent end)
{
    *milliseconds = 1;
    return CUDA_SUCCESS;
}

static CUresult launch_with_attributes(const CUlaunchConfig *config, CUfunction function, void **parameters,
                                       G_GNUC_UNUSED void **extra)
{
    if (function == (CUfunction)&own_kernel) {
        g_string_append(calls, "ours ");
        return CUDA_SUCCESS;
    }
    memcpy(&first_parameter, parameters[0], sizeof first_parameter);
    g_string_append_printf(calls, "grid%u", config->gridDimX);
    for (const CUlaunchAttribute *each = config->attrs; each < config->attrs + config->numAttrs; each++)
        if (each->id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
            g_string_append_printf(calls, "+cluster%u", each->value.clusterDim.x);
        else if (each->id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)
            g_string_append(calls, "+dependent");
    g_string_append_c(calls, ' ');
    return CUDA_SUCCESS;
}

static CUresult launch(CUfunction function, unsigned grid_x, G_GNUC_UNUSED unsigned grid_y,
                       G_GNUC_UNUSED unsigned grid_z, G_GNUC_UNUSED unsigned x, G_GNUC_UNUSED unsigned y,
                       G_GNUC_UNUSED unsigned z, G_GNUC_UNUSED unsigned shared, G_GNUC_UNUSED CUstream stream,
                       void **parameters, void **extra)
{
    CUlaunchAttribute none;
    return launch_with_attributes(&(CUlaunchConfig){.gridDimX = grid_x, .attrs = &none}, function, parameters, extra);
}

static CUresult encode(CUtensorMap *map, G_GNUC_UNUSED CUtensorMapDataType type, G_GNUC_UNUSED cuuint32_t rank,
                       void *address, G_GNUC_UNUSED const cuuint64_t *shape, G_GNUC_UNUSED const cuuint64_t *strides,
                       G_GNUC_UNUSED const cuuint32_t *box, G_GNUC_UNUSED const cuuint32_t *element_strides,
                       G_GNUC_UNUSED CUtensorMapInterleave interleave, G_GNUC_UNUSED CUtensorMapSwizzle swizzle,
                       G_GNUC_UNUSED CUtensorMapL2promotion promotion, G_GNUC_UNUSED CUtensorMapFloatOOBfill fill)
{
    g_assert_cmpuint((uintptr_t)map % SB_TENSOR_MAP_ALIGNMENT, ==, 0);
    map->opaque[0] = (uintptr_t)address;
    return CUDA_SUCCESS;
}

static CUresult copy_on_device(G_GNUC_UNUSED CUdeviceptr to, G_GNUC_UNUSED CUdeviceptr from, size_t size,
                               G_GNUC_UNUSED CUstream stream)
{
    g_string_append_printf(calls, "copy%zu ", size);
    return CUDA_SUCCESS;
}

static CUresult copy_image(const CUDA_MEMCPY3D *copy, G_GNUC_UNUSED CUstream stream)
{
    bool is_back = copy->srcMemoryType == CU_MEMORYTYPE_ARRAY;
    g_assert_true(is_back ? copy->srcArray && copy->dstDevice : copy->dstArray && copy->srcDevice);
    g_string_append_printf(calls, "%s%zux%zu ", is_back ? "back" : "in", copy->WidthInBytes, copy->Height);
    return CUDA_SUCCESS;
}

static CUresult create_array(CUarray *array, G_GNUC_UNUSED const CUDA_ARRAY3D_DESCRIPTOR *shape)
{
    *array = (CUarray)&objects;
    objects++;
    return CUDA_SUCCESS;
}

static CUresult destroy_array(G_GNUC_UNUSED CUarray array)
{
    objects--;
    return CUDA_SUCCESS;
}

static CUresult create_surface(CUsurfObject *object, G_GNUC_UNUSED const CUDA_RESOURCE_DESC *resource)
{
    *object = (CUsurfObject)++objects;
    return CUDA_SUCCESS;
}

static CUresult create_texture(CUtexObject *object, const CUDA_RESOURCE_DESC *resource,
                               G_GNUC_UNUSED const CUDA_TEXTURE_DESC *sampling,
                               G_GNUC_UNUSED const CUDA_RESOURCE_VIEW_DESC *view)
{
    return create_surface(object, resource);
}

static CUresult destroy_object(G_GNUC_UNUSED CUtexObject object)
{
    objects--;
    return CUDA_SUCCESS;
}

static SbDriver stand_in(void)
{
    SbDriver driver;
#define IDLE(name) driver.name = (__typeof__(driver.name))(void (*)(void))succeed;
    SB_DRIVER_FUNCTIONS(IDLE)
    SB_OPTIONAL_DRIVER_FUNCTIONS(IDLE)
    driver.cuMemAlloc = allocate;
    driver.cuMemHostAlloc = allocate_pinned;
    driver.cuMemFreeHost = free_pinned;
    driver.cuModuleGetFunction = get_function;
    driver.cuFuncGetAttribute = get_attribute;
    driver.cuFuncSetAttribute = set_attribute;
    driver.elapsed_time = elapsed_time;
    driver.cuLaunchKernel = launch;
    driver.cuLaunchKernelEx = launch_with_attributes;
    driver.cuTensorMapEncodeTiled = encode;
    driver.cuMemcpyDtoDAsync = copy_on_device;
    driver.cuMemcpy3DAsync = copy_image;
    driver.cuArray3DCreate = create_array;
    driver.cuArrayDestroy = destroy_array;
    driver.cuSurfObjectCreate = create_surface;
    driver.cuTexObjectCreate = create_texture;
    driver.cuSurfObjectDestroy = driver.cuTexObjectDestroy = destroy_object;
    return driver;
}

/* The calls of one run, or why the cell was refused. */
static const char *run_once(Trial *trial, SbDriver driver, const char *launches)
{
    scratch_write(
        trial->scratch, "k.ptx",
        ".version 9.0\n.target sm_90\n.address_size 64\n"
        ".visible .entry k(.param .u64 a, .param .u64 b) { ret; }\n"
        ".visible .entry mapped(.param .align 64 .b8 a[128]) { ret; }\n"
        ".visible .entry counted(.param .u64 a) .blocksareclusters .reqntid 256 .reqnctapercluster 2 { ret; }\n",
        -1);
    const SbJob *job = must_compile(trial, sb_pool_printf(trial->pool,
                                                          "source: k.ptx\nbuffers: {y: {type: f32, count: 64, output: "
                                                          "true}, x: {type: f32, count: 64}}\nlaunch: [%s]\n",
                                                          launches));
    SbGpu gpu = {.driver = driver, .device = trial->device};
    gpu.reset = gpu.fill = gpu.hash = (CUfunction)&own_kernel;
    g_autoptr(GString) words = calls = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    next_address = 1 << 20;
    uint32_t limit;
    SbOutcome outcome = {.pool = trial->pool, .digests = SB_NEW(trial->pool, SbDigest, 2)};
    if (sb_backend_gpu.load(&gpu, job, job->cells, SB_ROLE_HELPER, &limit, &error))
        sb_backend_gpu.run(&gpu, &(SbBatch){.count = 1}, &outcome, &error);
    sb_backend_gpu.unload(&gpu);
    g_assert_cmpint(objects, ==, 0);
    return sb_pool_strdup(trial->pool, error ? error->message : g_strchomp(words->str));
}

#define SURFACE "{surface: {buffer: y, shape: [4, 2]}}"
#define TEXTURE "{texture: {buffer: x, shape: [3, 5]}}"

static void work_is_enqueued_in_order(void)
{
    static const char *const rows[][2] = {
        {"{kernel: k, grid: 1, dependent: true, repeat: 2, args: [x, y]}", "ours grid1 grid1+dependent ours ours"},
        {"{kernel: k, grid: 16, cluster: 16, args: [x, y]}", "non-portable ours grid16+cluster16 ours ours"},
        {"{kernel: counted, grid: 6, args: [y]}", "ours grid3 ours ours"},
        {"{kernel: k, grid: 1, repeat: 2, args: [" TEXTURE ", " SURFACE "]}",
         "ours in12x5 in16x2 grid1 back16x2 in12x5 in16x2 grid1 back16x2 ours ours"},
        {"{kernel: k, grid: 1, args: [null, " SURFACE "]}, "
         "{kernel: k, grid: 2, dependent: true, args: [" TEXTURE ", " SURFACE "]}, {kernel: k, grid: 3, args: [x, y]}",
         "ours in16x2 in12x5 grid1 grid2+dependent back16x2 grid3 ours ours"},
        {"{kernel: k, grid: 1, args: [{texture: {buffer: x}}, y]}", "ours grid1 ours ours"},
        {"{kernel: k, grid: 1, args: [{tensor_map: {buffer: y, shape: 8, box: 8, stored_in: x}}, null]}",
         "ours copy128 grid1 ours ours"},
        {"{fill: x}, {kernel: k, grid: 1, repeat: 2, args: [null, " SURFACE "]}, {copy: y, to: x, count: 2}, "
         "{kernel: k, grid: 2, args: [" TEXTURE ", y]}, {fill: x, count: 0}, {copy: x + 1, to: y}",
         "ours ours in16x2 grid1 back16x2 in16x2 grid1 back16x2 copy8 in12x5 grid2 copy252 ours ours"},
    };
    g_autoptr(Trial) trial = trial_new();
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        g_assert_cmpstr(run_once(trial, stand_in(), rows[i][0]), ==, rows[i][1]);
}

static void a_map_holds_its_buffers_address(void)
{
    g_autoptr(Trial) trial = trial_new();
    run_once(trial, stand_in(), "{kernel: k, grid: 1, args: [y + 4, null]}");
    uint64_t pointer = first_parameter;
    first_parameter = 0;
    run_once(trial, stand_in(), "{kernel: mapped, grid: 1, args: [{tensor_map: {buffer: y + 4, shape: 8, box: 8}}]}");
    g_assert_cmphex(first_parameter, ==, pointer);
}

static void a_buffer_that_an_array_would_hide_is_refused(void)
{
    g_autoptr(Trial) trial = trial_new();
    assert_contains(run_once(trial, stand_in(), "{kernel: k, grid: 1, args: [" SURFACE ", y]}"),
                    "e.yaml:3: on a GPU the surface of y is a copy in a CUDA array");
    assert_contains(run_once(trial, stand_in(),
                             "{kernel: k, grid: 1, args: [x, y]}, "
                             "{kernel: k, grid: 1, dependent: true, args: [" TEXTURE ", y]}"),
                    "while the two launches overlap");
}

static void an_older_driver_is_told_what_it_lacks(void)
{
    g_autoptr(Trial) trial = trial_new();
    SbDriver old = stand_in();
    old.cuLaunchKernelEx = NULL;
    old.cuTensorMapEncodeTiled = NULL;
    assert_contains(run_once(trial, old, "{kernel: k, grid: 2, cluster: 2, args: [x, y]}"),
                    "e.yaml:3: k: the NVIDIA driver is too old for clusters: it lacks cuLaunchKernelEx");
    assert_contains(
        run_once(trial, old, "{kernel: mapped, grid: 1, args: [{tensor_map: {buffer: y, shape: 8, box: 8}}]}"),
        "it lacks cuTensorMapEncodeTiled");
    g_assert_cmpstr(run_once(trial, old, "{kernel: k, grid: 1, args: [x, y]}"), ==, "ours grid1 ours ours");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(work_is_enqueued_in_order);
    ADD_TEST(a_map_holds_its_buffers_address);
    ADD_TEST(a_buffer_that_an_array_would_hide_is_refused);
    ADD_TEST(an_older_driver_is_told_what_it_lacks);
    return g_test_run();
}
