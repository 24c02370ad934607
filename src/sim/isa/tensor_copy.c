/* Which bytes a tensor copy moves. Every mode walks through the tensor's rows and lays them one after another in shared
 * memory; the swizzle then permutes the addresses. A row is the box's extent along dimension 0.
 *
 * The manual says little of interleaved maps. On a GPU their dimensions are W, H, D, C and N, where C counts slices of
 * 16 or 32 bytes. A row is then one slice, so the walk includes dimension 0, and it leaves out C whatever the box or
 * the channels per pixel say. */
#include "sim/isa/tensor_copy.h"

#include <assert.h>

#include "sim/isa/mnemonic.h"
#include "sim/isa/tensor_descriptor.h"

enum { LINE = 128, CHUNK = 16, GATHERED_ROWS = 4, BATCH_SIZE = 128, MOST_SHARED_BYTES = 256 * 1024 };

static const struct {
    const char *name;
    bool loads, stores, is_im2col;
} accesses[] = {
    [SB_TENSOR_TILE] = {"tile", .loads = true, .stores = true},
    [SB_TENSOR_GATHER4] = {"tile::gather4", .loads = true},
    [SB_TENSOR_SCATTER4] = {"tile::scatter4", .stores = true},
    [SB_TENSOR_IM2COL] = {"im2col", .loads = true, .is_im2col = true},
    [SB_TENSOR_IM2COL_NO_OFFSETS] = {"im2col_no_offs", .stores = true, .is_im2col = true},
};

/* PTX ISA, "Swizzling Modes": what is XORed into an address, by the number of its 128-byte line modulo 8.
 * The manual flips 8 bytes in "every alternate" line, which is taken to mean the odd ones. */
static const uint8_t swizzles[][8] = {
    [SB_SWIZZLE_NONE] = {0},
    [SB_SWIZZLE_32] = {0, 16, 0, 16, 0, 16, 0, 16},
    [SB_SWIZZLE_64] = {0, 16, 32, 48, 0, 16, 32, 48},
    [SB_SWIZZLE_128] = {0, 16, 32, 48, 64, 80, 96, 112},
    [SB_SWIZZLE_128_ATOM_32] = {0, 32, 64, 96, 0, 32, 64, 96},
    [SB_SWIZZLE_128_ATOM_32_FLIP_8] = {0, 40, 64, 104, 0, 40, 64, 104},
    [SB_SWIZZLE_128_ATOM_64] = {0, 64, 0, 64, 0, 64, 0, 64},
};
static_assert(G_N_ELEMENTS(swizzles) == SB_SWIZZLE_COUNT, "one row per swizzle");

static bool takes_four_rows(SbTensorMode mode)
{
    return mode.access == SB_TENSOR_GATHER4 || mode.access == SB_TENSOR_SCATTER4;
}

bool sb_tensor_mode_decode(const char *mnemonic, SbTensorMode *mode)
{
    static const char *const ranks[SB_MOST_TENSOR_RANK] = {"1d", "2d", "3d", "4d", "5d"};
    SbMnemonic parsed;
    if (strstr(mnemonic, ".im2col::") || !sb_mnemonic_parse(mnemonic, "shared|global|L2", &parsed))
        return false;
    *mode = (SbTensorMode){.access = SB_TENSOR_TILE};
    for (unsigned i = 0; i < G_N_ELEMENTS(ranks); i++)
        if (sb_mnemonic_has(&parsed, ranks[i]))
            mode->rank = i + 1;
    for (SbTensorAccess i = 0; i < G_N_ELEMENTS(accesses); i++)
        if (sb_mnemonic_has(&parsed, accesses[i].name))
            mode->access = i;
    if (takes_four_rows(*mode)) {
        mode->coordinate_count = 1 + GATHERED_ROWS;
        return mode->rank == 2;
    }
    if (mode->rank < (accesses[mode->access].is_im2col ? 3 : 1))
        return false;
    mode->coordinate_count = mode->rank;
    mode->offset_count = mode->access == SB_TENSOR_IM2COL ? mode->rank - 2 : 0;
    return true;
}

typedef struct {
    const SbTensorMap *map;
    bool is_load;
    GArray *runs;
    SbTensorRun *batch; /* gathers runs, since appending them one by one would take most of the time */
    unsigned batched;

    /* The dimensions that the walk steps through, fastest first. For im2col, the last one is N. */
    unsigned walked[SB_MOST_TENSOR_RANK], walked_count;
    uint32_t shared, pitch; /* where the next row goes, before the swizzle, and how far the one after is from it */

    /* All rows are alike: `size` bytes from `start`, of which those from `begin` to `end` are in bounds. */
    int64_t start;
    uint32_t size, begin, end;
    uint32_t packed; /* if not 0, each 16 bytes of shared memory hold only this many */
} Plan;

