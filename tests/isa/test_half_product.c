/* The vector code for the commonest products against the portable code for all. */
#include "sim/isa/catalog.h"
#include "sim/isa/half_product.h"
#include "support/command.h"

enum { ROWS = SB_MOST_MATRIX_DESTINATIONS + SB_MOST_MATRIX_SOURCES, ROUNDS = 200 };

typedef struct {
    _Alignas(32) uint32_t rows[ROWS][SB_WARP_SIZE];
} Registers;

/* Any bits would nearly always give infinities and NaNs, so most rounds keep to moderate exponents or to subnormals. */
static void fill(Registers *registers, GRand *random, int round)
{
    static const uint32_t kept[] = {UINT32_MAX, 0x83ff83ff, 0x80008000, 0x807f807f}, set[] = {0, 0x3c003c00, 0, 0};
    for (size_t row = 0; row < ROWS; row++)
        for (size_t lane = 0; lane < SB_WARP_SIZE; lane++) {
            size_t kind = g_rand_int(random) % 512 == 0 ? 0 : round % G_N_ELEMENTS(kept);
            registers->rows[row][lane] = (g_rand_int(random) & kept[kind]) | set[kind];
        }
}

/* In every other round the results replace the first sources. */
static void compute(typeof(sb_half_product) function, const SbMatrixOp *op, Registers *registers, int round)
{
    void *rows[ROWS];
    for (size_t i = 0; i < ROWS; i++)
        rows[i] = registers->rows[i];
    function(op, rows + (round / 4 % 2 ? SB_MOST_MATRIX_SOURCES : 0), (const void *const *)rows);
}

static void every_form_gives_the_portable_bits(void)
{
    g_autoptr(GPtrArray) mnemonics = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    sb_matrix_list(mnemonics);
    size_t forms = 0;
    for (size_t i = 0; i < mnemonics->len; i++) {
        SbMatrixOp op;
        g_assert_true(sb_matrix_decode(mnemonics->pdata[i], &op));
        if (!sb_half_product_applies(&op))
            continue;
        forms++;
        for (int round = 0; round < ROUNDS; round++) {
            Registers portable;
            fill(&portable, random, round);
            Registers vector = portable;
            compute(sb_matrix_compute, &op, &portable, round);
            compute(sb_half_product, &op, &vector, round);
            if (memcmp(&portable, &vector, sizeof vector) != 0)
                g_error("%s differs in round %d", (const char *)mnemonics->pdata[i], round);
        }
    }
    if (forms == 0)
        g_test_skip("this host has no AVX2");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(every_form_gives_the_portable_bits);
    return g_test_run();
}
