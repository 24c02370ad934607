/* Runs a probe as the simulator does: warp by warp, from gathered chunks. */
#include "wgmma/probe.h"

enum { LANES = THREADS / SB_WGMMA_WARPS };

typedef struct {
    SbWgmmaOptions options;
    SbWgmmaFactors factors;
    void *accumulators[SB_WGMMA_MOST_ACCUMULATORS];
    const void *a_registers[SB_WGMMA_A_REGISTERS];
    uint8_t a_bytes[SB_WGMMA_A_CHUNKS * SB_MATRIX_CHUNK_SIZE], b_bytes[SB_WGMMA_MOST_B_CHUNKS * SB_MATRIX_CHUNK_SIZE];
} Warp;

static void gather(const uint8_t *shared, const uint32_t *addresses, size_t count, uint8_t *bytes)
{
    for (size_t i = 0; i < count; i++) {
        g_assert_cmpuint(addresses[i], <, SHARED_SIZE);
        memcpy(bytes + i * SB_MATRIX_CHUNK_SIZE, shared + addresses[i], SB_MATRIX_CHUNK_SIZE);
    }
}

static void load_warp(const Probe *probe, const Operands *controls, const uint8_t *shared, Operands *registers,
                      size_t index, Warp *warp)
{
    const SbWgmmaOp *op = &probe->op;
    uint32_t addresses[SB_WGMMA_MOST_B_CHUNKS];
    warp->options = probe->options;
    warp->options.scale_d = controls->scale_d;
    warp->factors = (SbWgmmaFactors){.b_bytes = warp->b_bytes, .metadata = &registers->metadata[index * LANES]};
    g_assert_null(sb_wgmma_b_chunks(op, controls->b_descriptor, probe->options.transpose_b, addresses));
    gather(shared, addresses, op->b_chunk_count, warp->b_bytes);
    if (probe->a_in_registers) {
        for (int i = 0; i < SB_WGMMA_A_REGISTERS; i++)
            warp->a_registers[i] = &registers->a[i][index * LANES];
        warp->factors.a_registers = warp->a_registers;
    } else {
        g_assert_null(sb_wgmma_a_chunks(op, controls->a_descriptor, probe->options.transpose_a, index, addresses));
        gather(shared, addresses, SB_WGMMA_A_CHUNKS, warp->a_bytes);
        warp->factors.a_bytes = warp->a_bytes;
    }
    for (int i = 0; i < op->accumulator_count; i++)
        warp->accumulators[i] = &registers->d[i][index * LANES];
}

void probe_evaluate(const Probe *probe, const uint8_t *shared, Operands *operands)
{
    for (size_t i = 0; i < SB_WGMMA_WARPS; i++) {
        Warp warp;
        load_warp(probe, operands, shared, operands, i, &warp);
        sb_wgmma_compute(&probe->op, &warp.options, &warp.factors, warp.accumulators);
    }
}

void probe_flow(const Probe *probe, const Operands *operands, const uint8_t *shared_masks, Operands *masks)
{
    for (size_t i = 0; i < SB_WGMMA_WARPS; i++) {
        Warp warp;
        load_warp(probe, operands, shared_masks, masks, i, &warp);
        sb_wgmma_flow(&probe->op, &warp.options, &warp.factors, &operands->metadata[i * LANES], warp.accumulators);
    }
}