static void append(Plan *plan, SbTensorRun run)
{
    if (plan->batched > 0 && !plan->packed) {
        SbTensorRun *last = &plan->batch[plan->batched - 1];
        if (last->shared + last->size == run.shared && last->in_bounds == run.in_bounds &&
            (!run.in_bounds || last->global + last->size == run.global)) {
            last->size += run.size;
            return;
        }
    }
    if (plan->batched == BATCH_SIZE) {
        g_array_append_vals(plan->runs, plan->batch, BATCH_SIZE);
        plan->batched = 0;
    }
    plan->batch[plan->batched++] = run;
}

/* Adds the bytes from `begin` to `end` of the row whose first byte is at `global`. */
static void add_bytes(Plan *plan, uint64_t global, uint32_t begin, uint32_t end, bool in_bounds)
{
    if (!in_bounds && !plan->is_load)
        return;
    const uint8_t *swizzle = swizzles[plan->map->swizzle];
    while (begin < end) {
        uint32_t shared = plan->shared + (plan->packed ? begin / plan->packed * CHUNK : begin);
        uint32_t flip = swizzle[shared / LINE % 8];
        uint32_t intact = flip ? flip & -flip : LINE; /* aligned blocks of this size stay together */
        uint32_t size = plan->packed ? plan->packed : MIN(end - begin, intact - (shared & (intact - 1)));
        append(plan, (SbTensorRun){in_bounds ? global + begin : 0, shared ^ flip, size, in_bounds});
        begin += size;
    }
}

static void add_row(Plan *plan, const int64_t *position)
{
    const SbTensorMap *map = plan->map;
    uint64_t global = plan->start;
    bool in_bounds = true;
    for (unsigned i = map->interleave ? 0 : 1; i < map->rank; i++) {
        in_bounds &= (uint64_t)position[i] < map->shape[i];
        global += (uint64_t)position[i] * (i ? map->strides[i - 1] : plan->size);
    }
    add_bytes(plan, global, 0, plan->begin, false);
    add_bytes(plan, global, plan->begin, plan->end, in_bounds);
    add_bytes(plan, global, plan->end, plan->size, false);
    plan->shared += plan->pitch;
}

/* PTX ISA, "Tiled Mode". */
static void add_tile(Plan *plan, const int32_t *coordinates, uint32_t rows)
{
    const SbTensorMap *map = plan->map;
    int64_t position[SB_MOST_TENSOR_RANK] = {0};
    for (unsigned i = 0; i < map->rank; i++)
        position[i] = coordinates[i];
    for (uint32_t row = 0; row < rows; row++) {
        add_row(plan, position);
        for (unsigned step = 0; step < plan->walked_count; step++) {
            unsigned i = plan->walked[step];
            position[i] += map->element_strides[i];
            if (position[i] - coordinates[i] < map->box[i])
                break;
            position[i] = coordinates[i];
        }
    }
}

/* Where the bounding box of an im2col map ends along W, H or D, for `axis` 0, 1 or 2. */
static int64_t box_end(const Plan *plan, unsigned axis)
{
    return (int64_t)plan->map->shape[plan->walked[axis]] + plan->map->upper_corner[axis];
}

/* PTX ISA, "im2col mode": the filter's base walks the bounding box, image after image. */
static void add_pixels(Plan *plan, SbTensorMode mode, const int32_t *coordinates, const uint32_t *offsets)
{
    const SbTensorMap *map = plan->map;
    int64_t position[SB_MOST_TENSOR_RANK] = {0}, shifts[SB_MOST_TENSOR_RANK] = {0};
    for (unsigned i = 0; i < map->rank; i++)
        position[i] = coordinates[i];
    for (unsigned axis = 0; axis < mode.offset_count; axis++) {
        shifts[axis] = (uint16_t)offsets[axis];
        position[plan->walked[axis]] += shifts[axis];
    }
    for (uint32_t pixel = 0; pixel < map->pixels; pixel++) {
        add_row(plan, position);
        for (unsigned axis = 0; axis < plan->walked_count; axis++) {
            unsigned i = plan->walked[axis];
            position[i] += map->element_strides[i];
            if (axis == plan->walked_count - 1 || position[i] < box_end(plan, axis) + shifts[axis])
                break;
            position[i] = map->lower_corner[axis] + shifts[axis];
        }
    }
}

static void shape_rows(Plan *plan, int32_t inner_coordinate)
{
    const SbTensorMap *map = plan->map;
    for (unsigned i = 0; i < map->rank; i++)
        if (i != (map->interleave ? map->rank - 2 : 0))
            plan->walked[plan->walked_count++] = i;
    if (map->interleave) {
        plan->size = plan->end = plan->pitch = map->interleave == SB_INTERLEAVE_16 ? CHUNK : 2 * CHUNK;
        return;
    }
    int64_t bits = sb_tensor_type_bits(map->type);
    plan->packed = sb_tensor_type_is_padded(map->type) ? 16 * bits / 8 : 0;
    plan->start = inner_coordinate * bits / 8;
    plan->size = (map->is_im2col ? map->channels : map->box[0]) * bits / 8;
    /* The manual is silent on rows narrower than their swizzle. A GPU gives each the swizzle's whole width, and leaves
     * the rest of it untouched. */
    plan->pitch = map->swizzle ? sb_swizzle_width(map->swizzle) : plan->packed ? LINE : plan->size;

    /* A GPU stores whole 16-byte chunks, so it writes past the end of a row that ends within one. */
    int64_t length = (int64_t)map->shape[0] * bits / 8;
    if (!plan->is_load)
        length = (length + CHUNK - 1) / CHUNK * CHUNK;
    plan->begin = CLAMP(-plan->start, 0, plan->size);
    plan->end = CLAMP(length - plan->start, plan->begin, plan->size);
}

