/* Running counts of how one array differs from another. The host and the device share this code, so that an
 * element is close, or not, by the same arithmetic on both. */
#pragma once

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "base/element.h"
#include "model/tolerance.h"

typedef enum { SB_ABSOLUTE, SB_RELATIVE, SB_ULP, SB_METRIC_COUNT } SbMetric;

enum {
    SB_BINS_PER_OCTAVE = 4,
    SB_LOWEST_OCTAVE = -128,
    SB_BIN_COUNT = 256 * SB_BINS_PER_OCTAVE, /* the first and last also take what lies beyond them */
    SB_TALLY_PARTS = 1024,                   /* one per block of the device's kernel, so that sums need no atomics */
    SB_MOST_COMPARED = 64,
};

typedef struct {
    double error;     /* absolute; infinite when a NaN or an infinity is involved */
    uint64_t outside; /* 1 if it is not close */
    uint64_t run, index, got, want;
} SbWorst;

/* Every count is of elements whose bits differ. */
typedef struct {
    uint64_t differing, outside;
    uint64_t nans, infinities; /* on either side */
    uint64_t unmeasurable;     /* those of them that are not close, whatever the tolerance */
    uint64_t zero_signs;       /* -0 against +0 */
    uint64_t zero_wants;       /* which have no relative error */
    double sum[SB_METRIC_COUNT], squares[SB_METRIC_COUNT], most[SB_METRIC_COUNT];
    SbWorst worst;
} SbSums;

typedef struct {
    uint64_t bins[SB_METRIC_COUNT][SB_BIN_COUNT];
    SbSums parts[SB_TALLY_PARTS];
} SbTally;

/* A tally with its parts added up. */
typedef struct {
    SbSums sums;
    uint64_t bins[SB_METRIC_COUNT][SB_BIN_COUNT];
} SbTotals;

/* Several runs' copies of one output against one array. The addresses are the backend's. */
typedef struct {
    SbType type;
    uint32_t got_count;
    uint64_t count;
    SbTolerance tolerance;
    /* 0 asks for counts of the float values: against +0, of which only the absolute bins and maximum and the counts of
     * NaNs, infinities and zero signs need be set. */
    uint64_t want;
    uint64_t tally;   /* an SbTally to add to */
    uint64_t varying; /* a bit per element, set where one differs; or 0 */
    uint64_t got[SB_MOST_COMPARED], run[SB_MOST_COMPARED];
} SbComparison;

SB_INLINE unsigned sb_width(SbType type)
{
    if (type == SB_F64 || type == SB_I64 || type == SB_U64)
        return 64;
    if (type == SB_F32 || type == SB_I32 || type == SB_U32)
        return 32;
    return type == SB_I8 || type == SB_U8 || type == SB_E4M3 || type == SB_E5M2 ? 8 : 16;
}

SB_INLINE bool sb_is_float(SbType type)
{
    return type <= SB_F64 || type == SB_E4M3 || type == SB_E5M2;
}

SB_INLINE uint64_t sb_sign_bit(SbType type)
{
    return (uint64_t)1 << (sb_width(type) - 1);
}

/* The least magnitude that is not finite. In e4m3 that is the NaN. */
SB_INLINE uint64_t sb_infinity_bits(SbType type)
{
    if (sb_width(type) == 8)
        return type == SB_E4M3 ? 0x7f : 0x7c;
    return type == SB_F16 ? 0x7c00 : type == SB_BF16 ? 0x7f80 : type == SB_F32 ? 0x7f800000 : 0x7ff0000000000000;
}

SB_INLINE bool sb_is_nan(SbType type, uint64_t bits)
{
    return sb_is_float(type) && (bits & ~sb_sign_bit(type)) >= sb_infinity_bits(type) + (type != SB_E4M3);
}

/* A number that grows with the element's value, by one for each representable step. Both zeros have the same. */
SB_INLINE uint64_t sb_rank(SbType type, uint64_t bits)
{
    uint64_t sign = sb_sign_bit(type);
    if (sb_is_float(type))
        return bits & sign ? sign - (bits ^ sign) : sign + bits;
    return type == SB_I8 || type == SB_I16 || type == SB_I32 || type == SB_I64 ? bits ^ sign : bits;
}

SB_INLINE double sb_finite_value(SbType type, uint64_t bits)
{
    if (type == SB_F64) {
        double wide;
        memcpy(&wide, &bits, sizeof wide);
        return wide;
    }
    if (!sb_is_float(type)) {
        uint64_t rank = sb_rank(type, bits), zero = sb_rank(type, 0);
        return rank >= zero ? (double)(rank - zero) : -(double)(zero - rank);
    }
    uint32_t word = (uint32_t)bits;
    if (type == SB_BF16)
        word <<= 16;
    if (type == SB_F16)
        word = (word & 0x8000) << 16 | (word & 0x7fff) << 13;
    if (sb_width(type) == 8)
        word = (word & 0x80) << 24 | (word & 0x7f) << (type == SB_E4M3 ? 20 : 21);
    float value;
    memcpy(&value, &word, sizeof value);
    /* A short exponent has a smaller bias. */
    return type == SB_E4M3 ? value * 0x1p120 : type == SB_F16 || type == SB_E5M2 ? value * 0x1p112 : value;
}

