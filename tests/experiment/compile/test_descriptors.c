/* Clusters, dependent launches, tensor maps and textures, from an experiment's text to its launches. */
#include "model/shapes.h"
#include "run/observe/observe.h"
#include "support/trial.h"

#define KERNEL(name, params, directives) ".visible .entry " name "(" params ") " directives " { ret; }\n"
#define OUT ".param .u64 y"

/* clang-format off */
static const char source[] = ".version 8.0\n.target sm_90\n.address_size 64\n"
    KERNEL("plain", OUT, "")
    KERNEL("paired", OUT, ".reqnctapercluster 2, 1, 1")
    KERNEL("bounded", OUT, ".explicitcluster .maxclusterrank 4")
    KERNEL("mapped", ".param .align 64 .b8 map[128], " OUT, "")
    KERNEL("handle", ".param .u64 handle, " OUT, "")
    ".visible .entry fetch(.param .u64 image, " OUT ") { .reg .b64 %t; .reg .f32 %f; ld.param.u64 %t, [image];\n"
    "tex.2d.v4.f32.f32 {%f, _, _, _}, [%t, {%f, %f}]; }\n"
    KERNEL("cuda_12", ".param .align 64 .b8 all[384]", "")
    KERNEL("cuda_13", ".param .align 128 .b8 all[512]", "");
/* clang-format on */

static Trial *trial;

static SbJob *compile(const char *launch)
{
    return trial_compile(trial, sb_pool_printf(trial->pool,
                                               "source: k.ptx\nparams: {n: 64}\nbuffers: {y: {type: f32, count: 4096, "
                                               "output: true}, h: {type: f16, count: 8192}, b: {type: u8, count: "
                                               "4096}, d: {type: f64, count: 8}}\nlaunch: {kernel: %s}\n",
                                               launch));
}

/* As the GPU's worker receives it. */
static const SbLaunch *must_launch(const char *launch)
{
    g_autoptr(GPtrArray) blobs = g_ptr_array_new();
    SbCodec codec = {trial->pool, blobs};
    json_t *json = sb_shape_write(&sb_shape_job, trial_expect(trial, compile(launch)), &codec);
    SbJob *job = SB_NEW(trial->pool, SbJob, 1);
    g_assert_true(sb_shape_read(&sb_shape_job, json, job, &codec, NULL));
    json_decref(json);
    return &job->cells[0].launches[0];
}

static const char *with_map(const char *keys)
{
    return sb_pool_printf(trial->pool, "mapped, grid: 1, args: [{tensor_map: {%s}}, y]", keys);
}

static const char *with_handle(const char *argument)
{
    return sb_pool_printf(trial->pool, "handle, grid: 1, args: [{%s}, y]", argument);
}

