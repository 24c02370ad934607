/* The families of cases, and how each departs from a plain copy. */
#include "tensor/cases.h"

static void special_values(Case *drawn)
{
    drawn->values = drawn->index % (SB_TENSOR_TF32_FTZ + 1);
    draw_copy(drawn, drawn->values, false);
}

/* A box that is all in bounds, so that many pairs of values meet. */
static void use_full_box(Case *drawn, SbTensorType type)
{
    drawn->values = type;
    drawn->rank = 2;
    drawn->map = (SbTensorMap){
        .type = type, .rank = 2, .shape = {64, 32}, .strides = {512}, .box = {64, 32}, .element_strides = {1, 1}};
    memset(drawn->coordinates, 0, sizeof drawn->coordinates);
}

/* The family is named for its operation, and has a case for each type. */
static void reduce_each_type(Case *drawn)
{
    drawn->reduction = drawn->family;
    use_full_box(drawn, drawn->index);
}

static void reduce_signed_bits(Case *drawn)
{
    drawn->reduction = drawn->index % 2 ? "or" : "xor";
    use_full_box(drawn, drawn->index < 2 ? SB_TENSOR_I32 : SB_TENSOR_I64);
}

static void dense_values(Case *drawn)
{
    use_full_box(drawn, drawn->index);
}

static void bulk_reduction(Case *drawn)
{
    static const struct {
        const char *reduction, *name;
        SbTensorType type;
    } forms[] = {
        {"add", "u32", SB_TENSOR_U32},         {"add", "s32", SB_TENSOR_I32}, {"add", "u64", SB_TENSOR_U64},
        {"add", "f32", SB_TENSOR_F32},         {"add", "f64", SB_TENSOR_F64}, {"add", "noftz.f16", SB_TENSOR_F16},
        {"add", "noftz.bf16", SB_TENSOR_BF16}, {"min", "u32", SB_TENSOR_U32}, {"min", "s32", SB_TENSOR_I32},
        {"min", "u64", SB_TENSOR_U64},         {"min", "s64", SB_TENSOR_I64}, {"min", "f16", SB_TENSOR_F16},
        {"min", "bf16", SB_TENSOR_BF16},       {"max", "u32", SB_TENSOR_U32}, {"max", "s32", SB_TENSOR_I32},
        {"max", "u64", SB_TENSOR_U64},         {"max", "s64", SB_TENSOR_I64}, {"max", "f16", SB_TENSOR_F16},
        {"max", "bf16", SB_TENSOR_BF16},       {"inc", "u32", SB_TENSOR_U32}, {"dec", "u32", SB_TENSOR_U32},
        {"and", "b32", SB_TENSOR_U32},         {"and", "b64", SB_TENSOR_U64}, {"or", "b32", SB_TENSOR_U32},
        {"or", "b64", SB_TENSOR_U64},          {"xor", "b32", SB_TENSOR_U32}, {"xor", "b64", SB_TENSOR_U64},
    };
    unsigned form = drawn->index % G_N_ELEMENTS(forms);
    drawn->reduction = forms[form].reduction;
    drawn->bulk_type = forms[form].name;
    drawn->values = forms[form].type;
    drawn->bulk_size = 16 * draw(drawn, 256, 512);
    drawn->shared += 16 * draw(drawn, 0, 7);
}

static void inner_stride(Case *drawn)
{
    drawn->map.element_strides[0] = draw(drawn, 2, 8);
}

/* The same bytes, as the far end of a huge tensor whose start is not mapped. With a negative coordinate, the GPU faults
 * on such a tensor. */
static void far_inside(Case *drawn)
{
    SbTensorMap *map = &drawn->map;
    unsigned far = draw(drawn, 0, map->rank - 1);
    int64_t step = far ? (int64_t)map->strides[far - 1] : sb_tensor_type_bits(map->type) / 8;
    int64_t most = MIN(INT32_MAX - 4096, ((int64_t)1 << 44) / MAX(step, 1));
    int64_t shift = (chance(drawn, 50) ? draw(drawn, 1 << 16, most) : most) & ~15;
    for (unsigned i = 0; i < map->rank; i++)
        drawn->coordinates[i] = MAX(drawn->coordinates[i], 0);
    drawn->coordinates[far] += shift;
    map->shape[far] += shift;
    drawn->address -= shift * step;
}

