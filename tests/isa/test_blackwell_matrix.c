/* The matrix instructions that need sm_100 or sm_120, against the PTX manual's layouts, spelled out here afresh. */
#include "isa/emit.h"
#include "isa/evaluate.h"
#include "sim/isa/catalog.h"
#include "sim/isa/matrix.h"

/* The probes' inputs. */
enum { A = 0, B = 4, C = 8, METADATA = 12, SCALES_A, SCALES_B, INPUTS };
enum { THREAD_A = 1, THREAD_B = 2 };

typedef struct {
    const SbScalar *a, *b, *accumulator, *scale;
    bool sparse;
    unsigned bits, k, blocks, byte;
    uint64_t inputs[INPUTS][SB_WARP_SIZE];
} Product;

static Product describe(const char *mnemonic)
{
    g_auto(GStrv) words = g_strsplit(mnemonic, ".", 0);
    bool scaled = strstr(mnemonic, "block_scale"), packed = strstr(mnemonic, "kind::mxf4");
    char **types = words + g_strv_length(words) - 4 - scaled;
    Product product = {sb_scalar_named(types[1]),        sb_scalar_named(types[2]),
                       sb_scalar_named(types[0]),        scaled ? sb_scalar_named(types[4]) : NULL,
                       strstr(mnemonic, ".sp:") != NULL, .bits = packed ? 4 : 8};
    product.k = (product.sparse ? 512 : 256) / product.bits;
    product.blocks = strstr(mnemonic, "4X") ? 4 : packed ? 2 : 1;
    product.byte = 4 - product.blocks;
    return product;
}

static unsigned padding(const Product *product, const SbScalar *type)
{
    return product->bits == 8 && type->bits == 4 ? 2 : 0;
}

/* Numbers so small that no sum is rounded before the last. */
static uint32_t draw_register(GRand *random, const SbScalar *type, unsigned bits, unsigned shift, bool is_scale)
{
    uint32_t word = 0;
    for (unsigned at = 0; at < 32; at += bits) {
        double value = is_scale ? 1 << g_rand_int_range(random, 0, 4) : g_rand_int_range(random, -4, 5) / 2.0;
        word |= (uint32_t)sb_scalar_encode(type, value, SB_NEAREST_EVEN) << (at + shift);
    }
    return word;
}

static void draw(Product *product, GRand *random)
{
    for (int lane = 0; lane < SB_WARP_SIZE; lane++) {
        for (int i = 0; i < 4; i++) {
            product->inputs[A + i][lane] =
                draw_register(random, product->a, product->bits, padding(product, product->a), false);
            product->inputs[B + i][lane] =
                draw_register(random, product->b, product->bits, padding(product, product->b), false);
            product->inputs[C + i][lane] =
                draw_register(random, product->accumulator, product->accumulator->bits, 0, false);
        }
        for (int i = 0; i < 8; i++)
            product->inputs[METADATA][lane] |= (uint64_t) "\x4\x8\x9\xc\xd\xe"[g_rand_int_range(random, 0, 6)] << 4 * i;
        for (int i = SCALES_A; product->scale && i <= SCALES_B; i++)
            product->inputs[i][lane] = draw_register(random, product->scale, 8, 0, true);
    }
}

/* A lane holds 32 bits of a line, a quad 128, and the next register of that line is `step` further on. */
static double factor(const Product *product, const SbScalar *type, unsigned input, unsigned step, unsigned quad,
                     unsigned place)
{
    unsigned bit = place * product->bits;
    return sb_scalar_decode(type, product->inputs[input + bit / 128 * step][4 * quad + bit / 32 % 4] >>
                                      (bit % 32 + padding(product, type)));
}

static double scale(const Product *product, unsigned input, unsigned lane, unsigned k)
{
    unsigned byte = product->byte + k * product->blocks / product->k;
    return product->scale ? sb_scalar_decode(product->scale, product->inputs[input][lane] >> 8 * byte) : 1;
}

static double dot_product(const Product *product, unsigned row, unsigned column)
{
    unsigned quad = row % 8, lower = row / 8, per_index = 8 / product->bits;
    double sum = 0;
    for (unsigned place = 0; place < 256 / product->bits; place++) {
        unsigned index = place / per_index, k = place;
        if (product->sparse)
            k = (index / 2 * 4 + (product->inputs[METADATA][4 * quad + index / 16 * 2 + lower] >> index % 16 * 2 & 3)) *
                    per_index +
                place % per_index;
        sum += factor(product, product->a, A + lower, 2, quad, place) *
               scale(product, SCALES_A, 4 * quad + 2 * THREAD_A + lower, k) *
               factor(product, product->b, B, 1, column, k) * scale(product, SCALES_B, 4 * column + THREAD_B, k);
    }
    return sum;
}

static void emit_registers(Probe *probe, const char *before, unsigned first, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        emit(probe, "%s%s%%r%u", i ? "" : before, i ? ", " : "{", first + i);
    emit(probe, "}");
}

static void emit_product(Probe *probe, const Product *product)
{
    unsigned sums = product->accumulator->bits / 8;
    for (int i = 0; i < INPUTS; i++)
        add_input(probe, DRAW_BITS, NULL, 32);
    emit(probe, "mov.u16 %%h0, %u;\nmov.u16 %%h1, %u;\n%s", product->byte, THREAD_B, probe->mnemonic);
    emit_registers(probe, " ", RESULT, sums);
    emit_registers(probe, ", ", A, 4);
    emit_registers(probe, ", ", B, product->sparse ? 4 : 2);
    emit_registers(probe, ", ", C, sums);
    if (product->sparse)
        emit(probe, ", %%r%u, 0", METADATA);
    if (product->scale)
        emit(probe, ", %%r%u, {%u, %u}, %%r%u, {%%h0, %%h1}", SCALES_A, product->byte, THREAD_A, SCALES_B);
    emit(probe, ";\n");
    for (unsigned i = 0; i < sums; i++)
        add_output(probe, 32);
}