static void a_cluster_is_stated_or_the_kernels_own(void)
{
    g_assert_cmpuint(must_launch("plain, grid: 4, args: [y]")->cluster.x, ==, 0);
    g_assert_true(sb_dim_equal(must_launch("paired, grid: 4, args: [y]")->cluster, (SbDim){2, 1, 1}));
    const SbLaunch *launch = must_launch("plain, grid: [8, 4], cluster: [n / 16, 4], dependent: true, args: [y]");
    g_assert_true(sb_dim_equal(launch->cluster, (SbDim){4, 4, 1}) && launch->dependent);

    static const char *const rows[][2] = {
        {"paired, grid: 4, cluster: 4, args: [y]", "e.yaml:4: paired was compiled for a cluster of 2"},
        {"paired, grid: 3, args: [y]", "3 blocks, is not a multiple of its cluster of 2"},
        {"bounded, grid: 8, args: [y]", "must be launched in clusters"},
        {"bounded, grid: 8, cluster: 8, args: [y]", "allows 4 blocks in a cluster"},
        {"plain, grid: [8, 8], cluster: [8, 4], args: [y]", "has 32 blocks; it must have from 1 to 16"},
        {"plain, grid: 8, cluster: 0, args: [y]", "cluster is 0"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        assert_refused(trial, compile(rows[i][0]), rows[i][1]);
    scratch_write(trial->scratch, "old.ptx", ".version 8.0\n.target sm_80\n.address_size 64\n" KERNEL("k", OUT, ""),
                  -1);
    assert_refused(trial,
                   trial_compile(trial, "source: old.ptx\nbuffers: {y: {type: f32, count: 1, output: true}}\n"
                                        "launch: {kernel: k, grid: 2, cluster: 2, args: [y]}\n"),
                   "clusters need sm_90 or newer, but k is compiled for sm_80");
}

static bool is_given(const SbLaunch *launch, uint32_t buffer)
{
    SbBuffer buffers[3] = {0};
    return sb_launch_is_given(&(SbCell){.buffers = buffers, .buffer_count = G_N_ELEMENTS(buffers)}, launch, buffer);
}

static void a_map_has_packed_strides_and_its_buffers_type(void)
{
    const SbLaunch *launch = must_launch(with_map("buffer: h + 8, shape: [n, 10, 3], box: [32, 4, 1], swizzle: n"));
    const SbMapArgument *argument = launch->maps;
    g_assert_true(launch->map_count == 1 && argument->base.buffer == 1 && argument->base.byte_offset == 16);
    g_assert_true(argument->map.type == SB_TENSOR_F16 && argument->map.rank == 3 && argument->map.box[1] == 4);
    g_assert_true(argument->map.strides[0] == 128 && argument->map.strides[1] == 1280);
    g_assert_true(argument->map.swizzle == SB_SWIZZLE_64 && argument->map.element_strides[2] == 1);
    g_assert_true(is_given(launch, 1) && !is_given(launch, 2));

    const SbTensorMap *map = &must_launch(with_map("buffer: y, type: tf32, shape: [8, 6, 5, 2], fill: nan, im2col: "
                                                   "{lower: [-1, -2], upper: [0, 1], channels: 8, pixels: 16}"))
                                  ->maps->map;
    g_assert_true(map->is_im2col && map->fills_nan && map->type == SB_TENSOR_TF32 && map->pixels == 16);
    g_assert_true(map->lower_corner[1] == -2 && map->upper_corner[1] == 1);
}

static void a_bad_map_is_told_the_drivers_rule(void)
{
    static const char *const rows[][2] = {
        {"buffer: h, shape: [60, 4], box: [8, 4]",
         "e.yaml:4: the tensor_map of h is invalid: cuTensorMapEncodeTiled requires each of globalStrides to be a "
         "multiple of 16 bytes below 2^40, but dimension 1 has a stride of 120"},
        {"buffer: h + 4, shape: 64, box: 8", "globalAddress to be aligned to 16 bytes, but it is 8 past that"},
        {"buffer: h, shape: 512, box: 512", "each boxDim to be from 1 to 256, but box[0] is 512"},
        {"buffer: h, shape: 64, box: 4", "boxDim[0] to span a multiple of 16 bytes"},
        {"buffer: h, shape: 64, box: 64, swizzle: 64", "at most the swizzle's 64 bytes, but its 64 elements take 128"},
        {"buffer: b, shape: 64, box: 16, fill: nan", "a floating-point tensorDataType"},
        {"buffer: h, shape: [8, 2], box: [8, 1], element_strides: [1, 9]", "element_strides[1] is 9"},
        {"buffer: h, shape: [8, 2], box: [8, 1], interleave: 16", "from 3 to 5 with an interleave"},
        {"buffer: h, shape: [8, 2], im2col: {channels: 8, pixels: 1}", "cuTensorMapEncodeIm2col requires tensorRank"},
        {"buffer: h, shape: [8, 2, 2], im2col: {lower: 2, channels: 8, pixels: 1}", "a pixel box that is not empty"},
        {"buffer: h + 8, shape: [128, 64], box: [8, 1]", "spans 16384 bytes, but h has only 16368 from that offset"},
        {"buffer: h, shape: [8, 2], box: 8", "box has 1 value, but this shape needs 2"},
        {"buffer: h, shape: 8", "needs either box or im2col"},
        {"buffer: n, shape: 8, box: 8", "'n' is not a buffer"},
        {"buffer: h, shape: 8, box: 8, swizzle: 48", "swizzle is 48"},
        {"buffer: h, shape: 8, box: 8, swizzle: 128B", "'128B' is not one of the swizzles: none, 32"},
        {"buffer: h, shape: 8, box: 8, stored_in: b", "it takes the map by value"},
        {"buffer: h, shape: 8, box: 8, stored_in: b + 32", "must be aligned to 64 bytes"},
        {"buffer: h, shape: 8, box: 8, stored_in: y", "cannot be stored in the output y"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        assert_refused(trial, compile(with_map(rows[i][0])), rows[i][1]);
    assert_refused(trial, compile(with_handle("tensormap: {buffer: h}")), "did you mean 'tensor_map'?");
}

static void maps_in_a_struct_are_aligned_as_the_toolkit_did(void)
{
    const char *fields = "grid: 1, args: [{struct: [{i32: 1}, &m {tensor_map: {buffer: y, shape: 8, box: 8}}, *m, y]}]";
    const SbLaunch *old = must_launch(sb_pool_printf(trial->pool, "cuda_12, %s", fields));
    g_assert_true(old->map_count == 2 && old->maps[0].base.param_offset == 64 && old->maps[1].base.param_offset == 192);
    const SbLaunch *new = must_launch(sb_pool_printf(trial->pool, "cuda_13, %s", fields));
    g_assert_true(new->map_count == 2 && new->maps[0].base.param_offset == 128 && new->pointers->param_offset == 384);
}

static void a_map_taken_by_pointer_is_stored_in_a_buffer(void)
{
    const SbLaunch *launch = must_launch(with_handle("tensor_map: {buffer: h, shape: 8, box: 8, stored_in: b + 128}"));
    g_assert_true(launch->map_count == 0 && launch->stored_map_count == 1 && is_given(launch, 1));
    g_assert_true(launch->pointers[0].buffer == 2 && launch->pointers[0].byte_offset == 128);
    g_assert_true(launch->stored_maps->home.buffer == 2 && launch->stored_maps->home.byte_offset == 128);
    assert_refused(trial, compile(with_handle("tensor_map: {buffer: h, shape: 8, box: 8}")), "name one with stored_in");
    assert_refused(trial,
                   compile("handle, grid: 1, args: [{tensor_map: {buffer: y, shape: 8, box: 8, stored_in: b}}, "
                           "{tensor_map: {buffer: y, shape: 8, box: 8, stored_in: b + 64}}]"),
                   "two tensor maps overlap in b");
}

static void a_textures_keys_give_its_geometry(void)
{
    static const struct {
        const char *argument;
        SbTextureGeometry geometry;
        uint32_t width, height, depth, pitch;
    } rows[] = {
        {"texture: {buffer: h, channels: 4}", SB_TEXTURE_LINEAR, 2048, 1, 1, 16384},
        {"texture: {buffer: h + 256, count: 5}", SB_TEXTURE_LINEAR, 5, 1, 1, 10},
        {"texture: {buffer: b, shape: n}", SB_TEXTURE_1D, 64, 1, 1, 64},
        {"surface: {buffer: y, shape: [5, 3], pitch: 32}", SB_TEXTURE_2D, 5, 3, 1, 32},
        {"texture: {buffer: b, shape: [4, 3, 2]}", SB_TEXTURE_3D, 4, 3, 2, 4},
        {"texture: {buffer: b, shape: 4, layers: 3}", SB_TEXTURE_1D_LAYERED, 4, 1, 3, 4},
        {"texture: {buffer: b, shape: [4, 4], cube: true, layers: 2}", SB_TEXTURE_CUBE_LAYERED, 4, 4, 12, 4},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        const SbTexture *got = &must_launch(with_handle(rows[i].argument))->textures->texture;
        g_assert_true(got->geometry == rows[i].geometry && got->width == rows[i].width &&
                      got->height == rows[i].height && got->depth == rows[i].depth && got->pitch == rows[i].pitch);
    }
    const SbTexture *got = &must_launch(with_handle("texture: {buffer: b, shape: [4, 4], address: [wrap, border], "
                                                    "border: 0.5, normalized: true, read: normalized, filter: linear}"))
                                ->textures->texture;
    g_assert_true(got->edges[0] == SB_EDGE_WRAP && got->edges[1] == SB_EDGE_BORDER && got->border[3] == 0.5f);
    g_assert_true(got->interpolates && got->normalized_coordinates && got->normalized_values && got->type == SB_U8);
}

static void a_handle_in_brackets_is_not_taken_for_a_pointer(void)
{
    g_assert_cmpuint(must_launch("fetch, grid: 1, args: [{texture: {buffer: h, shape: [2, 2]}}, y]")->texture_count, ==,
                     1);
}

static void a_dependent_launch_never_overlaps_the_setup(void)
{
    const SbJob *job = must_compile(trial, "source: k.ptx\nbuffers: {y: {type: f32, count: 1, output: true}}\n"
                                           "setup: {kernel: plain, grid: 1, args: [y]}\n"
                                           "launch: {kernel: plain, grid: 1, dependent: true, repeat: 3, args: [y]}\n");
    const SbCell *cell = sb_job_with_setup(trial->pool, job)->cells;
    g_assert_cmpuint(cell->launch_count, ==, 3);
    g_assert_true(!cell->launches[1].dependent && cell->launches[1].repeat == 1);
    g_assert_true(cell->launches[2].dependent && cell->launches[2].repeat == 2);
}

static void an_older_gpu_skips_what_it_lacks(void)
{
    trial->device.arch = 80;
    assert_refused(trial, compile("plain, grid: 1, dependent: true, args: [y]"),
                   "can run: the dependent launch of plain needs a GPU of sm_90 or newer, and the device is sm_80");
    trial->device.arch = 90;
    assert_refused(trial, compile(with_map("buffer: b, type: u4, shape: 64, box: 32")),
                   "the tensor map of mapped needs a GPU of sm_100");
}

static void a_bad_texture_is_refused(void)
{
    static const char *const rows[][2] = {
        {"texture: {buffer: d}", "e.yaml:4: d holds f64, but a texture holds"},
        {"texture: {buffer: b, shape: [64, 65]}", "the texture spans 4160 bytes, but b has only 4096"},
        {"texture: {buffer: b, channels: 3}", "1, 2 or 4 channels"},
        {"texture: {buffer: b + 4}", "aligned to 512 bytes"},
        {"texture: {buffer: h, filter: linear}", "unknown key 'filter' in a texture without a shape"},
        {"texture: {buffer: b, shape: 8, filter: linear}", "filter: linear takes floats"},
        {"texture: {buffer: h, shape: 8, read: normalized}", "takes integers of 8 or 16 bits"},
        {"texture: {buffer: h, shape: 8, address: wrap}", "needs normalized: true"},
        {"texture: {buffer: h, shape: [8, 4], cube: true}", "faces are square"},
        {"texture: {buffer: h, shape: [8, 4], pitch: 8}", "it must be at least 16"},
        {"texture: {buffer: h, shape: [2, 2, 2], layers: 2}", "a 3D texture cannot have layers"},
        {"surface: {buffer: y}", "a surface needs its shape"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        assert_refused(trial, compile(with_handle(rows[i][0])), rows[i][1]);
    assert_refused(trial, compile("mapped, grid: 1, args: [{texture: {buffer: h}}, y]"), "not the 64-bit handle");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_autoptr(Trial) shared = trial = trial_new();
    scratch_write(shared->scratch, "k.ptx", source, -1);
    g_test_add_func("/descriptors/a-cluster-is-stated-or-the-kernels-own", a_cluster_is_stated_or_the_kernels_own);
    g_test_add_func("/descriptors/a-map-has-packed-strides-and-its-buffers-type",
                    a_map_has_packed_strides_and_its_buffers_type);
    g_test_add_func("/descriptors/a-bad-map-is-told-the-drivers-rule", a_bad_map_is_told_the_drivers_rule);
    g_test_add_func("/descriptors/maps-in-a-struct-are-aligned-as-the-toolkit-did",
                    maps_in_a_struct_are_aligned_as_the_toolkit_did);
    g_test_add_func("/descriptors/a-map-taken-by-pointer-is-stored-in-a-buffer",
                    a_map_taken_by_pointer_is_stored_in_a_buffer);
    g_test_add_func("/descriptors/a-textures-keys-give-its-geometry", a_textures_keys_give_its_geometry);
    g_test_add_func("/descriptors/a-bad-texture-is-refused", a_bad_texture_is_refused);
    g_test_add_func("/descriptors/a-handle-is-no-pointer", a_handle_in_brackets_is_not_taken_for_a_pointer);
    g_test_add_func("/descriptors/an-older-gpu-skips-what-it-lacks", an_older_gpu_skips_what_it_lacks);
    g_test_add_func("/descriptors/a-dependent-never-overlaps-the-setup", a_dependent_launch_never_overlaps_the_setup);
    return g_test_run();
}
