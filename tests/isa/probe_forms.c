/* Probes of the computing instructions. */
#include "isa/emit.h"

/* The last type of the mnemonic that is as wide as the operand. */
static const SbScalar *source_type(const SbForm *form, unsigned bits)
{
    for (int i = G_N_ELEMENTS(form->modifiers.types) - 1; i >= 0; i--)
        if (form->modifiers.types[i]->bits * form->modifiers.types[i]->count == bits)
            return form->modifiers.types[i];
    return sb_scalar_named(bits == 1 ? "pred" : bits == 32 ? "u32" : "u64");
}

/* lop3's table must be a literal. */
static void emit_lop3(Probe *probe)
{
    emit(probe, "and.b32 %%r3, %%r3, 255;\n");
    for (unsigned table = 0; table < 256; table++)
        emit(probe, "setp.eq.b32 %%p0, %%r3, %u;\n@%%p0 lop3.b32 %%r%u, %%r0, %%r1, %%r2, %u;\n", table, RESULT, table);
}

/* Next to bf16, ptxas wants a byte in a register of its own size. */
static void emit_byte_conversion(Probe *probe, const SbForm *form)
{
    if (form->sources[0].bits == 8)
        emit(probe, "cvt.u8.u16 %%byte, %%h0;\n%s %%h%u, %%byte;\n", probe->name, RESULT);
    else
        emit(probe, "%s %%byte, %%h0;\ncvt.u16.%s %%h%u, %%byte;\n", probe->name, form->modifiers.types[0]->name,
             RESULT);
}

static void emit_form(Probe *probe, const SbForm *form, unsigned destination_count)
{
    emit(probe, "%s %%%c%u", probe->name, register_letter(form->destinations[0].bits), RESULT);
    if (destination_count == 2)
        emit(probe, "|%%p%u", RESULT + 1);
    for (unsigned i = 0; i < form->source_count; i++)
        emit(probe, ", %%%c%u", register_letter(form->sources[i].bits), i);
    emit(probe, ";\n");
}

/* Forms that need sm_100 are recorded as the older instructions that PTX defines them by. False for any other. */
static bool emit_stand_in(Probe *probe)
{
    const char *mnemonic = probe->mnemonic;
    int stem = (int)(strrchr(mnemonic, '.') - mnemonic);
    if (g_str_has_suffix(mnemonic, "f32x2")) {
        for (unsigned i = 0; i < probe->source_count; i++)
            emit(probe, "mov.b64 {%%r%u, %%r1%u}, %%d%u;\n", i, i, i);
        bool fused = probe->source_count == 3;
        emit(probe, "%.*s.f32 %%r0, %%r0, %%r1%s;\n", stem, mnemonic, fused ? ", %r2" : "");
        emit(probe, "%.*s.f32 %%r10, %%r10, %%r11%s;\n", stem, mnemonic, fused ? ", %r12" : "");
        emit(probe, "mov.b64 %%d%u, {%%r0, %%r10};\n", RESULT);
    } else if (g_str_has_suffix(mnemonic, "x2.bf16x2") && g_str_has_prefix(mnemonic, "cvt")) {
        emit(probe, "and.b32 %%r1, %%r0, 0xffff0000;\nshl.b32 %%r0, %%r0, 16;\n%.*s.f32 %%h%u, %%r1, %%r0;\n", stem,
             mnemonic, RESULT);
    } else if (g_str_has_suffix(probe->name, "+three")) {
        emit(probe, "%s %%r0, %%r0, %%r1;\n%s %%r%u, %%r0, %%r2;\n", mnemonic, mnemonic, RESULT);
    } else {
        return false;
    }
    return true;
}

static void add_form_probe(GPtrArray *probes, const char *mnemonic, const char *variant, SbForm form)
{
    Probe *probe = add_probe(probes, PROBE_FORM, mnemonic, variant, CASES);
    probe->source_count = form.source_count;
    for (unsigned i = 0; i < form.source_count; i++)
        add_input(probe, DRAW_EDGES, source_type(&form, form.sources[i].bits), form.sources[i].bits);
    if (form.reads_carry) {
        add_input(probe, DRAW_EDGES, sb_scalar_named("pred"), 32);
        emit(probe, "add.cc.u32 %%r%u, %%r%u, 0xffffffff;\n", form.source_count, form.source_count);
    }
    bool is_lone_half = form.sources[0].bits == 16 && sb_scalar_is_float(form.modifiers.types[0]);
    unsigned destination_count = is_lone_half ? 1 : form.destination_count;
    if (g_str_has_prefix(mnemonic, "lop3"))
        emit_lop3(probe);
    else if (strstr(mnemonic, "bf16") && (form.sources[0].bits == 8 || form.destinations[0].bits == 8))
        emit_byte_conversion(probe, &form);
    else if (!emit_stand_in(probe))
        emit_form(probe, &form, destination_count);
    if (form.writes_carry)
        emit(probe, "addc.u32 %%r%u, 0, 0;\n", RESULT + 1);
    for (unsigned i = 0; i < destination_count; i++)
        add_output(probe, form.destinations[i].bits);
    if (form.writes_carry)
        add_output(probe, 32);
}

/* Only min and max come with two numbers of sources. */
void add_form_probes(GPtrArray *probes, const char *mnemonic)
{
    unsigned before = probes->len;
    SbForm form;
    for (size_t count = 1; count <= SB_MOST_SOURCES; count++)
        if (sb_form_decode(mnemonic, count, &form))
            add_form_probe(probes, mnemonic, probes->len > before ? "three" : NULL, form);
    if (probes->len == before)
        g_error("%s is listed, but does not decode", mnemonic);
}
