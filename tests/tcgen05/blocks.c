#include "tcgen05/blocks.h"

Blocks *blocks_new(void)
{
    Blocks *blocks = g_new(Blocks, 1);
    memset(&blocks->values, 0x7b, sizeof blocks->values);
    memset(&blocks->masks, 0xff, sizeof blocks->masks);
    return blocks;
}

static void put_bits(uint8_t *bytes, unsigned first, unsigned bits, uint32_t value)
{
    uint64_t word = 0, mask = ((UINT64_C(1) << bits) - 1) << first % 8;
    size_t size = (first % 8 + bits + 7) / 8;
    memcpy(&word, bytes + first / 8, size);
    word = (word & ~mask) | ((uint64_t)value << first % 8 & mask);
    memcpy(bytes + first / 8, &word, size);
}

void put_shared(Blocks *blocks, unsigned block, uint32_t address, unsigned first, unsigned bits, uint32_t value,
                bool defined)
{
    g_assert_cmpuint(address, <, SHARED_SIZE);
    put_bits(&blocks->values.shared[block][address], first, bits, value);
    put_bits(&blocks->masks.shared[block][address], first, bits, !defined);
}

void put_cell(Blocks *blocks, unsigned block, SbTmemPlace place, unsigned first, unsigned bits, uint32_t value,
              bool defined)
{
    put_bits((uint8_t *)&blocks->values.cells[block][place.column + first / 32][place.lane], first % 32, bits, value);
    put_bits((uint8_t *)&blocks->masks.cells[block][place.column + first / 32][place.lane], first % 32, bits, !defined);
}

uint64_t layout_descriptor(const Layout *layout)
{
    return layout->start / 16 | layout->leading / 16 << 16 | (uint64_t)layout->stride / 16 << 32 | UINT64_C(1) << 46 |
           (uint64_t)layout->swizzle << 61;
}

/* CuTe's Swizzle<bits, base, shift>, in whose terms the manual speaks. */
static uint32_t swizzled(uint32_t address, unsigned bits, unsigned base, unsigned shift)
{
    return address ^ (address >> (base + shift) & ((1U << bits) - 1)) << base;
}

/* PTX ISA, "Canonical Layouts". */
uint32_t chunk_address(const Layout *layout, unsigned row, unsigned chunk)
{
    uint32_t start = layout->start, lbo = layout->leading, sbo = layout->stride;
    if (layout->swizzle == SWIZZLE_128_BY_32)
        return swizzled(start + chunk % 8 * 16 + chunk / 8 * lbo + row % 4 * 128 + row / 4 * sbo, 2, 5, 2);
    if (layout->swizzle == NO_SWIZZLE && layout->mn_major)
        return start + chunk * sbo + row % 8 * 16 + row / 8 * lbo;
    if (layout->swizzle == NO_SWIZZLE)
        return start + row % 8 * 16 + row / 8 * sbo + chunk * lbo;
    unsigned bits = 4 - layout->swizzle / 2, width = 1U << bits;
    return swizzled(start + chunk % width * 16 + chunk / width * lbo + row % 8 * width * 16 + row / 8 * sbo, bits, 4,
                    3);
}

void make_plan(const char *mnemonic, const SbTcgen05Operands *operands, SbTcgen05Plan *plan)
{
    SbTcgen05Op op;
    g_assert_true(sb_tcgen05_decode(mnemonic, &op));
    g_assert_cmpstr(sb_tcgen05_plan(&op, operands, plan), ==, NULL);
}

static void copy_cells(const SbTmemSet *set, uint32_t *to, const uint32_t *from)
{
    for (SbTmemRun run = {0}; sb_tmem_next_run(set, &run);)
        memcpy(to + run.first, from + run.first, run.count * sizeof *to);
}

/* What an instruction is given: the cells that it does not say it reads are all ones, so a NaN, and undefined. */
typedef struct {
    uint8_t bytes[2][SB_TCGEN05_MOST_CHUNKS * SB_MATRIX_CHUNK_SIZE];
    uint32_t cells[2][SB_TMEM_CELLS];
} Gathered;

static SbTcgen05Data gather(const SbTcgen05Plan *plan, const Memories *memories, Gathered *gathered)
{
    SbTcgen05Data data = {0};
    for (unsigned block = 0; block < plan->op.blocks; block++) {
        for (size_t i = 0; i < plan->chunk_count; i++) {
            g_assert_cmpuint(plan->chunks[i], <, SHARED_SIZE);
            memcpy(&gathered->bytes[block][16 * i], &memories->shared[block][plan->chunks[i]], 16);
        }
        memset(gathered->cells[block], 0xff, sizeof gathered->cells[block]);
        copy_cells(&plan->reads[block], gathered->cells[block], (const uint32_t *)memories->cells[block]);
        data.bytes[block] = gathered->bytes[block];
        data.cells[block] = gathered->cells[block];
    }
    return data;
}

static void write_back(const SbTcgen05Plan *plan, const Gathered *gathered, Memories *memories)
{
    static uint32_t expected[SB_TMEM_CELLS];
    for (unsigned block = 0; block < plan->op.blocks; block++) {
        uint32_t *cells = (uint32_t *)memories->cells[block];
        copy_cells(&plan->writes[block], cells, gathered->cells[block]);
        memset(expected, 0xff, sizeof expected);
        copy_cells(&plan->reads[block], expected, cells);
        copy_cells(&plan->writes[block], expected, cells);
        g_assert_cmpmem(gathered->cells[block], sizeof expected, expected, sizeof expected);
    }
}

const char *execute(const SbTcgen05Plan *plan, Blocks *blocks)
{
    static Gathered gathered_values, gathered_masks;
    SbTcgen05Data values = gather(plan, &blocks->values, &gathered_values);
    SbTcgen05Data masks = gather(plan, &blocks->masks, &gathered_masks);
    const char *problem = sb_tcgen05_compute(plan, &values);
    sb_tcgen05_flow(plan, &values, &masks);
    write_back(plan, &gathered_values, &blocks->values);
    write_back(plan, &gathered_masks, &blocks->masks);
    return problem;
}

size_t count_cells(const SbTmemSet *set)
{
    size_t count = 0;
    for (SbTmemRun run = {0}; sb_tmem_next_run(set, &run);)
        count += run.count;
    return count;
}
