#include "model/poison.h"

#include <glib.h>
#include <string.h>

#include "base/types.h"

enum { POISON_NAN, POISON_NEGATIVE, POISON_POSITIVE, POISON_ZERO, POISON_ORDINARY };

static uint64_t repeated(SbType type, uint64_t bits)
{
    for (unsigned width = 8 * sb_type_info(type)->size; width < 64; width *= 2)
        bits |= bits << width;
    return bits;
}

SbPattern sb_pattern_poison(SbType type, uint32_t buffer, uint64_t poison)
{
    const SbTypeInfo *info = sb_type_info(type);
    uint64_t sign = UINT64_C(1) << (8 * info->size - 1), fixed, mask;
    uint64_t huge = sign / 2, nan = sign / 2, one = 0;
    mask = sign / 4 - 1;
    if (info->fraction_bits) {
        uint64_t unit = UINT64_C(1) << info->fraction_bits;
        mask = unit / 2 - 1;
        nan = type == SB_E4M3 ? sign - 1 : sign - unit / 2;
        huge = sign - 2 * unit;
        one = sign / 2 - unit;
    }
    switch (poison % SB_POISON_KINDS) {
    case POISON_NAN:
        fixed = nan;
        break;
    case POISON_NEGATIVE:
        fixed = sign | huge;
        break;
    case POISON_POSITIVE:
        fixed = huge | (mask + 1);
        break;
    case POISON_ZERO:
        fixed = mask = 0;
        break;
    default:
        fixed = one;
    }
    uint64_t key = (poison + 1) * 0xd1342543de82ef95u + (buffer + 1) * 0xaf251af3b0f025b5u;
    return (SbPattern){repeated(type, fixed), repeated(type, mask), key};
}

SbPattern sb_pattern_constant(SbType type, uint64_t bits)
{
    return (SbPattern){.fixed = repeated(type, bits)};
}

void sb_pattern_fill(SbPattern pattern, void *data, uint64_t size)
{
    enum { STRETCH = 4096 };
    if (!pattern.random_mask && size > STRETCH) {
        sb_pattern_fill(pattern, data, STRETCH);
        for (uint64_t done = STRETCH; done < size; done += STRETCH)
            memcpy((char *)data + done, data, MIN(STRETCH, size - done));
        return;
    }
    for (uint64_t i = 0; i < size / 8; i++) {
        uint64_t word = sb_pattern_word(pattern, i);
        memcpy((char *)data + 8 * i, &word, 8);
    }
    uint64_t last = sb_pattern_word(pattern, size / 8);
    if (size % 8)
        memcpy((char *)data + size / 8 * 8, &last, size % 8);
}

uint64_t sb_pattern_element(SbPattern pattern, SbType type, uint64_t index)
{
    unsigned per_word = 8 / sb_type_info(type)->size;
    uint64_t word = sb_pattern_word(pattern, index / per_word);
    return sb_element_get(type, &word, index % per_word);
}
