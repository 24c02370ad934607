/* The conversions that need sm_100, against the toolkit's own host code, and where that has none, the PTX manual. */
#include "isa/recording.h"
#include "sim/isa/catalog.h"
#include "support/files.h"

typedef struct {
    _Alignas(32) uint32_t lanes[SB_WARP_SIZE];
} Row;

static GHashTable *toolkit;

static SbForm decode(const char *mnemonic)
{
    SbForm form;
    for (size_t count = 1; count <= SB_MOST_SOURCES; count++)
        if (sb_form_decode(mnemonic, count, &form))
            return form;
    g_error("%s does not decode", mnemonic);
}

/* The operands are those of record/toolkit.cu. */
static Row convert_warp(const SbForm *form, uint32_t first_index)
{
    Row first, second, results;
    for (uint32_t lane = 0; lane < SB_WARP_SIZE; lane++) {
        uint32_t index = first_index + lane, a = index << 16 | index >> 16, b = index * 0x9e3779b9;
        first.lanes[lane] = form->sources[0].is_float     ? a
                            : form->sources[0].bits == 32 ? pair(b >> 16, a >> 16)
                                                          : a >> 16;
        second.lanes[lane] = b;
    }
    form->execute(form, (void *[]){&results}, (const void *[]){&first, &second});
    return results;
}

static void check_against_toolkit(const char *mnemonic)
{
    const char *want = g_hash_table_lookup(toolkit, mnemonic);
    g_assert_nonnull(want);
    SbForm form = decode(mnemonic);
    uint64_t digest = 0;
    for (uint32_t index = 0; index < 1 << 17; index += SB_WARP_SIZE) {
        Row results = convert_warp(&form, index);
        for (int lane = 0; lane < SB_WARP_SIZE; lane++)
            digest = (digest ^ results.lanes[lane]) * 0x100000001b3;
    }
    if (digest != g_ascii_strtoull(want, NULL, 16))
        g_error("%s differs from the toolkit's headers", mnemonic);
}

static void check_relu(const char *mnemonic)
{
    g_auto(GStrv) parts = g_strsplit(mnemonic, ".relu", 2);
    g_autofree char *plain_mnemonic = g_strjoinv("", parts);
    SbForm form = decode(mnemonic), plain = decode(plain_mnemonic);
    const SbScalar *type = form.modifiers.types[0];
    for (uint32_t index = 0; index < 1 << 16; index += 31 * SB_WARP_SIZE) {
        Row got = convert_warp(&form, index), want = convert_warp(&plain, index);
        for (int lane = 0; lane < SB_WARP_SIZE; lane++) {
            for (unsigned shift = 0; shift <= type->bits; shift += type->bits)
                if (want.lanes[lane] >> shift & type->sign)
                    want.lanes[lane] &= ~(type->mask << shift);
            g_assert_cmphex(got.lanes[lane], ==, want.lanes[lane]);
        }
    }
}

static void narrow_formats_convert_as_in_the_toolkit(void)
{
    g_autoptr(GPtrArray) mnemonics = g_ptr_array_new_with_free_func(g_free);
    sb_form_list_blackwell(mnemonics);
    unsigned compared = 0;
    for (unsigned i = 0; i < mnemonics->len; i++) {
        const char *mnemonic = mnemonics->pdata[i];
        if (strstr(mnemonic, ".rs.") || strstr(mnemonic, "tf32"))
            continue;
        (strstr(mnemonic, ".relu") ? check_relu : check_against_toolkit)(mnemonic);
        compared += !strstr(mnemonic, ".relu");
    }
    g_assert_cmpuint(compared, ==, g_hash_table_size(toolkit));
}

static void the_others_convert_as_in_the_manual(void)
{
    static const struct {
        const char *mnemonic;
        uint32_t a, b, random, want;
    } cases[] = {
        /* One random value is the least that carries, and the other the greatest that does not. */
        {"cvt.rs.bf16x2.f32", 0x3f804000, 0x3f804000, 0xc000bfff, 0x3f813f80},
        {"cvt.rs.bf16x2.f32", 0xbf81ffff, 0x80000001, 0x0000ffff, 0xbf818001},
        {"cvt.rs.f16x2.f32", 0x3f800800, 0xbf800800, 0x17ff1800, 0x3c00bc01},
        {"cvt.rs.f16x2.f32", 0x3f800000, 0x3fffffff, 0x1fff0001, 0x3c004000},
        {"cvt.rs.f16x2.f32", 0x477ff000, 0x7149f2ca, 0x10000000, 0x7c007c00},
        {"cvt.rs.satfinite.f16x2.f32", 0x477ff000, 0xff800000, 0x10000000, 0x7bfffbff},
        {"cvt.rs.relu.bf16x2.f32", 0xbf804000, 0xffc00000, 0xffffffff, 0x00007fff},
        {"cvt.rn.satfinite.tf32.f32", 0x7f7fffff, .want = 0x7f7fe000},
        {"cvt.rz.satfinite.tf32.f32", 0xff800000, .want = 0xff7fe000},
        {"cvt.rn.satfinite.relu.tf32.f32", 0xff800000, .want = 0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        SbForm form = decode(cases[i].mnemonic);
        Row a = {{cases[i].a}}, b = {{cases[i].b}}, random = {{cases[i].random}};
        form.execute(&form, (void *[]){&a}, (const void *[]){&a, &b, &random});
        g_assert_cmphex(a.lanes[0], ==, cases[i].want);
    }
    /* The manual does not say how two elements share their random bits. */
    SbForm form;
    g_assert_false(sb_form_decode("cvt.rs.satfinite.e4m3x4.f32", 5, &form));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_autofree char *path = source_path("tests/isa/toolkit.txt");
    toolkit = recording_read(path);
    g_test_add_func("/blackwell-convert/toolkit", narrow_formats_convert_as_in_the_toolkit);
    g_test_add_func("/blackwell-convert/manual", the_others_convert_as_in_the_manual);
    int status = g_test_run();
    g_hash_table_unref(toolkit);
    return status;
}
