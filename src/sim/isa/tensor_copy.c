/* Which bytes a tensor copy moves. Every mode walks rows along dimension 0, and lays them one after another in shared
 * memory; the swizzle then permutes the addresses. */
#include "sim/isa/tensor_copy.h"

#include <assert.h>

#include "sim/isa/mnemonic.h"

enum { LINE = 128, CHUNK = 16, GATHERED_ROWS = 4, MOST_SHARED_BYTES = 256 * 1024 };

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

/* PTX ISA, "Swizzling Modes": what is XORed into an address, by the number of its 128-byte line modulo 8. */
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
    if (mode->access == SB_TENSOR_GATHER4 || mode->access == SB_TENSOR_SCATTER4) {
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
    unsigned first_run;
    uint32_t shared; /* of the next row, before the swizzle */
    /* All rows are alike: `size` bytes from `start`, of which those from `begin` to `end` are in bounds. */
    int64_t start;
    uint32_t size, begin, end;
    uint32_t packed; /* if not 0, each 16 bytes of shared memory hold this many */
} Plan;

static void append(Plan *plan, SbTensorRun run)
{
    if (plan->runs->len > plan->first_run && !plan->packed) {
        SbTensorRun *last = &g_array_index(plan->runs, SbTensorRun, plan->runs->len - 1);
        if (last->shared + last->size == run.shared && last->in_bounds == run.in_bounds &&
            (!run.in_bounds || last->global + last->size == run.global)) {
            last->size += run.size;
            return;
        }
    }
    g_array_append_val(plan->runs, run);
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
        uint32_t intact = flip ? flip & -flip : LINE;
        uint32_t size = plan->packed ? plan->packed : MIN(end - begin, intact - (shared & (intact - 1)));
        append(plan, (SbTensorRun){in_bounds ? global + begin : 0, shared ^ flip, size, in_bounds});
        begin += size;
    }
}

/* `position` has the coordinates of dimensions 1 and up, at their own indices. */
static void add_row(Plan *plan, const int64_t *position)
{
    const SbTensorMap *map = plan->map;
    uint64_t global = plan->start;
    bool in_bounds = true;
    for (unsigned i = 1; i < map->rank; i++) {
        in_bounds &= (uint64_t)position[i] < map->shape[i];
        global += (uint64_t)position[i] * map->strides[i - 1];
    }
    add_bytes(plan, global, 0, plan->begin, false);
    add_bytes(plan, global, plan->begin, plan->end, in_bounds);
    add_bytes(plan, global, plan->end, plan->size, false);
    plan->shared += plan->packed ? plan->size / plan->packed * CHUNK : plan->size;
}

static uint32_t steps(const SbTensorMap *map, unsigned dimension)
{
    return (map->box[dimension] + map->element_strides[dimension] - 1) / map->element_strides[dimension];
}

static uint64_t count_rows(const SbTensorMap *map, SbTensorMode mode)
{
    if (mode.access != SB_TENSOR_TILE)
        return map->is_im2col ? map->pixels : GATHERED_ROWS;
    uint64_t rows = 1;
    for (unsigned i = 1; i < map->rank; i++)
        rows *= steps(map, i);
    return rows;
}

/* PTX ISA, "Tiled Mode". */
static void add_tile(Plan *plan, const int32_t *coordinates, uint64_t rows)
{
    const SbTensorMap *map = plan->map;
    int64_t position[SB_MOST_TENSOR_RANK] = {0};
    for (unsigned i = 1; i < map->rank; i++)
        position[i] = coordinates[i];
    for (uint64_t row = 0; row < rows; row++) {
        add_row(plan, position);
        for (unsigned i = 1; i < map->rank; i++) {
            position[i] += map->element_strides[i];
            if (position[i] - coordinates[i] < map->box[i])
                break;
            position[i] = coordinates[i];
        }
    }
}

/* PTX ISA, "im2col mode": the filter's base walks the bounding box, image after image. */
static void add_pixels(Plan *plan, SbTensorMode mode, const int32_t *coordinates, const uint32_t *offsets)
{
    const SbTensorMap *map = plan->map;
    int64_t base[SB_MOST_TENSOR_RANK] = {0}, position[SB_MOST_TENSOR_RANK] = {0};
    for (unsigned i = 1; i < map->rank; i++)
        base[i] = coordinates[i];
    for (uint32_t pixel = 0; pixel < map->pixels; pixel++) {
        for (unsigned i = 1; i < map->rank; i++)
            position[i] = base[i] + (i <= mode.offset_count ? (uint16_t)offsets[i - 1] : 0);
        add_row(plan, position);
        for (unsigned i = 1; i < map->rank; i++) {
            base[i] += map->element_strides[i];
            if (i == map->rank - 1 || base[i] < (int64_t)map->shape[i] + map->upper_corner[i - 1])
                break;
            base[i] = map->lower_corner[i - 1];
        }
    }
}

static const char *check_copy(const SbTensorMap *map, SbTensorMode mode, bool is_load, const int32_t *coordinates,
                              uint32_t shared_address)
{
    if (mode.rank != map->rank)
        return "the instruction and its tensor map must have the same number of dimensions";
    if (accesses[mode.access].is_im2col != map->is_im2col)
        return "an im2col copy needs an im2col tensor map, and a tiled copy a tiled one";
    if (!(is_load ? accesses[mode.access].loads : accesses[mode.access].stores))
        return "the load mode does not exist for this direction";
    if (map->interleave)
        return "interleaved tensor maps are unsupported";
    if (shared_address % LINE)
        return "the shared address of a tensor copy must be a multiple of 128";
    if ((int64_t)coordinates[0] * sb_tensor_type_bits(map->type) % (8 * CHUNK))
        return "the inner coordinate of a tensor copy must be a multiple of 16 bytes";
    for (unsigned i = 0; i < mode.coordinate_count; i++)
        if (!is_load && coordinates[i] < 0)
            return "the coordinates of a tensor store must not be negative";
    return NULL;
}

const char *sb_tensor_copy_plan(const SbTensorMap *map, SbTensorMode mode, bool is_load, const int32_t *coordinates,
                                const uint32_t *offsets, uint32_t shared_address, GArray *runs,
                                uint32_t *transaction_bytes)
{
    const char *broken = check_copy(map, mode, is_load, coordinates, shared_address);
    if (broken)
        return broken;
    int64_t bits = sb_tensor_type_bits(map->type);
    Plan plan = {
        .map = map,
        .is_load = is_load,
        .runs = runs,
        .first_run = runs->len,
        .shared = shared_address,
        .start = coordinates[0] * bits / 8,
        .size = (map->is_im2col ? map->channels : map->box[0]) * bits / 8,
        .packed = map->type >= SB_TENSOR_U4_PADDED ? 2 * bits : 0,
    };
    plan.begin = CLAMP(-plan.start, 0, plan.size);
    plan.end = CLAMP((int64_t)map->shape[0] * bits / 8 - plan.start, plan.begin, plan.size);
    uint64_t rows = count_rows(map, mode);
    if (rows * plan.size > MOST_SHARED_BYTES)
        return "the box of the tensor map is larger than shared memory";
    *transaction_bytes = rows * plan.size;
    if (mode.access == SB_TENSOR_TILE)
        add_tile(&plan, coordinates, rows);
    else if (map->is_im2col)
        add_pixels(&plan, mode, coordinates, offsets);
    else
        for (unsigned i = 1; i <= GATHERED_ROWS; i++)
            add_row(&plan, (int64_t[SB_MOST_TENSOR_RANK]){0, coordinates[i]});
    return NULL;
}
