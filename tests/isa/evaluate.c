#include "isa/evaluate.h"

#include "sim/isa/catalog.h"

typedef union {
    _Alignas(32) uint32_t narrow[SB_WARP_SIZE];
    uint64_t wide[SB_WARP_SIZE];
} Row;

/* The first destination is also the first source, as it may be. */
static void evaluate_warp(const Probe *probe, const SbForm *form, const uint64_t *inputs, uint64_t *outputs)
{
    Row rows[SB_MOST_SOURCES], second;
    const void *sources[SB_MOST_SOURCES] = {0};
    for (unsigned i = 0; i < probe->input_count; i++) {
        sources[i] = &rows[i];
        const uint64_t *values = inputs + i * probe->cases;
        if (form->sources[i].bits == 64)
            memcpy(rows[i].wide, values, sizeof rows[i].wide);
        else
            for (int lane = 0; lane < SB_WARP_SIZE; lane++)
                rows[i].narrow[lane] = (uint32_t)values[lane];
    }
    Row *destinations[] = {&rows[0], probe->output_count == 2 ? &second : NULL};
    form->execute(form, (void *[]){destinations[0], destinations[1]}, sources);
    for (unsigned i = 0; i < G_N_ELEMENTS(destinations) && destinations[i]; i++) {
        SbOperandType type = form->destinations[i];
        for (int lane = 0; lane < SB_WARP_SIZE; lane++) {
            uint64_t value = type.bits == 64 ? destinations[i]->wide[lane] : destinations[i]->narrow[lane];
            if (type.bits == 8 || type.bits == 16) {
                if (value != (type.is_signed ? (uint32_t)(int16_t)value : (uint16_t)value))
                    g_error("%s did not extend its result", probe->name);
                value &= 0xffff;
            }
            outputs[i * probe->cases + lane] = value;
        }
    }
}

static void evaluate_atomic(const Probe *probe, const uint64_t *inputs, uint64_t *outputs)
{
    SbAtomicOp op;
    g_assert_true(sb_atomic_decode(probe->name, strstr(probe->name, "global") != NULL, &op));
    for (unsigned i = 0, cases = probe->cases; i < cases; i++) {
        outputs[i] = op.apply(inputs[i], inputs[cases + i], inputs[2 * cases + i]);
        if (probe->output_count == 2)
            outputs[cases + i] = inputs[i] & UINT64_MAX >> (64 - 8 * op.size);
    }
}

uint64_t *evaluate_directly(const Probe *probe, const uint64_t *inputs, bool accelerated)
{
    uint64_t *outputs = g_new0(uint64_t, (size_t)probe->output_count * probe->cases);
    if (probe->kind == PROBE_ATOMIC) {
        evaluate_atomic(probe, inputs, outputs);
        return outputs;
    }
    SbForm form;
    g_assert_true(
        (accelerated ? sb_form_decode : sb_form_decode_portable)(probe->mnemonic, probe->source_count, &form));
    for (unsigned first = 0; first < probe->cases; first += SB_WARP_SIZE)
        evaluate_warp(probe, &form, inputs + first, outputs + first);
    return outputs;
}
