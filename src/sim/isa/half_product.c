/* A register of A or B is eight lines of eight elements along k. One of C is eight rows of the four even columns, or of
 * the odd ones. A product of two factors is exact in double precision, so fusing it with its addition changes nothing.
 */
#include "sim/isa/half_product.h"

#ifdef __x86_64__

#include <immintrin.h>

#include "sim/isa/hot.h"

#define VECTOR_CODE __attribute__((target("avx2,fma,f16c")))
#define VECTOR_INLINE VECTOR_CODE static inline __attribute__((always_inline))

enum { SIDE = 8, ROWS = 2 * SIDE, MOST_DEPTH = 2 * SIDE, ROWS_AT_ONCE = 4, SUM_REGISTERS = 4 };

bool sb_half_product_applies(const SbMatrixOp *op)
{
    return op->kind == SB_MATRIX_COMPUTE && op->source_count > 1 && op->a.type->bits == 16 && op->c.type->bits == 32 &&
           op->d.type->bits == 32 && op->d.lines == ROWS && !op->is_sparse && sb_host_has_avx2();
}

VECTOR_INLINE void widen(__m128i elements, bool is_bf16, double *values)
{
    __m256 singles = is_bf16 ? _mm256_castsi256_ps(_mm256_slli_epi32(_mm256_cvtepu16_epi32(elements), 16))
                             : _mm256_cvtph_ps(elements);
    _mm256_store_pd(values, _mm256_cvtps_pd(_mm256_castps256_ps128(singles)));
    _mm256_store_pd(values + SIDE / 2, _mm256_cvtps_pd(_mm256_extractf128_ps(singles, 1)));
}

/* For each k, the four even columns and then the odd ones. */
VECTOR_INLINE void widen_columns(const __m128i *lines, bool is_bf16, double (*columns)[SIDE])
{
    __m128i pairs[SIDE], quads[SIDE];
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++) {
        size_t line = i % 2 * 4 + i / 2;
        pairs[i] = _mm_unpacklo_epi16(lines[line], lines[line + 2]);
        pairs[4 + i] = _mm_unpackhi_epi16(lines[line], lines[line + 2]);
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++) {
        quads[i / 2 * 4 + i % 2] = _mm_unpacklo_epi32(pairs[2 * i], pairs[2 * i + 1]);
        quads[i / 2 * 4 + i % 2 + 2] = _mm_unpackhi_epi32(pairs[2 * i], pairs[2 * i + 1]);
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++) {
        widen(_mm_unpacklo_epi64(quads[2 * i], quads[2 * i + 1]), is_bf16, columns[2 * i]);
        widen(_mm_unpackhi_epi64(quads[2 * i], quads[2 * i + 1]), is_bf16, columns[2 * i + 1]);
    }
}

VECTOR_INLINE __m256 narrow(__m256d first, __m256d second)
{
    __m256 singles = _mm256_set_m128(_mm256_cvtpd_ps(second), _mm256_cvtpd_ps(first));
    return _mm256_blendv_ps(singles, _mm256_castsi256_ps(_mm256_set1_epi32(SB_F32_NAN)),
                            _mm256_cmp_ps(singles, singles, _CMP_UNORD_Q));
}

VECTOR_INLINE void add_rows(double (*a)[MOST_DEPTH], double (*b)[SIDE], size_t depth, const void *const *addends,
                            size_t first, float (*results)[SB_WARP_SIZE])
{
    __m256d even[ROWS_AT_ONCE], odd[ROWS_AT_ONCE];
#pragma GCC unroll 4
    for (size_t i = 0; i < ROWS_AT_ONCE; i++) {
        even[i] = _mm256_cvtps_pd(((const __m128 *)addends[0])[first + i]);
        odd[i] = _mm256_cvtps_pd(((const __m128 *)addends[1])[first + i]);
    }
#pragma GCC unroll 4
    for (size_t k = 0; k < depth; k++) {
        __m256d left = _mm256_load_pd(b[k]), right = _mm256_load_pd(b[k] + SIDE / 2);
#pragma GCC unroll 4
        for (size_t i = 0; i < ROWS_AT_ONCE; i++) {
            __m256d factor = _mm256_broadcast_sd(&a[first + i][k]);
            even[i] = _mm256_fmadd_pd(factor, left, even[i]);
            odd[i] = _mm256_fmadd_pd(factor, right, odd[i]);
        }
    }
#pragma GCC unroll 2
    for (size_t i = 0; i < ROWS_AT_ONCE; i += 2) {
        _mm256_store_ps(&results[0][4 * (first + i)], narrow(even[i], even[i + 1]));
        _mm256_store_ps(&results[1][4 * (first + i)], narrow(odd[i], odd[i + 1]));
    }
}

VECTOR_INLINE void multiply(const SbMatrixOp *op, bool is_bf16, void *const *destinations, const void *const *sources)
{
    _Alignas(32) double a[ROWS][MOST_DEPTH], b[MOST_DEPTH][SIDE];
    _Alignas(32) float results[SB_MOST_MATRIX_DESTINATIONS][SB_WARP_SIZE];
    size_t depth = op->a.places, steps = depth / SIDE;
    const void *const *right = sources + op->a.registers, *const *addends = right + op->b.registers;
    for (size_t i = 0; i < 2 * steps; i++)
#pragma GCC unroll 8
        for (size_t line = 0; line < SIDE; line++)
            widen(((const __m128i *)sources[i])[line], is_bf16, &a[i % 2 * SIDE + line][i / 2 * SIDE]);
    for (size_t sum = 0; sum < op->d.registers; sum += SUM_REGISTERS) {
        for (size_t step = 0; step < steps; step++)
            widen_columns(*right++, is_bf16, b + step * SIDE);
        for (size_t row = 0; row < ROWS; row += ROWS_AT_ONCE)
            add_rows(a + row / SIDE * SIDE, b, depth, addends + sum + row / SIDE * 2, row % SIDE,
                     results + sum + row / SIDE * 2);
    }
    for (size_t i = 0; i < op->d.registers; i++)
#pragma GCC unroll 4
        for (size_t lane = 0; lane < SB_WARP_SIZE; lane += SIDE)
            _mm256_store_ps((float *)destinations[i] + lane, _mm256_load_ps(&results[i][lane]));
}

VECTOR_CODE void sb_half_product(const SbMatrixOp *op, void *const *destinations, const void *const *sources)
{
    if (op->a.type->exponent_bits == 8)
        multiply(op, true, destinations, sources);
    else
        multiply(op, false, destinations, sources);
}

#else

bool sb_half_product_applies(G_GNUC_UNUSED const SbMatrixOp *op)
{
    return false;
}

void sb_half_product(G_GNUC_UNUSED const SbMatrixOp *op, G_GNUC_UNUSED void *const *destinations,
                     G_GNUC_UNUSED const void *const *sources)
{
    g_assert_not_reached();
}

#endif
