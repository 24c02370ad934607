#include "tensor/memories.h"

#include "base/digest.h"
#include "model/mix.h"

enum { SHIFTS = 512, NOISE_SIZE = GLOBAL_SIZE + SHARED_SIZE + 8 * SHIFTS };

static const uint8_t fraction_bits[SB_TENSOR_TYPE_COUNT] = {
    [SB_TENSOR_F16] = 10,     [SB_TENSOR_BF16] = 7,  [SB_TENSOR_F32] = 23,      [SB_TENSOR_F64] = 52,
    [SB_TENSOR_F32_FTZ] = 23, [SB_TENSOR_TF32] = 23, [SB_TENSOR_TF32_FTZ] = 23,
};

/* Zeros, subnormals, infinities, NaNs, ties for tf32, and exponents close enough for sums to round. */
static uint64_t special_float(uint64_t noise, unsigned bits, unsigned fraction)
{
    uint64_t choice = sb_hash_word(noise), ones = (1ULL << fraction) - 1, top = (1ULL << (bits - 1 - fraction)) - 1;
    const uint64_t exponents[] = {0, 0, 1, top / 2, top / 2 + (choice >> 8 & 3), top - 1, top, choice >> 16 & top};
    const uint64_t fractions[] = {0, 0, 1, ones, (noise & ~0x1fffULL) | 0x1000, noise, noise, noise};
    return (choice >> 63) << (bits - 1) | exponents[choice & 7] << fraction | (fractions[choice >> 3 & 7] & ones);
}

static uint64_t special_value(SbTensorType type, uint64_t noise)
{
    if (fraction_bits[type])
        return special_float(noise, sb_tensor_type_bits(type), fraction_bits[type]);
    return type != SB_TENSOR_U8 && noise >> 63 ? noise % 8 - 3 : noise;
}

static const uint8_t *noise_for(SbTensorType type)
{
    static uint8_t noises[SB_TENSOR_TYPE_COUNT][NOISE_SIZE];
    static bool is_made[SB_TENSOR_TYPE_COUNT];
    size_t size = sb_tensor_type_bits(type) / 8;
    for (size_t i = 0; !is_made[type] && i < NOISE_SIZE; i += size) {
        uint64_t value = special_value(type, sb_hash_word((i + 1) * 0x9e3779b97f4a7c15));
        memcpy(noises[type] + i, &value, size);
    }
    is_made[type] = true;
    return noises[type];
}

void memories_fill(Memories *memories, const Case *drawn)
{
    const uint8_t *noise = noise_for(drawn->values);
    memcpy(memories->global, noise, GLOBAL_SIZE);
    memcpy(memories->shared, noise + GLOBAL_SIZE + 8 * (drawn->index % SHIFTS), SHARED_SIZE);
    memories->transaction_bytes = 0;
}

char *memories_outcome(const Memories *memories, const Case *drawn)
{
    if (drawn->operation == LOAD)
        return g_strdup_printf("%.12s %u", sb_digest_text(sb_digest(memories->shared, SHARED_SIZE)).text,
                               memories->transaction_bytes);
    return g_strdup_printf("%.12s", sb_digest_text(sb_digest(memories->global, GLOBAL_SIZE)).text);
}