static uint64_t count_rows(const Plan *plan, SbTensorMode mode)
{
    const SbTensorMap *map = plan->map;
    if (mode.access != SB_TENSOR_TILE)
        return map->is_im2col ? map->pixels : GATHERED_ROWS;
    uint64_t rows = 1;
    for (unsigned step = 0; step < plan->walked_count; step++) {
        unsigned i = plan->walked[step];
        rows *= (map->box[i] + map->element_strides[i] - 1) / map->element_strides[i];
    }
    return rows;
}

static const char *check_mode(const SbTensorMap *map, SbTensorMode mode, bool is_load)
{
    if (mode.rank != map->rank)
        return "the instruction and its tensor map must have the same number of dimensions";
    if (accesses[mode.access].is_im2col != map->is_im2col)
        return "an im2col copy needs an im2col tensor map, and a tiled copy a tiled one";
    if (!(is_load ? accesses[mode.access].loads : accesses[mode.access].stores))
        return "the load mode does not exist for this direction";
    if (takes_four_rows(mode) && map->box[1] != 1)
        return "the box of a tensor map for gather4 or scatter4 must be one row high";
    if (!is_load && map->type == SB_TENSOR_U4_PADDED)
        return "padded 4-bit elements can be loaded, but not stored";
    return NULL;
}

/* PTX ISA, "Restriction on Tensor Copy instructions". A GPU that has the type faults on each of these. */
static const char *check_operands(const Plan *plan, SbTensorMode mode, const int32_t *coordinates)
{
    const SbTensorMap *map = plan->map;
    if (plan->shared % LINE)
        return "the shared address of a tensor copy must be a multiple of 128";
    if (plan->packed && coordinates[0] % 128)
        return "the inner coordinate of a copy of padded 4-bit or 6-bit elements must be a multiple of 128";
    if (!map->interleave && (int64_t)coordinates[0] * sb_tensor_type_bits(map->type) % (8 * CHUNK))
        return "the inner coordinate of a tensor copy must be a multiple of 16 bytes";
    for (unsigned i = 0; i < mode.coordinate_count; i++)
        if (!plan->is_load && coordinates[i] < 0)
            return "the coordinates of a tensor store must not be negative";
    for (unsigned axis = 0; map->is_im2col && axis + 2 < map->rank; axis++) {
        int32_t coordinate = coordinates[plan->walked[axis]];
        if (!plan->is_load && (map->lower_corner[axis] < 0 || map->upper_corner[axis] > 0))
            return "the bounding box of an im2col store must lie within the tensor";
        if (coordinate < map->lower_corner[axis] || coordinate >= box_end(plan, axis))
            return "the coordinates of an im2col copy must lie within its bounding box";
    }
    return NULL;
}

/* PTX ISA, "im2col mode": the offsets share 16 bits. A GPU does not fault on one that is too large, but loads other
 * pixels than those asked for. */
static const char *check_offsets(SbTensorMode mode, const uint32_t *offsets)
{
    for (unsigned axis = 0; axis < mode.offset_count; axis++)
        if ((uint16_t)offsets[axis] >> 16 / mode.offset_count)
            return "im2col offsets must be less than 256 in 4 dimensions, and less than 32 in 5";
    return NULL;
}

const char *sb_tensor_copy_plan(const SbTensorMap *map, SbTensorMode mode, bool is_load, const int32_t *coordinates,
                                const uint32_t *offsets, uint32_t shared_address, GArray *runs,
                                uint32_t *transaction_bytes)
{
    SbTensorRun batch[BATCH_SIZE];
    Plan plan = {.map = map, .is_load = is_load, .runs = runs, .batch = batch, .shared = shared_address};
    shape_rows(&plan, coordinates[0]);
    const char *broken = check_mode(map, mode, is_load);
    if (!broken)
        broken = check_operands(&plan, mode, coordinates);
    if (!broken)
        broken = check_offsets(mode, offsets);
    if (broken)
        return broken;
    uint64_t rows = count_rows(&plan, mode);
    if (rows * plan.pitch > MOST_SHARED_BYTES)
        return "the box of the tensor map is larger than shared memory";

    /* Bytes out of bounds count, and padding does not. */
    *transaction_bytes = rows * plan.size;
    if (takes_four_rows(mode))
        for (unsigned i = 1; i <= GATHERED_ROWS; i++)
            add_row(&plan, (int64_t[SB_MOST_TENSOR_RANK]){0, coordinates[i]});
    else if (map->is_im2col)
        add_pixels(&plan, mode, coordinates, offsets);
    else
        add_tile(&plan, coordinates, rows);
    g_array_append_vals(runs, batch, plan.batched);
    return NULL;
}
