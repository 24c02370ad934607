#include "gpu/backend/hasher.h"
#include "gpu/samples.h"
#include "support/command.h"

static SbGpu *gpu;

static SbAddress on_device(const void *data, size_t size)
{
    SbAddress address;
    g_assert_true(sb_gpu_memory.allocate(gpu, size, &address, NULL));
    g_assert_true(!data || sb_gpu_memory.upload(gpu, address, data, size, NULL));
    return address;
}

static void check_digest(SbAddress address, const uint8_t *data, size_t size)
{
    SbDigest digest;
    g_assert_true(sb_gpu_digest(gpu, address, size, &digest, NULL));
    if (!sb_digest_equal(digest, sb_digest(data, size)))
        g_error("the digests of %zu bytes differ", size);
}

static void the_digest_equals_libxxhash_at_every_length(void)
{
    enum { SIZE = 40 << 20, STRIDE = 16 };
    g_autofree uint8_t *data = random_bytes(1, SIZE);
    SbAddress address = on_device(data, SIZE);
    /* Chunks are hashed independently, so every length of one chunk is every length. */
    g_auto(SbHasher) hasher = {0};
    g_assert_true(sb_hasher_init(&hasher, gpu, address, STRIDE, SB_CHUNK_SIZE, 2, NULL));
    for (size_t size = 0; size <= SB_CHUNK_SIZE; size++) {
        hasher.arguments.size = size;
        g_assert_true(sb_hasher_enqueue(&hasher, 2, NULL));
        g_assert_cmpint(sb_gpu_wait(gpu, 60), ==, CUDA_SUCCESS);
        if (!sb_digest_equal(sb_hasher_take(&hasher, 1), sb_digest(data + STRIDE, size)))
            g_error("the digests of %zu bytes differ", size);
    }
    const size_t sizes[] = {SB_CHUNK_SIZE + 1, SB_CHUNK_SIZE + 240, SB_CHUNK_SIZE + 241, 5 * SB_CHUNK_SIZE, SIZE - 1};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++)
        check_digest(address, data, sizes[i]);
    sb_gpu_memory.release(gpu, address);
}

static void the_device_tallies_like_the_host(void)
{
    enum { COUNT = 3000017, VARYING_SIZE = COUNT / 8 + 8 };
    for (SbType type = 0; type < SB_TYPE_COUNT; type++) {
        size_t size = (size_t)COUNT * sb_type_info(type)->size;
        g_autofree uint8_t *want = random_bytes(2, size), *got = disturbed_copy(3, type, want, COUNT);
        SbComparison comparison = {type,
                                   1,
                                   COUNT,
                                   {1e-20, 1e-7, 2},
                                   on_device(want, size),
                                   on_device(NULL, sizeof(SbTally)),
                                   on_device(NULL, VARYING_SIZE),
                                   {on_device(got, size)},
                                   {1}};
        g_autofree SbTally *tally = g_new(SbTally, 1);
        g_autofree uint8_t *varying = g_malloc(VARYING_SIZE);
        g_assert_true(sb_gpu_memory.compare(gpu, &comparison, NULL));
        g_assert_true(sb_gpu_memory.download(gpu, tally, comparison.tally, sizeof *tally, NULL));
        g_assert_true(sb_gpu_memory.download(gpu, varying, comparison.varying, VARYING_SIZE, NULL));
        assert_like_the_host(&comparison, got, want, tally, varying);
        const SbAddress used[] = {comparison.want, comparison.tally, comparison.varying, comparison.got[0]};
        for (size_t i = 0; i < G_N_ELEMENTS(used); i++)
            sb_gpu_memory.release(gpu, used[i]);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    skip_without_gpu();
    bool absent;
    g_autoptr(SbGpu) opened = gpu = sb_gpu_open(0, &absent, NULL);
    g_assert_nonnull(opened);
    ADD_TEST(the_digest_equals_libxxhash_at_every_length);
    ADD_TEST(the_device_tallies_like_the_host);
    return g_test_run();
}
