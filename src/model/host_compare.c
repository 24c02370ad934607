#include "model/host_compare.h"

#include <glib.h>

#include "base/types.h"

static void *at(uint64_t address)
{
    return (void *)(uintptr_t)address;
}

SB_INLINE uint64_t element_at(SbType type, const char *array, uint64_t index)
{
    uint64_t bits = 0;
    memcpy(&bits, array + index * (sb_width(type) / 8), sb_width(type) / 8);
    return bits;
}

/* Against zeros nearly every element differs, and only their sizes and the special values are asked for. */
SB_INLINE void count_values(SbType type, const SbComparison *comparison, uint32_t slot)
{
    SbTally *tally = at(comparison->tally);
    SbSums sums = tally->parts[0];
    uint64_t largest = 0, sign = sb_sign_bit(type), infinity = sb_infinity_bits(type);
    /* A bin is a quarter of an octave, so a normal f32 has the bin of its exponent and its first two bits. */
    enum { LOST_BITS = 21, FIRST_NORMAL = 4, END_OF_NORMALS = 255 * 4 };
    uint64_t normals[END_OF_NORMALS] = {0};
    const char *values = at(comparison->got[slot]);
    for (uint64_t i = 0, count = comparison->count; i < count; i++) {
        uint64_t bits = element_at(type, values, i), size = bits & ~sign;
        sums.differing += bits != 0;
        if (type == SB_F32 && (size >> LOST_BITS) - FIRST_NORMAL < END_OF_NORMALS - FIRST_NORMAL) {
            largest = MAX(largest, size);
            normals[size >> LOST_BITS]++;
        } else if (size - 1 < infinity - 1) {
            largest = MAX(largest, size);
            tally->bins[SB_ABSOLUTE][sb_bin(sb_finite_value(type, size))]++;
        } else {
            sums.nans += sb_is_nan(type, size);
            sums.infinities += size == infinity && !sb_is_nan(type, size);
            sums.zero_signs += bits == sign;
        }
    }
    for (uint64_t top = FIRST_NORMAL; type == SB_F32 && top < END_OF_NORMALS; top++)
        if (normals[top])
            tally->bins[SB_ABSOLUTE][sb_bin(sb_finite_value(type, top << LOST_BITS))] += normals[top];
    sums.most[SB_ABSOLUTE] = fmax(sums.most[SB_ABSOLUTE], sb_finite_value(type, largest));
    tally->parts[0] = sums;
}

static void compare_run(const SbComparison *comparison, uint32_t slot)
{
    enum { STRETCH = 64 };
    SbType type = comparison->type;
    SbTally *tally = at(comparison->tally);
    uint8_t *varying = at(comparison->varying);
    const char *got = at(comparison->got[slot]), *want = at(comparison->want);
    size_t size = sb_type_info(type)->size;
    for (uint64_t start = 0; start < comparison->count; start += STRETCH) {
        uint64_t end = MIN(start + STRETCH, comparison->count);
        if (memcmp(got + start * size, want + start * size, (end - start) * size) == 0)
            continue;
        for (uint64_t i = start; i < end; i++) {
            SbWorst element = {.run = comparison->run[slot],
                               .index = i,
                               .got = element_at(type, got, i),
                               .want = element_at(type, want, i)};
            if (element.got == element.want)
                continue;
            int bins[SB_METRIC_COUNT];
            sb_sums_add(&tally->parts[0], type, comparison->tolerance, element, bins);
            for (int metric = 0; metric < SB_METRIC_COUNT; metric++)
                if (bins[metric] >= 0)
                    tally->bins[metric][bins[metric]]++;
            if (varying)
                varying[i / 8] |= 1 << i % 8;
        }
    }
}

void sb_host_compare(const SbComparison *comparison)
{
    for (uint32_t slot = 0; slot < comparison->got_count; slot++)
        if (comparison->want)
            compare_run(comparison, slot);
        else if (comparison->type == SB_F32) /* the usual type gets a loop of its own */
            count_values(SB_F32, comparison, slot);
        else
            count_values(comparison->type, comparison, slot);
}
