#include "program/trace/cells.h"

#include <inttypes.h>

#include "base/types.h"
#include "model/frequencies.h"
#include "model/totals.h"
#include "program/trace/names.h"

static SbCellResult *add_cell(SbPool *pool, const SbLog *log, const SbReplayFrame *replay, SbVariantResult *variant)
{
    const SbLaunchShape *shape = &replay->shape;
    const char *device = log->texts[replay->device];
    SbCellResult *cell = SB_APPEND(pool, variant->cells, variant->cell_count);
    *cell = (SbCellResult){
        .block = {shape->block[0], shape->block[1], shape->block[2]},
        .arch = sb_pool_printf(pool, "sm_%u", replay->arch),
        .device = device,
        .launch = SB_NEW(pool, SbProgramLaunch, 1),
    };
    *cell->launch = (SbProgramLaunch){
        replay->launch, {shape->grid[0], shape->grid[1], shape->grid[2]}, shape->shared, log->texts[replay->range]};

    /* One process may use GPUs of several models. */
    bool listed = variant->device_count == 0 && strcmp(device, variant->cells[0].device) == 0;
    for (size_t i = 0; i < variant->device_count; i++)
        listed |= strcmp(device, variant->devices[i].name) == 0;
    if (!listed && variant->device_count == 0)
        *SB_APPEND(pool, variant->devices, variant->device_count) =
            (SbDeviceResult){variant->cells[0].device, variant->provenance, variant->checks};
    if (!listed)
        *SB_APPEND(pool, variant->devices, variant->device_count) =
            (SbDeviceResult){device, variant->provenance, variant->checks};
    return cell;
}

static SbSpread spread_of(SbPool *pool, const SbDigest *digests, uint32_t runs)
{
    g_autoptr(GHashTable) frequencies = sb_frequencies_new();
    for (uint32_t run = 0; run < runs; run++)
        sb_frequencies_add(frequencies, digests[run], run);
    return sb_frequencies_spread(pool, frequencies);
}

static void add_output(SbPool *pool, SbVariantResult *variant, SbSeries *series, SbOutputResult output,
                       SbUsedTolerance used)
{
    used.output = output.name;
    output.tolerance = SB_NEW(pool, SbUsedTolerance, 1);
    *output.tolerance = used;
    *SB_APPEND(pool, series->outputs, series->output_count) = output;
    for (size_t i = 0; i < variant->tolerance_count; i++)
        if (strcmp(variant->tolerances[i].output, output.name) == 0)
            return;
    *SB_APPEND(pool, variant->tolerances, variant->tolerance_count) = used;
}

static const char *basis_of(SbPool *pool, const SbOutputFrame *frame)
{
    if (frame->count == 0)
        return "exact, since it was not measured";
    if (frame->typing == SB_TYPED_NOT)
        return "exact, since its type could not be inferred";
    return sb_pool_printf(pool, "%s; %s is inferred from the %s", frame->tolerance.basis,
                          sb_type_info(frame->type)->name,
                          frame->typing == SB_TYPED_BY_SIGNATURE ? "signature" : "values");
}

const char *sb_output_frame_name(SbPool *pool, const SbLog *log, const SbOutputFrame *frame)
{
    return frame->place.argument == SB_NO_ARGUMENT ? log->texts[frame->name] : sb_pointer_name(pool, frame->place);
}

static SbOutputResult output_of(SbPool *pool, const SbLog *log, const SbOutputFrame *frame, uint32_t runs)
{
    const SbDigest *digests = (const SbDigest *)(frame + 1);
    SbBuffer buffer = {.type = frame->type, .output_count = frame->count};
    SbOutputResult output = {
        .name = sb_output_frame_name(pool, log, frame),
        .type = frame->type,
        .count = frame->count,
        .spread = spread_of(pool, digests, MIN(frame->runs, runs)),
        .nans = frame->nans,
        .infinities = frame->infinities,
        .negative_zeros = frame->negative_zeros,
        .varying =
            frame->count ? sb_varying_from_bits(pool, (const uint64_t *)(digests + frame->runs), frame->count) : NULL,
        .between_runs = sb_totals_errors(pool, &frame->totals, &buffer, runs - 1),
    };
    /* What was not measured is not known to be close. */
    if (frame->count == 0)
        output.between_runs->outside = 1;
    return output;
}

