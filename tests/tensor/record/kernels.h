/* The kernels that run the cases on a GPU: one for each instruction that they use. */
#pragma once

#include "tensor/cases.h"

/* The one parameter of a copy's kernel, which takes a block of COPY_THREADS. It copies `memories->shared` to shared
 * memory, does the copy, and copies it back; a load also leaves its count in `memories->transaction_bytes`. */
typedef struct {
    uint64_t memories, map, bulk_target;
    uint32_t shared, bulk_size;
    int32_t coordinates[SB_MOST_TENSOR_RANK];
    uint32_t offsets[SB_MOST_TENSOR_RANK - 2];
} CopyArguments;

enum { COPY_THREADS = 256 };

/* The caller frees the names. An edit's kernel takes one thread, the map's address and the 64-bit value. */
char *copy_kernel_name(const Case *drawn);
char *edit_kernel_name(const Edit *edit);

/* Prints the PTX of the kernels of all cases. */
void print_kernels(void);
