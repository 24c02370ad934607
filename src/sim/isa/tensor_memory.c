#include "sim/isa/tensor_memory.h"

#include "sim/isa/mnemonic.h"

typedef enum { SHAPE_32X32B, SHAPE_16X32BX2, SHAPE_16X64B, SHAPE_16X128B, SHAPE_16X256B } Shape;

static const struct {
    const char *name;
    uint8_t lanes, registers; /* for .x1 */
} shapes[] = {
    [SHAPE_32X32B] = {"32x32b", 32, 1},   [SHAPE_16X32BX2] = {"16x32bx2", 16, 1}, [SHAPE_16X64B] = {"16x64b", 16, 1},
    [SHAPE_16X128B] = {"16x128b", 16, 2}, [SHAPE_16X256B] = {"16x256b", 16, 4},
};

#define SHAPED " sync aligned 32x32b|16x32bx2|16x64b|16x128b|16x256b x1|x2|x4|x8|x16|x32|x64|x128 b32"

bool sb_tmem_decode(const char *mnemonic, SbTmemOp *op)
{
    static const char *const repeats[] = {"x1", "x2", "x4", "x8", "x16", "x32", "x64", "x128"};
    SbMnemonic parsed;
    if (!sb_mnemonic_parse(mnemonic, "", &parsed))
        return false;
    bool stores = sb_mnemonic_matches(&parsed, "tcgen05 st [unpack::16b]" SHAPED);
    if (!stores && !sb_mnemonic_matches(&parsed, "tcgen05 ld [pack::16b]" SHAPED))
        return false;
    unsigned shape = 0, doublings = 0;
    while (shape + 1 < G_N_ELEMENTS(shapes) && !sb_mnemonic_has(&parsed, shapes[shape].name))
        shape++;
    while (doublings + 1 < G_N_ELEMENTS(repeats) && !sb_mnemonic_has(&parsed, repeats[doublings]))
        doublings++;
    unsigned registers = shapes[shape].registers << doublings;
    *op = (SbTmemOp){
        .stores = stores,
        .packed = sb_mnemonic_has(&parsed, stores ? "unpack::16b" : "pack::16b"),
        .has_split = shape == SHAPE_16X32BX2,
        .lanes = shapes[shape].lanes,
        .register_count = registers,
        .shape = shape,
    };
    return registers <= SB_TMEM_MOST_REGISTERS;
}

/* PTX ISA, "Data Movement Shape". */
static SbTmemPlace fragment_place(Shape shape, unsigned thread, unsigned index)
{
    switch (shape) {
    case SHAPE_32X32B:
        return (SbTmemPlace){thread, index};
    case SHAPE_16X32BX2:
        return (SbTmemPlace){thread % 16, index};
    case SHAPE_16X64B:
        return (SbTmemPlace){thread / 4 + thread % 2 * 8, index * 2 + thread / 2 % 2};
    case SHAPE_16X128B:
        return (SbTmemPlace){thread / 4 + index % 2 * 8, index / 2 * 4 + thread % 4};
    default:
        return (SbTmemPlace){thread / 4 + index / 2 % 2 * 8, index / 4 * 8 + thread % 4 * 2 + index % 2};
    }
}

SbTmemPlace sb_tmem_offset(const SbTmemOp *op, uint32_t split, unsigned thread, unsigned index, unsigned half)
{
    SbTmemPlace place = fragment_place(op->shape, thread, index);
    if (op->packed)
        place.column = 2 * place.column + half;
    if (op->has_split && thread >= 16) {
        place.lane += sb_tmem_place(split).lane;
        place.column += sb_tmem_place(split).column;
    }
    return place;
}

/* The first cell from `cell` on that is in the region, or that is not; `end` if there is none before it. */
static uint32_t find_cell(const SbTmemRegion *region, uint32_t cell, uint32_t end, bool inside)
{
    for (; cell < end; cell = (cell | 31) + 1) {
        uint32_t lanes = region->lanes[cell % SB_TMEM_LANES / 32], found = (inside ? lanes : ~lanes) >> cell % 32;
        if (found)
            return cell + __builtin_ctz(found);
    }
    return end;
}

bool sb_tmem_next_run(const SbTmemSet *set, SbTmemRun *run)
{
    for (uint32_t from = run->first + run->count; run->region < set->count; run->region++, from = 0) {
        const SbTmemRegion *region = &set->regions[run->region];
        uint32_t start = region->first_column * SB_TMEM_LANES, end = start + region->columns * SB_TMEM_LANES;
        run->first = find_cell(region, MAX(from, start), end, true);
        run->count = find_cell(region, run->first, end, false) - run->first;
        if (run->count)
            return true;
    }
    return false;
}
