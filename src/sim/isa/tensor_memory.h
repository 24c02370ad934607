/* A block's tensor memory, and which of its cells tcgen05.ld and tcgen05.st pair with which registers.
 * It is `uint32_t cells[512][128]`: a cell's index is column * 128 + lane. An address is lane << 16 | column. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    SB_TMEM_LANES = 128,
    SB_TMEM_COLUMNS = 512,
    SB_TMEM_CELLS = SB_TMEM_COLUMNS * SB_TMEM_LANES,
    SB_TMEM_WARP_LANES = 32, /* warp w of a warpgroup reaches those from 32 * w */
    SB_TMEM_MOST_REGISTERS = 128,
};

typedef struct {
    uint32_t lane, column;
} SbTmemPlace;

static inline SbTmemPlace sb_tmem_place(uint32_t address)
{
    return (SbTmemPlace){address >> 16, address & 0xffff};
}

/* One decoded tcgen05.ld or tcgen05.st. Plain data, which threads may share.
 * The operands of ld are {r}, [taddr][, immHalfSplitoff]; those of st are [taddr], [immHalfSplitoff,] {r}. */
typedef struct {
    bool stores;
    bool packed;    /* each half of a register is the low 16 bits of a cell of its own */
    bool has_split; /* immHalfSplitoff */
    uint8_t lanes;  /* that it reaches, from the address's: 16 or 32 */
    uint8_t register_count;
    uint8_t shape; /* private */
} SbTmemOp;

/* False if the form is not supported. */
bool sb_tmem_decode(const char *mnemonic, SbTmemOp *op);

/* How far from the address the cell of a thread's register lies. `thread` is 0 to 31. `half` is 1 for the upper half
 * of a packed register, else 0. `split` is immHalfSplitoff, or 0. The caller checks the range of the sum. */
SbTmemPlace sb_tmem_offset(const SbTmemOp *op, uint32_t split, unsigned thread, unsigned index, unsigned half);

/* The same lanes of neighbouring columns. */
typedef struct {
    uint16_t first_column, columns;
    uint32_t lanes[SB_TMEM_LANES / 32]; /* a bit each */
} SbTmemRegion;

static inline bool sb_tmem_has_lane(const SbTmemRegion *region, unsigned lane)
{
    return region->lanes[lane / 32] >> lane % 32 & 1;
}

/* Some cells. Its regions may overlap. */
typedef struct {
    SbTmemRegion regions[5];
    unsigned count;
} SbTmemSet;

/* Cells with consecutive indices. */
typedef struct {
    uint32_t first, count;
    unsigned region; /* private */
} SbTmemRun;

/* Steps through a set: `for (SbTmemRun run = {0}; sb_tmem_next_run(set, &run);)`. Whole columns make one run. */
bool sb_tmem_next_run(const SbTmemSet *set, SbTmemRun *run);