static void far_outside(Case *drawn)
{
    unsigned i = draw(drawn, 0, drawn->rank - 1);
    int32_t margin = draw(drawn, 0, 3) * (i ? 1 : 16);
    drawn->coordinates[i] = chance(drawn, 50) ? INT32_MIN + margin : INT32_MAX - (i ? 0 : 15) - margin;
}

static void draw_rank(Case *drawn, unsigned least, unsigned most)
{
    while (drawn->rank < least || drawn->rank > most)
        draw_copy(drawn, drawn->map.type, drawn->map.interleave);
}

/* A dimension of about 2^31 elements that all lie in one place. The first case has one more than that. */
static void longest_dimension(Case *drawn)
{
    draw_rank(drawn, 2, 5);
    unsigned i = draw(drawn, 1, drawn->rank - 1);
    drawn->map.shape[i] = drawn->index ? (1U << 31) - draw(drawn, 0, 1) : (1U << 31) + 1;
    drawn->map.strides[i - 1] = 0;
    drawn->coordinates[i] = (drawn->index % 2 ? INT32_MAX : 0) - draw(drawn, 0, 2);
}

static void add_edit(Case *drawn, const char *field, int ordinal, uint64_t value)
{
    g_assert_cmpuint(drawn->edit_count, <, MOST_EDITS);
    drawn->edits[drawn->edit_count++] = (Edit){field, ordinal, value};
}

static void replace_tensor(Case *drawn)
{
    add_edit(drawn, "global_address", -1, drawn->address);
    for (int i = 0; i < (int)drawn->rank; i++) {
        add_edit(drawn, "global_dim", i, drawn->map.shape[i]);
        if (i > 0)
            add_edit(drawn, "global_stride", i - 1, drawn->map.strides[i - 1]);
    }
}

/* As a grouped GEMM in CUTLASS does. */
static void move_to_another_tensor(Case *drawn)
{
    replace_tensor(drawn);
    drawn->address = 0;
    for (unsigned i = 0; i < drawn->rank; i++) {
        drawn->map.shape[i] = draw(drawn, 8, 100);
        if (i > 0)
            drawn->map.strides[i - 1] = 32 * draw(drawn, 0, 1000);
    }
}

/* Starts from zeros, as Triton does, or from an unrelated map. */
static void replace_every_field(Case *drawn)
{
    static const uint8_t elemtypes[] = {0, 1, 2, 3, 4, 5, 6, 7, 9, 10, 8, 11, 12};
    const SbTensorMap *map = &drawn->map;
    bool starts_zeroed = chance(drawn, 50);
    replace_tensor(drawn);
    add_edit(drawn, "rank", -1, map->rank - 1);
    for (int i = 0; i < (int)map->rank; i++) {
        add_edit(drawn, "box_dim", i, map->box[i]);
        if (!starts_zeroed || map->element_strides[i] > 1 || chance(drawn, 80))
            add_edit(drawn, "element_stride", i, map->element_strides[i]);
    }
    add_edit(drawn, "elemtype", -1, elemtypes[map->type]);
    add_edit(drawn, "interleave_layout", -1, map->interleave);
    add_edit(drawn, "swizzle_mode", -1, map->swizzle);
    add_edit(drawn, "fill_mode", -1, map->fills_nan);

    Case other = *drawn;
    draw_copy(&other, draw(drawn, 0, SB_TENSOR_F32_FTZ), false);
    drawn->map = starts_zeroed ? (SbTensorMap){0} : other.map;
    drawn->address = other.address;
}

static void replace_type(Case *drawn)
{
    dense_values(drawn);
    replace_every_field(drawn);
}

/* Unlike the driver, tensormap.replace gives an interleaved box any width. */
static void replace_interleaved(Case *drawn)
{
    drawn->map.box[0] = draw(drawn, 1, drawn->map.box[0]);
    replace_every_field(drawn);
}

static void replace_tf32(Case *drawn)
{
    static const uint8_t elemtypes[] = {7, 8, 2}; /* f32, f32.ftz, u32 */
    use_full_box(drawn, SB_TENSOR_TF32);
    add_edit(drawn, "elemtype", -1, elemtypes[drawn->index]);
}

