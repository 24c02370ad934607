/* What the hardware recording cannot show: which bytes an instruction reaches, its faults, and refusals. */
#include <glib.h>

#include "sim/isa/scalar.h"
#include "sim/isa/texture.h"

/* Rows of four texels of 8 bytes, padded to 64. */
static const SbTexture image = {
    SB_TEXTURE_2D,       SB_F32,     .channels = 2, .width = 4,
    .height = 3,         .depth = 1, .pitch = 64,   .edges = {SB_EDGE_BORDER, SB_EDGE_CLAMP},
    .interpolates = true};

/* "4 at 8 16", or the fault. */
static void assert_reaches(const char *mnemonic, SbTexture texture, uint32_t x, uint32_t y, const char *want)
{
    SbTextureOp op;
    SbFootprint footprint;
    g_assert_true(sb_texture_decode(mnemonic, &op));
    const char *fault = sb_texture_footprint(&op, &texture, (uint32_t[]){x, y, 0, 0}, NULL, &footprint);
    g_autoptr(GString) got = g_string_new(fault);
    if (!fault)
        g_string_printf(got, "%u at", footprint.size);
    for (size_t i = 0; !fault && i < footprint.count; i++)
        g_string_append_printf(got, " %u", (unsigned)footprint.offsets[i]);
    g_assert_cmpstr(got->str, ==, want);
}

static void a_lookup_reaches_only_the_texels_that_it_blends(void)
{
    const char *tex = "tex.2d.v4.f32.f32";
    assert_reaches(tex, image, f32_bits(1.5F), f32_bits(1.5F), "8 at 72");
    assert_reaches(tex, image, f32_bits(1.75F), f32_bits(1.5F), "8 at 72 80");
    assert_reaches(tex, image, f32_bits(2), f32_bits(2), "8 at 72 80 136 144");
    assert_reaches(tex, image, f32_bits(0), f32_bits(9), "8 at 128");
    assert_reaches(tex, image, f32_bits(-1), f32_bits(1), "8 at");
    assert_reaches("tld4.g.2d.v4.f32.f32", image, f32_bits(1.5F), f32_bits(1.5F), "4 at 76 84 140 148");
    assert_reaches("tld4.a.2d.v4.f32.f32", image, f32_bits(1.5F), f32_bits(1.5F), "4 at");
}

static void a_surface_access_outside_follows_its_boundary_mode(void)
{
    SbTexture surface = image;
    surface.is_surface = true;
    assert_reaches("sust.b.2d.wb.b32.trap", surface, 28, 2, "4 at 156");
    assert_reaches("sust.p.2d.v2.b32.trap", surface, 3, 2, "8 at 152");
    assert_reaches("sust.b.2d.b32.clamp", surface, 32, -1, "4 at 28");
    assert_reaches("sust.b.2d.b32.zero", surface, 32, 0, "4 at");
    assert_reaches("suld.b.2d.b32.trap", surface, 32, 0,
                   "the coordinates lie outside the surface, and the boundary mode is trap");
    assert_reaches("suld.b.2d.b32.zero", surface, 2, 0,
                   "a surface's x coordinate, which counts bytes, is not a multiple of the access's size");
}

static void an_instruction_must_fit_its_object(void)
{
    SbTexture linear = {SB_TEXTURE_LINEAR, SB_F32, .channels = 1, .width = 4, .height = 1, .depth = 1, .pitch = 16};
    assert_reaches("tex.1d.v4.f32.s32", linear, 3, 0, "4 at 12");
    assert_reaches("tex.1d.v4.f32.f32", linear, 0, 0, "a texture over linear memory can only be read with tex1Dfetch");
    assert_reaches("tex.1d.v4.f32.s32", image, 0, 0, "tex1Dfetch needs a texture over linear memory");
    assert_reaches("tex.3d.v4.f32.f32", image, 0, 0,
                   "the instruction's geometry is not that of the texture or surface");
    assert_reaches("suld.b.2d.b32.zero", image, 0, 0, "a surface instruction was given a texture object");

    SbTextureOp op;
    SbFootprint footprint;
    g_assert_true(sb_texture_decode("tex.2d.v4.f32.f32", &op));
    g_assert_nonnull(sb_texture_footprint(&op, &image, (uint32_t[]){0, 0}, (int32_t[]){0, 8}, &footprint));
}

static void an_unknown_form_is_refused_rather_than_guessed(void)
{
    static const char *const mnemonics[] = {
        "tex.2dms.v4.s32.s32",   "tex.level.2d.v4.f32.s32", "txq.filter_mode.b32",
        "suq.memory_layout.b32", "suld.b.2d.v4.b64.trap",   "tex",
    };
    SbTextureOp op;
    for (size_t i = 0; i < G_N_ELEMENTS(mnemonics); i++)
        g_assert_false(sb_texture_decode(mnemonics[i], &op));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/footprint/lookup", a_lookup_reaches_only_the_texels_that_it_blends);
    g_test_add_func("/footprint/surface", a_surface_access_outside_follows_its_boundary_mode);
    g_test_add_func("/footprint/mismatch", an_instruction_must_fit_its_object);
    g_test_add_func("/footprint/unknown", an_unknown_form_is_refused_rather_than_guessed);
    return g_test_run();
}
