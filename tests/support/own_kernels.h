/* Simulates a kernel of samebits' own, which takes one struct. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* A buffer whose address goes to `offset` in the kernel's one parameter. Its final contents come back into `data`. */
typedef struct {
    size_t offset;
    void *data;
    size_t size;
} Argument;

/* Fails the test on any defect. */
void simulate_own_kernel(const char *ptx, const char *entry, uint32_t blocks, uint32_t threads, const void *parameter,
                         size_t size, const Argument *arguments, uint32_t count);
