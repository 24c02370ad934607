/* Holds sb_tensor_map_check to this machine's driver, on random maps at the edges of its rules. */
#include "gpu/backend/tensor_maps.h"
#include "support/command.h"

enum { MAP_COUNT = 10000 };

typedef struct {
    SbTensorMap map;
    uint64_t offset;
} Sample;

#define PICK(rand, ...) pick(rand, (const int64_t[]){__VA_ARGS__}, G_N_ELEMENTS(((const int64_t[]){__VA_ARGS__})))

static int64_t pick(GRand *rand, const int64_t *choices, int count)
{
    return choices[g_rand_int_range(rand, 0, count)];
}

static SbTensorMap draw_likely_map(GRand *rand)
{
    SbTensorMap map = {.is_im2col = g_rand_boolean(rand)};
    map.type = g_rand_int_range(rand, 0, SB_TENSOR_U4);
    map.interleave = PICK(rand, SB_INTERLEAVE_NONE, SB_INTERLEAVE_NONE, SB_INTERLEAVE_16, SB_INTERLEAVE_32);
    map.swizzle = map.interleave == SB_INTERLEAVE_32 ? SB_SWIZZLE_32 : g_rand_int_range(rand, 0, SB_SWIZZLE_128 + 1);
    map.rank = g_rand_int_range(rand, map.is_im2col || map.interleave ? 3 : 1, SB_MOST_TENSOR_RANK + 1);
    for (size_t i = 0; i < SB_MOST_TENSOR_RANK; i++) {
        map.shape[i] = g_rand_int_range(rand, 1, 40);
        map.box[i] = g_rand_int_range(rand, 1, 12);
        map.element_strides[i] = PICK(rand, 1, 1, 1, 2, 3);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(map.strides); i++)
        map.strides[i] = i ? map.strides[i - 1] * map.shape[i] : (sb_tensor_map_row_size(&map) + 31) / 32 * 32;
    map.channels = map.box[0] = PICK(rand, 16, 32, 32, 64) * 8 / sb_tensor_type_bits(map.type);
    map.pixels = g_rand_int_range(rand, 1, 200);
    return map;
}

static void push_to_an_edge(GRand *rand, Sample *sample)
{
    const int64_t big = INT64_C(1) << 32, huge = INT64_C(1) << 40;
    SbTensorMap *map = &sample->map;
    int axis = g_rand_int_range(rand, 0, SB_MOST_TENSOR_RANK), size = g_rand_int_range(rand, 1, 257);
    int32_t *corner = (g_rand_boolean(rand) ? map->lower_corner : map->upper_corner) + axis % 3;
    switch (g_rand_int_range(rand, 0, 14)) {
    case 0:
        map->type = g_rand_int_range(rand, 0, SB_TENSOR_TYPE_COUNT);
        break;
    case 1:
        map->rank = g_rand_int_range(rand, 0, SB_MOST_TENSOR_RANK + 1);
        break;
    case 2:
        map->shape[axis] = PICK(rand, 0, 1, 128, big / 2 - 1, big / 2, big - 1, big, big + 1);
        break;
    case 3:
        map->strides[axis % 4] = PICK(rand, 0, 8, 16, 32, 48, 1000, huge - 32, huge);
        break;
    case 4:
        map->box[axis] = PICK(rand, 0, 1, size, size, 128, 256, 257);
        break;
    case 5:
        map->element_strides[axis] = PICK(rand, 0, 2, 7, 8, 9);
        break;
    case 6:
        map->interleave = g_rand_int_range(rand, 0, SB_INTERLEAVE_COUNT);
        break;
    case 7:
        map->swizzle = g_rand_int_range(rand, 0, SB_SWIZZLE_COUNT);
        break;
    case 8:
        map->fills_nan = true;
        break;
    case 9:
        *corner = (int32_t)PICK(rand, -32769, -32768, -129, -128, -17, -16, 15, 16, 127, 128, 32767, 32768);
        break;
    case 10:
        *corner =
            (int32_t)((size % 2 ? 1 : -1) * (int64_t)(map->shape[axis % 3 + size / 2 % 2] % 40) + PICK(rand, -1, 0, 1));
        break;
    case 11:
        map->channels = PICK(rand, 0, 1, size, size, 128, 256, 272);
        break;
    case 12:
        map->pixels = PICK(rand, 0, 1, 4 * (int64_t)size, 1024, 1025);
        break;
    default:
        sample->offset = PICK(rand, 4, 8, 16, 32, 48);
    }
}

/* The caller frees them. */
static Sample *draw_samples(void)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(1);
    Sample *samples = g_new0(Sample, MAP_COUNT);
    for (size_t i = 0; i < MAP_COUNT; i++) {
        samples[i].map = draw_likely_map(rand);
        for (size_t changes = i % 4; changes > 0; changes--)
            push_to_an_edge(rand, &samples[i]);
    }
    return samples;
}

static void the_rules_give_this_drivers_verdicts(void)
{
    bool absent;
    g_autoptr(SbGpu) gpu = sb_gpu_open(0, &absent, NULL);
    if (gpu->device.arch < 90) {
        g_test_skip("tensor maps need a GPU of sm_90 or newer");
        return;
    }
    SbAddress memory;
    g_assert_true(sb_gpu_reserve(gpu, 4096, &memory, NULL));
    g_autofree Sample *samples = draw_samples();
    for (size_t i = 0; i < MAP_COUNT; i++) {
        const SbTensorMap *map = &samples[i].map;
        SbAddress address = memory + samples[i].offset;
        char encoded[SB_TENSOR_MAP_SIZE];
        SbMapProblem problem = {"nothing more"};
        bool valid = sb_tensor_map_check(map, address, &problem) && sb_tensor_map_least_arch(map) <= gpu->device.arch;
        if (valid == (sb_gpu_encode_map(&gpu->driver, map, address, encoded) == CUDA_SUCCESS))
            continue;
        g_test_message("the driver %s map %zu, of which we require %s", valid ? "refuses" : "accepts", i, problem.text);
        g_test_fail();
    }
    sb_gpu_memory.release(gpu, memory);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    skip_without_gpu();
    ADD_TEST(the_rules_give_this_drivers_verdicts);
    return g_test_run();
}
