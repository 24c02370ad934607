#include "program/injected/replay/element_type.h"

#include <stdio.h>
#include <stdlib.h>

#include "program/injected/tracer.h"

enum { FEWEST_FOR_HALVES = 16, OCTAVES = 2048 };

/* As the demangler spells them. Plain char is left out, because it is how C points at bytes of any type. */
static const struct {
    const char *name;
    SbType type;
} spellings[] = {
    {"float", SB_F32},
    {"float2", SB_F32},
    {"float3", SB_F32},
    {"float4", SB_F32},
    {"double", SB_F64},
    {"double2", SB_F64},
    {"__half", SB_F16},
    {"__half2", SB_F16},
    {"c10::Half", SB_F16},
    {"cutlass::half_t", SB_F16},
    {"__nv_bfloat16", SB_BF16},
    {"__nv_bfloat162", SB_BF16},
    {"c10::BFloat16", SB_BF16},
    {"cutlass::bfloat16_t", SB_BF16},
    {"__nv_fp8_e4m3", SB_E4M3},
    {"c10::Float8_e4m3fn", SB_E4M3},
    {"cutlass::float_e4m3_t", SB_E4M3},
    {"__nv_fp8_e5m2", SB_E5M2},
    {"c10::Float8_e5m2", SB_E5M2},
    {"cutlass::float_e5m2_t", SB_E5M2},
    {"short", SB_I16},
    {"unsigned short", SB_U16},
    {"int", SB_I32},
    {"unsigned int", SB_U32},
    {"long", SB_I64},
    {"long long", SB_I64},
    {"unsigned long", SB_U64},
    {"unsigned long long", SB_U64},
};

static int nesting(char character)
{
    return (character == '(' || character == '<' || character == '{') -
           (character == ')' || character == '>' || character == '}');
}

/* Copies the text of a parameter out of the last "(...)". */
static bool find_parameter(const char *signature, size_t index, char *text, size_t size)
{
    const char *end = strrchr(signature, ')'), *at = end;
    for (int depth = -1; at && at > signature && depth != 0;)
        depth += nesting(*--at);
    if (!at || *at != '(')
        return false;
    const char *start = ++at;
    for (int depth = 0; at < end && (depth > 0 || *at != ',' || index > 0); at++) {
        depth += nesting(*at);
        if (depth == 0 && *at == ',') {
            index--;
            start = at + strlen(", ");
        }
    }
    return index == 0 && start <= at && (size_t)snprintf(text, size, "%.*s", (int)(at - start), start) < size;
}

static bool declared_type(SbTypeEvidence evidence, SbType *type)
{
    char text[64];
    if (!evidence.signature || evidence.argument == SB_NO_ARGUMENT ||
        !find_parameter(evidence.signature, evidence.argument, text, sizeof text))
        return false;
    static const char *const endings[] = {"*", " volatile*"};
    for (size_t i = 0; i < SB_LENGTH(spellings); i++)
        for (size_t j = 0; j < SB_LENGTH(endings); j++) {
            size_t length = strlen(spellings[i].name);
            if (strncmp(text, spellings[i].name, length) == 0 && strcmp(text + length, endings[j]) == 0) {
                *type = spellings[i].type;
                return true;
            }
        }
    return false;
}

/* The differing elements, if they were of one type. */
typedef struct {
    size_t count, in_odd_places, plausible;
    int spread; /* octaves between the quartiles of those in even places, which could be low halves */
} Reading;

/* Small integers read as subnormal floats, and the low half of a wider float has any exponent at all. */
static bool is_plausible(SbType type, uint64_t bits)
{
    uint64_t magnitude = bits & ~sb_sign_bit(type);
    if (magnitude == 0 || magnitude >= sb_infinity_bits(type))
        return magnitude == 0;
    return type == SB_F16 || abs(ilogb(sb_finite_value(type, bits))) < (type == SB_F64 ? 200 : 80);
}

static int quartile_spread(const size_t *octaves, size_t count)
{
    int spread = 0;
    for (size_t octave = 0, seen = 0; octave < OCTAVES; octave++) {
        seen += octaves[octave];
        spread += 4 * seen > count && 4 * seen <= 3 * count;
    }
    return spread;
}

static Reading read_as(SbType type, SbTypeEvidence evidence)
{
    Reading reading = {0};
    size_t octaves[OCTAVES] = {0};
    unsigned width = sb_width(type);
    uint64_t mask = ~(uint64_t)0 >> (64 - width), exponent = sb_infinity_bits(type);
    for (const SbWordPair *pair = evidence.pairs; pair < evidence.pairs + evidence.pair_count; pair++)
        for (unsigned place = 0; place < 64 / width; place++) {
            uint64_t got = pair->got >> place * width & mask, want = pair->want >> place * width & mask;
            if (got == want)
                continue;
            reading.count++;
            reading.in_odd_places += place % 2;
            reading.plausible += is_plausible(type, got) && is_plausible(type, want);
            octaves[(want & exponent) >> __builtin_ctzll(exponent)] += place % 2 == 0;
        }
    reading.spread = quartile_spread(octaves, reading.count - reading.in_odd_places);
    return reading;
}

static bool is_mostly_plausible(Reading reading)
{
    return reading.count > 0 && 10 * reading.plausible >= 9 * reading.count;
}

/* Rounding changes the low end of a wider element, so it would show in the even places alone. */
static bool differs_everywhere(Reading reading)
{
    return 4 * reading.in_odd_places >= reading.count && 4 * reading.in_odd_places <= 3 * reading.count;
}

static bool mentions(SbTypeEvidence evidence, const char *word)
{
    return evidence.signature && strcasestr(evidence.signature, word);
}

static bool are_halves(SbTypeEvidence evidence, SbType *type)
{
    /* Read as the other, f16 spreads over eight times its octaves, and bf16 over an eighth. */
    enum { WIDEST_SPREAD = 6 };
    Reading bf16 = read_as(SB_BF16, evidence), f16 = read_as(SB_F16, evidence);
    if (f16.count < FEWEST_FOR_HALVES || !differs_everywhere(f16))
        return false;
    bool named_bf16 = mentions(evidence, "bf16") || mentions(evidence, "bfloat");
    bool named_f16 = !named_bf16 && (mentions(evidence, "half") || mentions(evidence, "f16"));
    bool is_bf16 = !named_f16 && is_mostly_plausible(bf16) && (named_bf16 || bf16.spread <= WIDEST_SPREAD);
    *type = is_bf16 ? SB_BF16 : SB_F16;
    return is_bf16 || (is_mostly_plausible(f16) && f16.spread <= WIDEST_SPREAD);
}

SbTyping sb_infer_type(SbTypeEvidence evidence, SbType *type)
{
    if (declared_type(evidence, type))
        return SB_TYPED_BY_SIGNATURE;
    if (are_halves(evidence, type))
        return SB_TYPED_BY_VALUES;
    Reading f32 = read_as(SB_F32, evidence), f64 = read_as(SB_F64, evidence);
    bool could_be_f32 = is_mostly_plausible(f32), could_be_f64 = evidence.size > 4 && is_mostly_plausible(f64);
    bool few = f32.count < FEWEST_FOR_HALVES;
    if (could_be_f32 && (!could_be_f64 || 8 * f32.in_odd_places >= f32.count || (few && !mentions(evidence, "double"))))
        *type = SB_F32;
    else if (could_be_f64 && 8 * f32.in_odd_places < f32.count)
        *type = SB_F64;
    else
        *type = SB_U8;
    return *type == SB_U8 ? SB_TYPED_NOT : SB_TYPED_BY_VALUES;
}
