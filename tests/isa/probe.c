/* Lists the probes, and writes those of atomics and of exchanges within a warp. */
#include "isa/emit.h"
#include "sim/isa/catalog.h"

void probe_free(void *pointer)
{
    Probe *probe = pointer;
    g_free(probe->name);
    g_free(probe->mnemonic);
    g_string_free(probe->body, true);
    g_free(probe);
}

Probe *add_probe(GPtrArray *probes, ProbeKind kind, const char *mnemonic, const char *variant, unsigned cases)
{
    Probe *probe = g_new(Probe, 1);
    *probe =
        (Probe){g_strjoin("+", mnemonic, variant, NULL), g_strdup(mnemonic), kind, cases, .body = g_string_new(NULL)};
    g_ptr_array_add(probes, probe);
    return probe;
}

char register_letter(unsigned bits)
{
    return bits == 1 ? 'p' : bits <= 16 ? 'h' : bits == 32 ? 'r' : 'd';
}

void add_input(Probe *probe, Draw draw, const SbScalar *type, unsigned bits)
{
    unsigned index = probe->input_count++;
    probe->inputs[index] = (Input){draw, type};
    emit(probe, "ld.global.b%u %%%c%u, [%%in+%u];\n", MAX(bits, 16), register_letter(MAX(bits, 16)), index,
         8 * index * probe->cases);
    if (bits == 1)
        emit(probe, "and.b16 %%h%u, %%h%u, 1;\nsetp.ne.b16 %%p%u, %%h%u, 0;\n", index, index, index, index);
}

void add_output(Probe *probe, unsigned bits)
{
    unsigned index = probe->output_count++, source = RESULT + index;
    probe->output_size = MAX(probe->output_size, bits == 1 ? 1 : MAX(bits, 16) / 8);
    if (bits == 1)
        emit(probe, "selp.b64 %%d%u, 1, 0, %%p%u;\n", source, source);
    else if (bits < 64)
        emit(probe, "cvt.u64.u%u %%d%u, %%%c%u;\n", MAX(bits, 16), source, register_letter(bits), source);
    emit(probe, "st.global.b64 [%%out+%u], %%d%u;\n", 8 * index * probe->cases, source);
}

/* Gives what memory holds afterwards, and what an atom returned. */
static void add_atomic_probe(GPtrArray *probes, const char *opcode, const char *space, const char *operation)
{
    g_autofree char *mnemonic = g_strjoin(".", opcode, space, operation, NULL);
    Probe *probe = add_probe(probes, PROBE_ATOMIC, mnemonic, NULL, CASES);
    const SbScalar *type = sb_scalar_named(strrchr(operation, '.') + 1);
    unsigned bits = type->bits * type->count;
    char letter = register_letter(bits);
    bool returns = g_str_equal(opcode, "atom"), compares = g_str_has_prefix(operation, "cas");
    const char *address = g_str_equal(space, "shared") ? "%slot" : "%out";
    for (int i = 0; i < 3; i++)
        add_input(probe, DRAW_EDGES, type, bits);
    emit(probe, "st.%s.b%u [%s], %%%c0;\n%s ", space, bits, address, letter, mnemonic);
    if (strstr(operation, ".v2.")) { /* the second element is not kept */
        if (returns)
            emit(probe, "{%%%c%u, %%%c3}, ", letter, RESULT + 1, letter);
        emit(probe, "[%s], {%%%c1, %%%c2}", address, letter, letter);
    } else {
        if (returns)
            emit(probe, "%%%c%u, ", letter, RESULT + 1);
        emit(probe, "[%s], %%%c1", address, letter);
    }
    if (compares)
        emit(probe, ", %%%c2", letter);
    emit(probe, ";\nld.volatile.%s.b%u %%%c%u, [%s];\n", space, bits, letter, RESULT, address);
    for (int i = 0; i <= returns; i++)
        add_output(probe, bits);
}

static void add_atomic_probes(GPtrArray *probes, const char *mnemonic)
{
    const char *operation = mnemonic + strlen("atom.");
    if (operation[0] == 'm' && strstr(operation, "f16")) { /* min and max of halves come only as vectors */
        g_autofree char *vector = g_strdup_printf("%.3s.noftz.v2%s", operation, strrchr(operation, '.'));
        for (int returns = 0; returns < 2 && strstr(operation, "noftz"); returns++)
            add_atomic_probe(probes, returns ? "atom" : "red", "global", vector);
        return;
    }
    for (int shared = 0; shared < 2; shared++) {
        add_atomic_probe(probes, "atom", shared ? "shared" : "global", operation);
        if (!g_str_has_prefix(operation, "cas") && !g_str_has_prefix(operation, "exch"))
            add_atomic_probe(probes, "red", shared ? "shared" : "global", operation);
    }
}