/* Values that the driver would refuse. */
static void replace_out_of_range(Case *drawn)
{
    static const Edit edits[] = {
        {"box_dim", 1, 0},         {"box_dim", 1, 258},       {"box_dim", 3, 0},
        {"element_stride", 1, 0},  {"element_stride", 1, 10}, {"global_dim", 4, 0},
        {"global_stride", 0, 520}, {"global_stride", 3, 7},   {"global_stride", 0, 512 + (1ULL << 40)},
        {"global_dim", 1, 0},      {"box_dim", 0, 12},        {"global_address", -1, 72},
        {"swizzle_mode", -1, 1},   {"fill_mode", -1, 1},      {"interleave_layout", -1, 1},
    };
    use_full_box(drawn, SB_TENSOR_U16);
    drawn->map.box[0] = 32;
    drawn->map.box[1] = 8;
    drawn->coordinates[1] = -1;
    drawn->edits[drawn->edit_count++] = edits[drawn->index];
}

static void misalign_slices(Case *drawn)
{
    while (drawn->map.interleave != SB_INTERLEAVE_32)
        draw_copy(drawn, drawn->map.type, true);
    memset(drawn->coordinates, 0, sizeof drawn->coordinates);
    if (drawn->index % 2)
        add_edit(drawn, "global_stride", 0, drawn->map.strides[0] + 16);
    else
        add_edit(drawn, "global_address", -1, drawn->address + 16);
}

static void misalign_shared(Case *drawn)
{
    drawn->shared += 64 >> drawn->index;
    if (drawn->index < 2)
        drawn->map.swizzle = SB_SWIZZLE_NONE;
}

static void misalign_inner(Case *drawn)
{
    draw_copy(drawn, SB_TENSOR_U16, false);
    drawn->coordinates[0] = 4 >> drawn->index;
}

static void negative_coordinate(Case *drawn)
{
    draw_rank(drawn, 3, 5);
    unsigned i = drawn->index == 2 ? drawn->rank - 1 : drawn->index;
    drawn->coordinates[i] = i ? -1 : -16;
}

static void wrong_rank(Case *drawn)
{
    draw_rank(drawn, 2, 4);
    drawn->rank += drawn->index % 2 ? 1 : -1;
}

static void wrong_mode(Case *drawn)
{
    draw_rank(drawn, 3, 5);
    drawn->is_im2col = !drawn->is_im2col;
}

static void start_before_box(Case *drawn)
{
    unsigned i = draw(drawn, 0, drawn->rank - 3);
    drawn->coordinates[i + !drawn->map.interleave] = drawn->map.lower_corner[i] - 1;
}

static void start_after_box(Case *drawn)
{
    unsigned i = draw(drawn, 0, drawn->rank - 3), dimension = i + !drawn->map.interleave;
    drawn->coordinates[dimension] = drawn->map.shape[dimension] + drawn->map.upper_corner[i] + drawn->index % 2;
}

static void extend_lower_corner(Case *drawn)
{
    drawn->map.lower_corner[draw(drawn, 0, drawn->rank - 3)] = -1;
}

static void extend_upper_corner(Case *drawn)
{
    drawn->map.upper_corner[draw(drawn, 0, drawn->rank - 3)] = 1;
}

static void more_channels(Case *drawn)
{
    drawn->map.channels *= draw(drawn, 2, 4);
}

/* The driver's manual allows 32-byte slices only one swizzle, but the driver takes them all. */
static void any_swizzle(Case *drawn)
{
    drawn->map.swizzle = drawn->index % 4;
}

#define IM2COL .is_im2col = true
#define INTERLEAVED .is_interleaved = true