static const char *whose_memory(SbPool *pool, const SbLog *log, const SbOutputFrame *frame, const char *name,
                                bool is_graph)
{
    if (frame->place.argument == SB_NO_ARGUMENT)
        return sb_pool_printf(pool, "%s, which no argument points to,", name);
    return frame->place.node ? sb_pool_printf(pool, "%s (of %s)%s", name, sb_short_name(pool, log->texts[frame->name]),
                                              is_graph ? ", which any node may have written," : "")
                             : name;
}

/* Of the output that was added last. */
static void add_symptom(SbPool *pool, const SbLog *log, const SbOutputFrame *frame, const char *name, bool is_graph,
                        SbVariantResult *variant)
{
    const SbCellResult *cell = &variant->cells[variant->cell_count - 1];
    const char *range = cell->launch->range;
    sb_variant_add_symptom(
        pool, variant,
        (SbSymptom){
            .kind = SB_SYMPTOM_VARIES_IN_REPLAY,
            .subject = name,
            .message = sb_pool_printf(pool, "%s differs between runs of %s%s%s",
                                      whose_memory(pool, log, frame, name, is_graph), sb_cell_text(pool, cell, false),
                                      range ? ", in NVTX range " : "", range ? range : ""),
            .evidence = SB_EVIDENCE_REPLAY,
            .cell = variant->cell_count - 1,
            .output = cell->plain.output_count - 1,
        });
}

/* All else that the launch wrote was the same in every run. */
static SbSpread spread_of_outputs(SbPool *pool, const SbOutputFrame *const *outputs, size_t count, uint32_t runs)
{
    g_autofree SbDigest *digests = g_new0(SbDigest, runs);
    for (size_t i = 0; i < count; i++)
        for (uint32_t run = 0; run < MIN(runs, outputs[i]->runs); run++)
            digests[run] =
                sb_digest((SbDigest[]){digests[run], ((const SbDigest *)(outputs[i] + 1))[run]}, 2 * sizeof(SbDigest));
    return spread_of(pool, digests, runs);
}

void sb_cells_add_replay(SbPool *pool, const SbLog *log, const SbReplayFrame *replay,
                         const SbOutputFrame *const *outputs, size_t output_count, bool leaves_some_out,
                         SbVariantResult *variant)
{
    SbSeries *series = &add_cell(pool, log, replay, variant)->plain;
    *series = (SbSeries){.runs = replay->runs,
                         .spread = leaves_some_out ? spread_of_outputs(pool, outputs, output_count, replay->runs)
                                                   : spread_of(pool, (const SbDigest *)(replay + 1), replay->runs)};
    variant->kernel.replayed++;
    for (size_t i = 0; i < output_count; i++) {
        SbOutputResult output = output_of(pool, log, outputs[i], replay->runs);
        add_output(
            pool, variant, series, output,
            (SbUsedTolerance){.tolerance = outputs[i]->tolerance.tolerance, .basis = basis_of(pool, outputs[i])});
        add_symptom(pool, log, outputs[i], output.name, log->kernels[replay->kernel]->code & SB_CODE_GRAPH, variant);
    }
    /* Where nothing varied, there is no need to tell the arrays apart, nor to know their types. */
    if (output_count == 0)
        add_output(pool, variant, series,
                   (SbOutputResult){.name = "memory", .type = SB_U8, .count = replay->size, .spread = series->spread},
                   (SbUsedTolerance){.basis = "exact"});
}

void sb_cells_add_fault(SbPool *pool, const SbLog *log, const SbFaultFrame *fault, SbVariantResult *variant)
{
    SbCellResult *cell = add_cell(pool, log, &fault->replay, variant);
    uint32_t runs = fault->replay.runs;
    cell->skipped = "it faulted";
    sb_variant_add_finding(
        pool, variant,
        &(SbFinding){
            .cause = fault->is_assert ? SB_CAUSE_ASSERT : SB_CAUSE_ILLEGAL_ACCESS,
            .message = sb_pool_printf(pool, "%s: %s", sb_cell_text(pool, cell, false), log->texts[fault->message]),
            .why =
                runs ? sb_pool_printf(pool, "It faulted in a replay, after %u runs from the same memory had not.", runs)
                     : "The program's own launch faulted, before any replay.",
            .evidence = SB_EVIDENCE_REPLAY,
            .cell = variant->cell_count - 1,
        });
}
