/* Green contexts, on a stand-in for the driver that offers SMs in groups of eight. */
#include "gpu/backend/partition.h"
#include "support/command.h"

#if SB_HAS_GREEN_CONTEXTS

enum { SMS = 132, GROUP = 8 };

static char usual_stream, confined_stream;
static int contexts, streams;
static unsigned split_flags;

/* The caller removes the arguments, so this serves for any call without results. */
static CUresult succeed(void)
{
    return CUDA_SUCCESS;
}

static CUresult split(CUdevResource *part, G_GNUC_UNUSED unsigned *groups, G_GNUC_UNUSED const CUdevResource *all,
                      G_GNUC_UNUSED CUdevResource *rest, unsigned flags, unsigned fewest)
{
    split_flags = flags;
    part->sm.smCount = (fewest + GROUP - 1) / GROUP * GROUP;
    return part->sm.smCount <= SMS ? CUDA_SUCCESS : CUDA_ERROR_INVALID_RESOURCE_CONFIGURATION;
}

static CUresult create_context(CUgreenCtx *context, G_GNUC_UNUSED CUdevResourceDesc description,
                               G_GNUC_UNUSED CUdevice device, G_GNUC_UNUSED unsigned flags)
{
    *context = (CUgreenCtx)&contexts;
    contexts++;
    return CUDA_SUCCESS;
}

static CUresult destroy_context(G_GNUC_UNUSED CUgreenCtx context)
{
    g_assert_cmpint(streams, ==, 0);
    contexts--;
    return CUDA_SUCCESS;
}

static CUresult create_stream(CUstream *stream, G_GNUC_UNUSED CUgreenCtx context, G_GNUC_UNUSED unsigned flags,
                              G_GNUC_UNUSED int priority)
{
    *stream = (CUstream)&confined_stream;
    streams++;
    return CUDA_SUCCESS;
}

static CUresult destroy_stream(CUstream stream)
{
    g_assert_true(stream == (CUstream)&confined_stream);
    streams--;
    return CUDA_SUCCESS;
}

static SbGpu new_gpu(void)
{
    SbGpu gpu = {.device.sm_count = SMS, .stream = (CUstream)&usual_stream};
#define IDLE(name) gpu.driver.name = (__typeof__(gpu.driver.name))(void (*)(void))succeed;
    SB_DRIVER_FUNCTIONS(IDLE)
    SB_OPTIONAL_DRIVER_FUNCTIONS(IDLE)
    gpu.driver.cuDevSmResourceSplitByCount = split;
    gpu.driver.cuGreenCtxCreate = create_context;
    gpu.driver.cuGreenCtxDestroy = destroy_context;
    gpu.driver.cuGreenCtxStreamCreate = create_stream;
    gpu.driver.cuStreamDestroy = destroy_stream;
    return gpu;
}

static uint32_t sms_given(SbGpu gpu, uint32_t wanted, bool has_clusters)
{
    SbPartition partition;
    g_assert_true(sb_partition_enter(&gpu, wanted, has_clusters, &partition, NULL));
    uint32_t sms = partition.sms;
    g_assert_true(gpu.stream == (CUstream)(sms < SMS ? &confined_stream : &usual_stream));
    sb_partition_leave(&gpu, &partition);
    g_assert_true(gpu.stream == (CUstream)&usual_stream);
    g_assert_cmpint(contexts, ==, 0);
    return sms;
}

static void work_goes_to_the_sms_that_the_driver_gave(void)
{
    g_assert_cmpuint(sms_given(new_gpu(), 108, false), ==, 112);
    g_assert_cmpuint(split_flags, ==, CU_DEV_SM_RESOURCE_SPLIT_IGNORE_SM_COSCHEDULING);
    g_assert_cmpuint(sms_given(new_gpu(), 16, true), ==, 16);
    g_assert_cmpuint(split_flags, ==, 0);
}

static void the_whole_gpu_serves_where_the_driver_cannot_restrict_it(void)
{
    SbGpu old = new_gpu();
    old.driver.cuGreenCtxStreamCreate = NULL;
    g_assert_cmpuint(sms_given(old, 16, false), ==, SMS);
    g_assert_cmpuint(sms_given(new_gpu(), SMS - 1, false), ==, SMS);
    g_assert_cmpuint(sms_given(new_gpu(), SMS + 1, false), ==, SMS);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(work_goes_to_the_sms_that_the_driver_gave);
    ADD_TEST(the_whole_gpu_serves_where_the_driver_cannot_restrict_it);
    return g_test_run();
}

#else

int main(void)
{
    return EXIT_SKIPPED;
}

#endif