const Family families[] = {
    {"load", 1000, .operation = LOAD},
    {"store", 500, .operation = STORE},
    {"reduce", 300, .operation = REDUCE},
    {"im2col-load", 500, LOAD, IM2COL},
    {"im2col-store", 200, STORE, IM2COL},
    {"im2col-reduce", 60, REDUCE, IM2COL},
    {"interleaved-load", 300, LOAD, INTERLEAVED},
    {"interleaved-store", 150, STORE, INTERLEAVED},
    {"interleaved-reduce", 40, REDUCE, INTERLEAVED},
    {"interleaved-swizzle", 60, LOAD, INTERLEAVED, .vary = any_swizzle},
    {"interleaved-im2col-load", 200, LOAD, IM2COL, INTERLEAVED},
    {"interleaved-im2col-store", 60, STORE, IM2COL, INTERLEAVED},
    {"interleaved-im2col-channels", 20, LOAD, IM2COL, INTERLEAVED, .vary = more_channels},
    {"values-load", 26, LOAD, .vary = special_values},
    {"dense-load", 13, LOAD, .vary = replace_type},
    {"dense-store", 13, STORE, .vary = dense_values},
    {"bulk-reduce", 54, BULK_REDUCE, .vary = bulk_reduction},
    {"inner-stride", 60, LOAD, .vary = inner_stride},
    {"inner-stride-store", 30, STORE, .vary = inner_stride},
    {"inner-stride-im2col", 30, LOAD, IM2COL, .vary = inner_stride},
    {"far-inside", 60, LOAD, .vary = far_inside},
    {"far-outside", 30, LOAD, .vary = far_outside},
    {"moved", 80, LOAD, .vary = move_to_another_tensor},
    {"moved-im2col", 20, LOAD, IM2COL, .vary = move_to_another_tensor},
    {"replaced-load", 200, LOAD, .vary = replace_every_field},
    {"replaced-store", 60, STORE, .vary = replace_every_field},
    {"replaced-reduce", 60, REDUCE, .vary = replace_every_field},
    {"replaced-interleaved", 60, LOAD, INTERLEAVED, .vary = replace_interleaved},

    /* In the rest, some cases fault. Each fault costs the recorder a new process, so they are few. */
    {"longest", 20, LOAD, .vary = longest_dimension},
    {"replaced-tf32", 3, LOAD, .vary = replace_tf32},
    {"replaced-out-of-range", 15, LOAD, .vary = replace_out_of_range},
    {"signed-bits", 4, REDUCE, .vary = reduce_signed_bits},
    {"misaligned-slices", 2, LOAD, INTERLEAVED, .vary = misalign_slices},
    {"misaligned-shared-interleaved", 1, LOAD, INTERLEAVED, .vary = misalign_shared},
    {"negative-store-interleaved", 1, STORE, INTERLEAVED, .vary = negative_coordinate},
    {"before-box-interleaved", 1, LOAD, IM2COL, INTERLEAVED, .vary = start_before_box},
    {"after-box-interleaved", 1, LOAD, IM2COL, INTERLEAVED, .vary = start_after_box},
    {"high-corner-interleaved", 1, STORE, IM2COL, INTERLEAVED, .vary = extend_upper_corner},
    {"add", 13, REDUCE, .vary = reduce_each_type},
    {"min", 13, REDUCE, .vary = reduce_each_type},
    {"and", 11, REDUCE, .vary = reduce_each_type},
    {"inc", 6, REDUCE, .vary = reduce_each_type},
    {"misaligned-shared", 3, LOAD, .vary = misalign_shared},
    {"misaligned-shared-store", 2, STORE, .vary = misalign_shared},
    {"misaligned-inner", 2, LOAD, .vary = misalign_inner},
    {"misaligned-inner-store", 2, STORE, .vary = misalign_inner},
    {"misaligned-inner-im2col", 1, LOAD, IM2COL, .vary = misalign_inner},
    {"negative-store", 3, STORE, .vary = negative_coordinate},
    {"negative-store-im2col", 3, STORE, IM2COL, .vary = negative_coordinate},
    {"wrong-rank", 4, LOAD, .vary = wrong_rank},
    {"wrong-mode", 2, LOAD, .vary = wrong_mode},
    {"wrong-mode-im2col", 2, LOAD, IM2COL, .vary = wrong_mode},
    {"before-box", 3, LOAD, IM2COL, .vary = start_before_box},
    {"after-box", 2, LOAD, IM2COL, .vary = start_after_box},
    {"low-corner", 1, STORE, IM2COL, .vary = extend_lower_corner},
    {"high-corner", 1, STORE, IM2COL, .vary = extend_upper_corner},
    {0},
};