/* The exponent and the top two bits of the significand. */
SB_INLINE int sb_bin(double error)
{
    uint64_t bits;
    memcpy(&bits, &error, sizeof bits);
    int bin = (int)(bits >> 50) - (1023 + SB_LOWEST_OCTAVE) * SB_BINS_PER_OCTAVE;
    return bin < 0 ? 0 : bin < SB_BIN_COUNT ? bin : SB_BIN_COUNT - 1;
}

/* Ties go to the earliest, so that the answer does not depend on how the work was split. */
SB_INLINE bool sb_is_worse(const SbWorst *a, const SbWorst *b)
{
    if (a->outside != b->outside)
        return a->outside > b->outside;
    if (a->error != b->error)
        return a->error > b->error;
    return a->run != b->run ? a->run < b->run : a->index < b->index;
}

/* Sets `element->error` and `outside`, and `bins[metric]` to the bin to count it in, or -1. */
SB_INLINE void sb_measure(SbType type, SbTolerance tolerance, SbWorst *element, SbSums *sums, int *bins)
{
    bins[SB_ABSOLUTE] = bins[SB_RELATIVE] = bins[SB_ULP] = -1;
    uint64_t got_size = element->got & ~sb_sign_bit(type), want_size = element->want & ~sb_sign_bit(type);
    uint64_t infinity = sb_infinity_bits(type);
    if (sb_is_float(type) && (got_size >= infinity || want_size >= infinity)) {
        bool any_nan = sb_is_nan(type, got_size) || sb_is_nan(type, want_size);
        element->outside = !(sb_is_nan(type, got_size) && sb_is_nan(type, want_size));
        element->error = element->outside ? HUGE_VAL : 0;
        sums->nans += any_nan;
        sums->infinities += !any_nan;
        sums->unmeasurable += element->outside;
        return;
    }
    uint64_t got_rank = sb_rank(type, element->got), want_rank = sb_rank(type, element->want);
    uint64_t steps = got_rank > want_rank ? got_rank - want_rank : want_rank - got_rank;
    if (steps == 0) {
        sums->zero_signs++;
        return;
    }
    double want = sb_finite_value(type, element->want), errors[SB_METRIC_COUNT];
    errors[SB_ULP] = sb_width(type) < 64 ? (double)(uint32_t)steps : (double)steps;
    errors[SB_ABSOLUTE] = sb_is_float(type) ? fabs(sb_finite_value(type, element->got) - want) : errors[SB_ULP];
    errors[SB_RELATIVE] = want != 0 ? errors[SB_ABSOLUTE] / fabs(want) : 0;
    element->error = errors[SB_ABSOLUTE];
    element->outside = steps > tolerance.ulp && element->error > tolerance.atol + tolerance.rtol * fabs(want);
    for (int metric = 0; metric < SB_METRIC_COUNT; metric++) {
        sums->sum[metric] += errors[metric];
        sums->squares[metric] = fma(errors[metric], errors[metric], sums->squares[metric]);
        sums->most[metric] = errors[metric] > sums->most[metric] ? errors[metric] : sums->most[metric];
        bins[metric] = sb_bin(errors[metric]);
    }
    if (want == 0) {
        sums->zero_wants++;
        bins[SB_RELATIVE] = -1;
    }
}

/* Counts one element whose bits differ. */
SB_INLINE void sb_sums_add(SbSums *sums, SbType type, SbTolerance tolerance, SbWorst element, int *bins)
{
    sb_measure(type, tolerance, &element, sums, bins);
    if (sums->differing++ == 0 || sb_is_worse(&element, &sums->worst))
        sums->worst = element;
    sums->outside += element.outside;
}

/* Adds `part`, `times` over. */
SB_INLINE void sb_sums_merge(SbSums *sums, const SbSums *part, uint64_t times)
{
    if (part->differing == 0)
        return;
    if (sums->differing == 0 || sb_is_worse(&part->worst, &sums->worst))
        sums->worst = part->worst;
    sums->differing += part->differing * times;
    sums->outside += part->outside * times;
    sums->nans += part->nans * times;
    sums->infinities += part->infinities * times;
    sums->unmeasurable += part->unmeasurable * times;
    sums->zero_signs += part->zero_signs * times;
    sums->zero_wants += part->zero_wants * times;
    for (int metric = 0; metric < SB_METRIC_COUNT; metric++) {
        sums->sum[metric] += part->sum[metric] * (double)times;
        sums->squares[metric] += part->squares[metric] * (double)times;
        sums->most[metric] = fmax(sums->most[metric], part->most[metric]);
    }
}

#ifndef __CUDACC__
/* Adds `tally`, `times` over. */
static inline void sb_totals_add(SbTotals *totals, const SbTally *tally, uint64_t times)
{
    for (int part = 0; part < SB_TALLY_PARTS; part++)
        sb_sums_merge(&totals->sums, &tally->parts[part], times);
    for (int metric = 0; metric < SB_METRIC_COUNT; metric++)
        for (int bin = 0; bin < SB_BIN_COUNT; bin++)
            totals->bins[metric][bin] += tally->bins[metric][bin] * times;
}

/* The least error that falls into `bin`. */
static inline double sb_bin_edge(int bin)
{
    int octave = SB_LOWEST_OCTAVE + bin / SB_BINS_PER_OCTAVE;
    return ldexp(1 + (double)(bin % SB_BINS_PER_OCTAVE) / SB_BINS_PER_OCTAVE, octave);
}
#endif
