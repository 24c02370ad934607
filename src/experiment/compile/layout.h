/* Where the compiler put the fields of a kernel's parameters, from its debug information. */
#pragma once

#include "experiment/compile/signature.h"

typedef struct SbLayout SbLayout;

typedef struct {
    const char *name; /* a base class's own, without namespaces; NULL for an anonymous struct or union */
    bool is_base;
    uint32_t offset;
    uint32_t first_bit, bit_count; /* of a bit-field, from the low bit at `offset`; else zeros */
    const SbLayout *layout;
} SbMember;

struct SbLayout {
    enum { SB_LAYOUT_SCALAR, SB_LAYOUT_STRUCT, SB_LAYOUT_ARRAY } kind; /* a union is a struct whose members overlap */
    uint32_t size;
    SbParamType type;
    SbMember *members; /* each lies within `size` */
    size_t member_count;
    const SbLayout *element;
    uint32_t length;
};

/* One for each of the kernel's parameters, in `pool`; an item is NULL if its type cannot be read. `debug` is PTX or a
 * cubin of the same source, compiled with -G. NULL if that does not describe the kernel. */
const SbLayout **sb_kernel_layouts(SbPool *pool, const SbCode *debug, const SbKernel *kernel);
