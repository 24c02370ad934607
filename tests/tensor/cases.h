/* Seeded random tensor copies, which tensor.record runs on a GPU and test_hardware.c on the host.
 * Any change to what is drawn needs a new recording. */
#pragma once

#include <glib.h>

#include "model/tensor_map.h"

/* The two memories that a case may touch. The shared one starts at a multiple of 1024. */
enum { GLOBAL_SIZE = 64 * 1024, SHARED_SIZE = 32 * 1024, MOST_EDITS = 32 };

typedef enum { LOAD, STORE, REDUCE, BULK_REDUCE } Operation;

/* One tensormap.replace. An address counts from the start of the global memory. */
typedef struct {
    const char *field;
    int ordinal; /* -1 if it has none */
    uint64_t value;
} Edit;

typedef struct {
    uint64_t random; /* the generator's state */
    const char *family;
    unsigned index; /* in the family */

    Operation operation;
    const char *reduction, *bulk_type; /* "add", "u32" */
    uint32_t bulk_size;
    unsigned rank; /* of the instruction */
    bool is_im2col;
    int32_t coordinates[SB_MOST_TENSOR_RANK];
    uint32_t offsets[SB_MOST_TENSOR_RANK - 2];
    uint32_t shared; /* from the start of the shared memory */

    SbTensorMap map; /* what the driver encodes; with rank 0, the bytes are zeros instead */
    int64_t address; /* from the start of the global memory */
    bool clears_bit_21;
    Edit edits[MOST_EDITS];
    unsigned edit_count;

    SbTensorType values; /* the memories are rich in this type's special values; for u8 they are plain noise */
} Case;

typedef struct {
    const char *name;
    unsigned count;
    Operation operation;
    bool is_im2col, is_interleaved;
    void (*vary)(Case *drawn); /* if set, it changes a case that keeps every rule */
} Family;

/* Ends with a row that has no name. */
extern const Family families[];

Case case_draw(const Family *family, unsigned index);

/* The caller frees these. */
char *case_mnemonic(const Case *drawn);
char *edit_mnemonic(const Edit *edit);

/* For families.c. Each draw is a statement of its own, since C leaves the order of operands open. */
int64_t draw(Case *drawn, int64_t least, int64_t most);
bool chance(Case *drawn, int percent);
/* Draws the map and the coordinates anew, for `type`. */
void draw_copy(Case *drawn, SbTensorType type, bool is_interleaved);
