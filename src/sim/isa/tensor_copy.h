/* The meaning of cp.async.bulk.tensor and of the bulk reductions: which bytes move where, and what becomes of their
 * values. It knows nothing of memory or time. tests/tensor holds what sm_90 has of it to a GPU's results. */
#pragma once

#include <glib.h>

#include "model/tensor_map.h"
#include "sim/isa/isa.h"

typedef enum {
    SB_TENSOR_TILE,
    SB_TENSOR_GATHER4,
    SB_TENSOR_SCATTER4,
    SB_TENSOR_IM2COL,
    SB_TENSOR_IM2COL_NO_OFFSETS,
} SbTensorAccess;

enum { SB_MOST_TENSOR_COORDINATES = 5, SB_MOST_TENSOR_OFFSETS = 3 };

typedef struct {
    SbTensorAccess access;
    uint8_t rank;
    uint8_t coordinate_count, offset_count; /* the lengths of the instruction's two vectors */
} SbTensorMode;

/* Reads the dimension and the load mode of a tensor copy, reduction or prefetch, and ignores its other words.
 * False if they do not fit each other, and for im2col::w and im2col::w::128. */
bool sb_tensor_mode_decode(const char *mnemonic, SbTensorMode *mode);

/* Bytes that are consecutive on both sides. It holds whole elements, or whole groups of packed ones. */
typedef struct {
    uint64_t global; /* from the map's address; 0 if out of bounds */
    uint32_t shared; /* an address */
    uint32_t size;   /* bytes written; sb_tensor_source_size gives the bytes read */
    bool in_bounds;  /* else a load writes sb_tensor_fill. A store has no such runs. */
} SbTensorRun;

/* Appends to `runs` an SbTensorRun for all the bytes that the copy writes, and gives the count that a load completes on
 * its mbarrier. A reduction is planned as a store. `map` is from sb_tensor_map_decode; `offsets` may be NULL if the
 * mode has none. Returns NULL, or a static sentence that names the broken rule, and then appends nothing. */
const char *sb_tensor_copy_plan(const SbTensorMap *map, SbTensorMode mode, bool is_load, const int32_t *coordinates,
                                const uint32_t *offsets, uint32_t shared_address, GArray *runs,
                                uint32_t *transaction_bytes);

/* Writes what a load gives for a run of `size` bytes that is out of bounds. */
void sb_tensor_fill(const SbTensorMap *map, uint8_t *bytes, size_t size);

/* Whether sb_tensor_convert does anything: a load rounds tf32, and a store packs 6-bit elements. */
bool sb_tensor_converts(const SbTensorMap *map, bool is_load);
/* The bytes that a run of `size` reads: more than `size` only for a store of 6-bit elements. */
size_t sb_tensor_source_size(const SbTensorMap *map, bool is_load, size_t size);
/* Turns the bytes that a run in bounds has read into the `size` bytes that it writes, in place. */
void sb_tensor_convert(const SbTensorMap *map, bool is_load, uint8_t *bytes, size_t size);

/* The arithmetic of cp.reduce.async.bulk, whose mnemonic names the type. False if there is no such reduction. */
bool sb_bulk_reduction_decode(const char *mnemonic, SbAtomicOp *op);
/* The same for cp.reduce.async.bulk.tensor, whose map has the type. */
bool sb_tensor_reduction_decode(const char *mnemonic, SbTensorType type, SbAtomicOp *op);
