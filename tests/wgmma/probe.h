/* Probes of wgmma.mma_async: kernels of one instruction each, and seeded operands for them. */
#pragma once

#include "sim/isa/wgmma.h"

enum { THREADS = 128, A_REGION_SIZE = 32 * 1024, SHARED_SIZE = 96 * 1024 };

typedef struct {
    char *mnemonic;
    char *name; /* the mnemonic and the immediate operands, without spaces */
    SbWgmmaOp op;
    bool a_in_registers;
    SbWgmmaOptions options; /* scale_d belongs to the operands */
} Probe;

/* Several for each combination of types and qualifiers. The caller owns the array. */
GPtrArray *probes_all(void);

/* The mnemonic with no shape. The caller frees it. */
char *combination_of(const char *mnemonic);

#define PROBE_MODULE_HEADER ".version 8.4\n.target sm_90a\n.address_size 64\n.extern .shared .align 1024 .b8 image[];\n"

/* The kernel takes the addresses of an Operands, which it updates, and of shared memory's contents. */
void probe_write_kernel(const Probe *probe, const char *entry, GString *ptx);

/* Every probe runs once on each of these. */
typedef enum {
    CASE_EXACT,      /* small whole numbers, which no order of addition rounds */
    CASE_ODD_LAYOUT, /* the same, with any start, offsets and base offset */
    CASE_SPARE_BITS, /* the same, with bits set that a descriptor does not use */
    CASE_REAL,       /* random numbers of like size */
    CASE_WIDE,       /* any finite numbers */
    CASE_TINY,       /* results around the smallest normal number */
    CASE_TIES,       /* half of the smallest subnormal, and terms that barely tip it */
    CASE_HUGE,       /* results around the largest number */
    CASE_SKEWED,     /* subnormals times large numbers */
    CASE_SPECIAL,    /* some NaNs and infinities */
    CASE_ZEROS,      /* products that are all zeros of one sign */
    CASE_COUNT,
} Case;

extern const char *const case_names[CASE_COUNT];

/* Registers are indexed by thread. Addresses count from the start of the kernel's shared memory. */
typedef struct {
    uint64_t a_descriptor, b_descriptor;
    uint32_t scale_d;
    _Alignas(32) uint32_t metadata[THREADS];
    uint32_t a[SB_WGMMA_A_REGISTERS][THREADS];
    uint32_t d[SB_WGMMA_MOST_ACCUMULATORS][THREADS];
} Operands;

/* Returns the SHARED_SIZE bytes of shared memory, which stay valid until the program ends. Both are made without the
 * code under test. */
const uint8_t *probe_operands(const Probe *probe, Case which, Operands *operands);

/* Does what the kernel does, without a GPU. */
void probe_evaluate(const Probe *probe, const uint8_t *shared, Operands *operands);

/* The same for masks of undefined bits. `operands` gives the descriptors, scale-d and the metadata's values. */
void probe_flow(const Probe *probe, const Operands *operands, const uint8_t *shared_masks, Operands *masks);

/* Of the accumulators. A recording has a line for each probe: its name, then this for each case, in hexadecimal. */
uint32_t probe_digest(const Probe *probe, const Operands *operands);