/* Inputs 0 to 2 are values, and %r3 is a mask of members: in every other warp, the lanes form two groups. */
static void add_warp_probes(GPtrArray *probes)
{
    static const struct {
        const char *mnemonics, *operands;
        Draw draw;
        unsigned source_bits, result_bits[2];
    } rows[] = {
        {"shfl.sync.up.b32 shfl.sync.down.b32 shfl.sync.bfly.b32 shfl.sync.idx.b32",
         "%r32|%p33, %r0, %r1, %r2, -1",
         DRAW_BITS,
         32,
         {32, 1}},
        {"vote.sync.all.pred vote.sync.any.pred vote.sync.uni.pred", "%p32, %p0, %r3", DRAW_FEW, 1, {1}},
        {"vote.sync.ballot.b32", "%r32, !%p0, %r3", DRAW_FEW, 1, {32}},
        {"elect.sync", "%r32|%p33, %r3", DRAW_FEW, 32, {32, 1}},
        {"match.any.sync.b32", "%r32, %r0, %r3", DRAW_FEW, 32, {32}},
        {"match.any.sync.b64", "%r32, %d0, %r3", DRAW_FEW, 64, {32}},
        {"match.all.sync.b32", "%r32|%p33, %r0, %r3", DRAW_FEW, 32, {32, 1}},
        {"match.all.sync.b64", "%r32|%p33, %d0, %r3", DRAW_FEW, 64, {32, 1}},
        {"redux.sync.add.s32 redux.sync.add.u32 redux.sync.min.s32 redux.sync.min.u32 redux.sync.max.s32 "
         "redux.sync.max.u32 redux.sync.and.b32 redux.sync.or.b32 redux.sync.xor.b32",
         "%r32, %r0, %r3",
         DRAW_FEW,
         32,
         {32}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_auto(GStrv) mnemonics = g_strsplit(rows[i].mnemonics, " ", 0);
        for (char **mnemonic = mnemonics; *mnemonic; mnemonic++) {
            Probe *probe = add_probe(probes, PROBE_WARP, *mnemonic, NULL, CASES);
            for (int input = 0; input < 3; input++)
                add_input(probe, rows[i].draw, NULL, rows[i].source_bits);
            add_input(probe, DRAW_PER_WARP, NULL, 32);
            emit(probe, "bfe.s32 %%r4, %%r3, %%lane, 1;\nxor.b32 %%r3, %%r3, %%r4;\nnot.b32 %%r3, %%r3;\n");
            emit(probe, "%s %s;\n", *mnemonic, rows[i].operands);
            for (int output = 0; output < 2 && rows[i].result_bits[output]; output++)
                add_output(probe, rows[i].result_bits[output]);
        }
    }
}

static void add_each(GPtrArray *probes, void (*list)(GPtrArray *), void (*add)(GPtrArray *, const char *))
{
    g_autoptr(GPtrArray) mnemonics = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    list(mnemonics);
    for (unsigned i = 0; i < mnemonics->len; i++)
        if (g_hash_table_add(seen, mnemonics->pdata[i]))
            add(probes, mnemonics->pdata[i]);
}

GPtrArray *probes_all(void)
{
    GPtrArray *probes = g_ptr_array_new_with_free_func(probe_free);
    add_each(probes, sb_form_list, add_form_probes);
    add_each(probes, sb_atomic_list, add_atomic_probes);
    add_warp_probes(probes);
    add_each(probes, sb_matrix_list, add_matrix_probes);
    return probes;
}

void probe_write_kernel(const Probe *probe, const char *entry, GString *ptx)
{
    g_string_append_printf(
        ptx,
        ".visible .entry %s(.param .u64 inputs, .param .u64 outputs)\n{\n"
        ".reg .b8 %%byte;\n.reg .pred %%p<40>;\n.reg .b16 %%h<40>;\n.reg .b32 %%r<40>, %%lane, %%case;\n"
        ".reg .b64 %%d<40>, %%inputs, %%outputs, %%in, %%out, %%slot;\n"
        ".shared .align 16 .b8 slots[512];\n"
        "ld.param.u64 %%inputs, [inputs];\nld.param.u64 %%outputs, [outputs];\n"
        "mov.u32 %%lane, %%tid.x;\nmov.u32 %%case, %%ctaid.x;\n"
        "mad.lo.u32 %%case, %%case, 32, %%lane;\n"
        "cvta.to.global.u64 %%in, %%inputs;\nmad.wide.u32 %%in, %%case, 8, %%in;\n"
        "cvta.to.global.u64 %%out, %%outputs;\nmad.wide.u32 %%out, %%case, 8, %%out;\n"
        "mov.u64 %%slot, slots;\nmad.wide.u32 %%slot, %%lane, 16, %%slot;\n"
        "%sret;\n}\n",
        entry, probe->body->str);
}
