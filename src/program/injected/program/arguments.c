#include "program/injected/program/arguments.h"

#include "program/injected/program/allocations.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { LARGEST_ARGUMENT = 32768 };

/* No allocation lies lower, nor in the upper half of the address space. */
static bool could_be_address(uint64_t word)
{
    return word >> 32 != 0 && word >> 48 == 0;
}

/* Where Linux and the driver put things. Two small integers side by side look like a lower address, and do count. */
static bool is_left_out_of_digest(uint64_t word, const SbRanges *ranges)
{
    return could_be_address(word) &&
           (word >> 44 != 0 || sb_ranges_find(ranges, word) || sb_ranges_find(ranges, word - 1));
}

static void add_argument(SbTracedArguments *arguments, SbPointerArgument pointer, const char *value, SbParamSlot slot)
{
    static char masked[LARGEST_ARGUMENT];
    uint32_t size = SB_MIN(slot.size, sizeof masked);
    memcpy(masked, value, size);
    pointer.alone = size == sizeof pointer.address;
    for (uint32_t at = -slot.offset % sizeof pointer.address; at + sizeof pointer.address <= size;
         at += sizeof pointer.address) {
        memcpy(&pointer.address, value + at, sizeof pointer.address);
        pointer.place.byte = at;
        if (could_be_address(pointer.address))
            *SB_PUSH(&arguments->pointers) = pointer;
        if (is_left_out_of_digest(pointer.address, sb_allocations()))
            memset(masked + at, 0, sizeof pointer.address);
    }
    *SB_PUSH(&arguments->digests) = (SbArgumentDigest){(uint32_t)XXH3_64bits(masked, size), size};
}

const void *sb_argument_value(const SbFunction *function, size_t index, void **values, void **extra, size_t *size)
{
    SbParamSlot slot = function->params.items[index];
    *size = slot.size;
    if (values && values[index])
        return values[index];
    const char *block = NULL;
    size_t block_size = 0;
    for (; extra && extra[0] != CU_LAUNCH_PARAM_END; extra += 2)
        if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER)
            block = extra[1];
        else if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE)
            block_size = *(const size_t *)extra[1];
    if (!block || slot.offset >= block_size)
        return NULL;
    *size = SB_MIN(slot.size, block_size - slot.offset);
    return block + slot.offset;
}

void sb_arguments_add(SbTracedArguments *arguments, const SbFunction *function, void **values, void **extra)
{
    for (size_t i = 0; i < function->params.count; i++) {
        size_t size;
        const void *value = sb_argument_value(function, i, values, extra, &size);
        if (value)
            add_argument(arguments, (SbPointerArgument){.place.argument = i, .kernel_name = function->name}, value,
                         (SbParamSlot){function->params.items[i].offset, size});
    }
}
