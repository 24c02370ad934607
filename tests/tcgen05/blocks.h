/* The memories of a pair of blocks, which tests fill by the manual's layouts and hand to an instruction. */
#pragma once

#include <glib.h>

#include "sim/isa/tcgen05.h"

enum { SHARED_SIZE = 96 * 1024 };

/* A matrix descriptor's codes. */
typedef enum { NO_SWIZZLE = 0, SWIZZLE_128_BY_32 = 1, SWIZZLE_128 = 2, SWIZZLE_64 = 4, SWIZZLE_32 = 6 } Swizzle;

typedef struct {
    uint8_t shared[2][SHARED_SIZE];
    uint32_t cells[2][SB_TMEM_COLUMNS][SB_TMEM_LANES];
} Memories;

/* Whatever no test has put there is garbage, and undefined. */
typedef struct {
    Memories values, masks;
} Blocks;

/* The caller frees the result with g_free. */
Blocks *blocks_new(void);

/* These define `bits` bits, from bit `first` of an address or of a cell, or make them undefined. */
void put_shared(Blocks *blocks, unsigned block, uint32_t address, unsigned first, unsigned bits, uint32_t value,
                bool defined);
void put_cell(Blocks *blocks, unsigned block, SbTmemPlace place, unsigned first, unsigned bits, uint32_t value,
              bool defined);

typedef struct {
    uint32_t start, leading, stride;
    Swizzle swizzle;
    bool mn_major;
} Layout;

uint64_t layout_descriptor(const Layout *layout);

/* The address of a chunk. A row is a line of a K-major matrix, or one k of an MN-major one. */
uint32_t chunk_address(const Layout *layout, unsigned row, unsigned chunk);

/* Asserts that the instruction is supported and valid. */
void make_plan(const char *mnemonic, const SbTcgen05Operands *operands, SbTcgen05Plan *plan);

/* Computes the values and the masks, and asserts that only the plan's cells matter or change. Returns what
 * sb_tcgen05_compute does. */
const char *execute(const SbTcgen05Plan *plan, Blocks *blocks);

size_t count_cells(const SbTmemSet *set);
