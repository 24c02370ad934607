/* Probes of the matrix instructions. */
#include "isa/emit.h"
#include "sim/isa/matrix.h"

static void emit_fragment(Probe *probe, const SbMatrixOp *op, unsigned first, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        emit(probe, "%s%%%c%u", i ? ", " : "{", register_letter(op->register_bits), first + i);
    emit(probe, "}");
}

static void add_product_probe(GPtrArray *probes, const char *mnemonic, const SbMatrixOp *op, unsigned selector)
{
    const char *variant = (const char *[]){NULL, "1", "2", "3"}[selector];
    Probe *probe = add_probe(probes, PROBE_MATRIX, mnemonic, variant, 4 * PROBE_BLOCK);
    const SbFragment *fragments[] = {&op->a, &op->b, &op->c};
    for (size_t i = 0; i < G_N_ELEMENTS(fragments); i++) {
        const SbFragment *fragment = fragments[i];
        unsigned first = probe->input_count;
        unsigned distinct = fragment->elements / 2;
        for (unsigned j = 0; j < fragment->registers; j++) {
            add_input(probe, op->term != SB_TERM_PRODUCT && fragment != &op->c ? DRAW_BITS : DRAW_EXACT, fragment->type,
                      op->register_bits);
            if (fragment->type->bits == 16 && j >= distinct) /* as wmma.load would leave it */
                emit(probe, "mov.b32 %%r%u, %%r%u;\n", first + j, first + j - distinct);
        }
    }
    if (op->is_sparse)
        add_input(probe, strstr(mnemonic, "ordered") ? DRAW_ORDERED_METADATA : DRAW_METADATA, op->a.type, 32);
    emit(probe, "%s ", mnemonic);
    emit_fragment(probe, op, RESULT, op->destination_count);
    for (unsigned i = 0, first = 0; i < G_N_ELEMENTS(fragments); first += fragments[i++]->registers) {
        emit(probe, ", ");
        emit_fragment(probe, op, first, fragments[i]->registers);
    }
    if (op->is_sparse)
        emit(probe, ", %%r%u, %u", probe->input_count - 1, selector);
    emit(probe, ";\n");
    for (unsigned i = 0; i < op->destination_count; i++)
        add_output(probe, op->register_bits);
}

/* The matrix in memory is the whole array of inputs, or of outputs. */
static void add_wmma_transfer_probe(GPtrArray *probes, const char *mnemonic, const SbMatrixOp *op, bool strided)
{
    Probe *probe = add_probe(probes, PROBE_MATRIX, mnemonic, strided ? "stride" : NULL, PROBE_BLOCK);
    const char *stride = strided ? ", 48" : "";
    if (op->kind == SB_MATRIX_LOAD) {
        for (; probe->input_count < MOST_INPUTS; probe->input_count++)
            probe->inputs[probe->input_count].draw = DRAW_BITS;
        emit(probe, "%s ", mnemonic);
        emit_fragment(probe, op, RESULT, op->destination_count);
        emit(probe, ", [%%inputs]%s;\n", stride);
        for (unsigned i = 0; i < op->destination_count; i++)
            add_output(probe, op->register_bits);
        return;
    }
    for (unsigned i = 0; i < op->source_count; i++)
        add_input(probe, DRAW_BITS, NULL, op->register_bits);
    emit(probe, "%s [%%outputs], ", mnemonic);
    emit_fragment(probe, op, 0, op->source_count);
    emit(probe, "%s;\n", stride);
    probe->output_count = strided ? 32 : 4;
    probe->output_size = 8;
}

/* Each lane fills or reads back its own 16 bytes of shared memory, and gives the instruction another lane's. */
static void add_tile_probe(GPtrArray *probes, const char *mnemonic, const SbMatrixOp *op)
{
    Probe *probe = add_probe(probes, PROBE_MATRIX, mnemonic, NULL, PROBE_BLOCK);
    for (int i = 0; i < 8; i++)
        add_input(probe, DRAW_BITS, NULL, 32);
    emit(probe,
         "st.shared.v4.b32 [%%slot], {%%r4, %%r5, %%r6, %%r7};\nbar.sync 0;\n"
         "mad.lo.u32 %%r8, %%lane, 5, 3;\nand.b32 %%r8, %%r8, 31;\nmov.u64 %%d8, slots;\n"
         "mad.wide.u32 %%d8, %%r8, 16, %%d8;\ncvta.shared.u64 %%d8, %%d8;\n%s ",
         mnemonic);
    if (op->kind == SB_MATRIX_LOAD) {
        emit_fragment(probe, op, RESULT, op->destination_count);
        emit(probe, ", [%%d8];\n");
    } else if (op->kind == SB_MATRIX_STORE) {
        emit(probe, "[%%d8], ");
        emit_fragment(probe, op, 0, op->source_count);
        emit(probe, ";\nbar.sync 0;\nld.shared.v4.b32 {%%r32, %%r33, %%r34, %%r35}, [%%slot];\n");
    } else {
        emit(probe, "%%r32, %%r0;\n");
    }
    for (unsigned i = 0; i < (op->kind == SB_MATRIX_STORE ? 4U : op->destination_count); i++)
        add_output(probe, 32);
}

void add_matrix_probes(GPtrArray *probes, const char *mnemonic)
{
    SbMatrixOp op;
    if (!sb_matrix_decode(mnemonic, &op))
        g_error("%s is listed, but does not decode", mnemonic);
    if (strstr(mnemonic, "matrix")) {
        add_tile_probe(probes, mnemonic, &op);
    } else if (op.kind == SB_MATRIX_COMPUTE) {
        unsigned selectors = op.is_sparse ? (op.a.type->bits >= 16 ? 8 : 4) / op.a.registers : 1;
        for (unsigned selector = 0; selector < selectors; selector++)
            add_product_probe(probes, mnemonic, &op, selector);
    } else {
        add_wmma_transfer_probe(probes, mnemonic, &op, false);
        add_wmma_transfer_probe(probes, mnemonic, &op, true);
    }
}