static void check_product(Probe *probe, GRand *random)
{
    Product product = describe(probe->mnemonic);
    draw(&product, random);
    emit_product(probe, &product);
    g_autofree uint64_t *outputs = evaluate_in_simulator(probe, product.inputs[0]);
    const SbScalar *type = product.accumulator;
    for (unsigned lane = 0; lane < SB_WARP_SIZE; lane++) {
        for (unsigned i = 0; i < 4; i++) {
            unsigned word = i * type->bits / 32, shift = i * type->bits % 32;
            double want = sb_scalar_decode(type, product.inputs[C + word][lane] >> shift) +
                          dot_product(&product, lane / 4 + i / 2 * 8, lane % 4 * 2 + i % 2);
            g_assert_cmpfloat(sb_scalar_decode(type, outputs[word * SB_WARP_SIZE + lane] >> shift), ==, want);
        }
    }
}

/* Each lane's 16 bytes of shared memory are a row. A load's tile has 16 rows and a store's 8, and both are transposed.
 */
static void check_transfer(Probe *probe, GRand *random)
{
    bool loads = probe->mnemonic[0] == 'l';
    unsigned count = (strstr(probe->mnemonic, ".x")[2] - '0') * (loads ? 2 : 1);
    uint64_t inputs[4][SB_WARP_SIZE];
    for (unsigned i = 0; i < G_N_ELEMENTS(inputs); i++) {
        add_input(probe, DRAW_BITS, NULL, 32);
        for (int lane = 0; lane < SB_WARP_SIZE; lane++)
            inputs[i][lane] = g_rand_int(random);
    }
    emit(probe, "st.shared.v4.b32 [%%slot], {%%r0, %%r1, %%r2, %%r3};\nbar.sync 0;\n%s.shared", probe->mnemonic);
    emit_registers(probe, loads ? " " : " [%slot], ", loads ? RESULT : 0, count);
    emit(probe, "%s", loads ? ", [%slot];\n" : ";\nbar.sync 0;\nld.shared.v4.b32 {%r32, %r33, %r34, %r35}, [%slot];\n");
    for (unsigned i = 0; i < (loads ? count : 4); i++)
        add_output(probe, 32);
    g_autofree uint64_t *outputs = evaluate_in_simulator(probe, (const uint64_t *)inputs);
    const uint64_t *memory = loads ? (const uint64_t *)inputs : outputs,
                   *registers = loads ? outputs : (const uint64_t *)inputs;
    for (unsigned lane = 0; lane < SB_WARP_SIZE; lane++) {
        for (unsigned i = 0; i < 4 * count; i++) {
            unsigned word = i / 4, byte = i % 4;
            unsigned row = loads ? word / 2 * 16 + lane % 4 * 4 + byte : word * 8 + lane % 4 * 2 + byte % 2;
            unsigned column = lane / 4 + 8 * (loads ? word % 2 : byte / 2);
            g_assert_cmphex(registers[word * SB_WARP_SIZE + lane] >> 8 * byte & 0xff, ==,
                            memory[column / 4 * SB_WARP_SIZE + row] >> column % 4 * 8 & 0xff);
        }
    }
}

static void every_form_follows_the_manual(void)
{
    g_autoptr(GPtrArray) mnemonics = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) probes = g_ptr_array_new_with_free_func(probe_free);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    sb_matrix_list_blackwell(mnemonics);
    g_assert_cmpuint(mnemonics->len, >, 0);
    for (unsigned i = 0; i < mnemonics->len; i++) {
        Probe *probe = add_probe(probes, PROBE_MATRIX, mnemonics->pdata[i], NULL, PROBE_BLOCK);
        (g_str_has_prefix(probe->mnemonic, "mma") ? check_product : check_transfer)(probe, random);
    }
}

static void garbage_in_metadata_or_scales_stays_in_its_rows_and_columns(void)
{
    SbMatrixOp op;
    g_assert_true(sb_matrix_decode(
        "mma.sp::ordered_metadata.sync.aligned.m16n8k128.row.col.kind::mxf4.block_scale.f32.e2m1.e2m1.f32.ue8m0", &op));
    static const struct {
        unsigned source;
        bool spoils_rows;
    } cases[] = {{B + 3, false}, {METADATA, true}, {METADATA + 2, true}, {METADATA + 5, false}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        _Alignas(32) uint32_t defined[SB_WARP_SIZE] = {0}, garbage[SB_WARP_SIZE] = {[4 * 5 + 1] = 1},
                              results[4][SB_WARP_SIZE];
        const void *sources[SB_MOST_MATRIX_SOURCES];
        for (unsigned source = 0; source < op.source_count; source++)
            sources[source] = source == cases[i].source ? garbage : defined;
        sb_matrix_flow(&op, (void *[]){results[0], results[1], results[2], results[3]}, sources);
        for (int index = 0; index < 4; index++)
            for (int lane = 0; lane < SB_WARP_SIZE; lane++)
                g_assert_cmphex(results[index][lane], ==,
                                (cases[i].spoils_rows ? lane / 4 : lane % 4 * 2 + index % 2) == 5 ? UINT32_MAX : 0);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/blackwell-matrix/forms", every_form_follows_the_manual);
    g_test_add_func("/blackwell-matrix/flow", garbage_in_metadata_or_scales_stays_in_its_rows_and_columns);
    return g_test_run();
}
