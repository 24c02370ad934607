#include "run/observe/observer.h"

#include "base/interrupt.h"

SbObserver sb_observer(SbPool *pool, const SbRunner *runner, const SbJob *job, SbVariantResult *variant)
{
    return (SbObserver){
        .pool = pool,
        .runner = runner,
        .memory = runner->backend->memory ? runner->backend->memory : &sb_host_memory,
        .job = job,
        .variant = variant,
        .cell_index = (uint32_t)(sb_first_cell(job) - job->cells),
    };
}

bool sb_observer_load(SbObserver *observer, const SbCell *cell, SbRole role, GError **error)
{
    observer->cell = cell;
    observer->is_helper = role == SB_ROLE_HELPER;
    const SbRunner *runner = observer->runner;
    return runner->backend->load(runner->state, observer->job, cell, role, &observer->batch_limit, error);
}

void sb_observer_unload(SbObserver *observer)
{
    observer->runner->backend->unload(observer->runner->state);
    g_clear_pointer(&observer->digests, g_free);
    g_clear_pointer(&observer->initial_digests, g_free);
    observer->cell = NULL;
}

void sb_observer_report(SbObserver *observer, SbSymptom symptom)
{
    symptom.cell = observer->cell_index;
    symptom.evidence = observer->evidence;
    sb_variant_add_symptom(observer->pool, observer->variant, symptom);
}

bool sb_observer_has_explanation(const SbObserver *observer)
{
    const SbVariantResult *variant = observer->variant;
    for (size_t i = 0; i < variant->symptom_count; i++)
        if (variant->symptoms[i].kind == SB_SYMPTOM_HOLDS_POISON ||
            variant->symptoms[i].kind == SB_SYMPTOM_FOLLOWS_POISON)
            return true;
    return sb_findings_have(&variant->findings, SB_KIND_DEFECT);
}

static void add_finding(SbObserver *observer, SbFinding finding)
{
    finding.cell = observer->cell_index;
    finding.evidence = observer->evidence;
    if (observer->is_helper)
        finding.message = sb_pool_printf(observer->pool, "in the %s: %s", observer->evidence, finding.message);
    sb_variant_add_finding(observer->pool, observer->variant, &finding);
}

static void add_coverage(SbObserver *observer, const SbRunCoverage *reached)
{
    SbVariantCoverage *coverage = &observer->variant->coverage;
    sb_coverage_add_lines(observer->pool, coverage, reached);
    SbOutputUse use = reached->wrote_output ? SB_OUTPUTS_WRITTEN : SB_OUTPUTS_UNTOUCHED;
    coverage->outputs = MAX(coverage->outputs, use);
}

bool sb_observer_run(SbObserver *observer, SbBatch batch, GError **error)
{
    if (sb_interrupted())
        return sb_fail(error, SB_NOWHERE, "interrupted");
    g_free(observer->digests);
    observer->digests = g_new0(SbDigest, batch.count * observer->cell->buffer_count);

    g_autoptr(SbPool) scratch = sb_pool_new();
    SbOutcome outcome = {.pool = scratch, .digests = observer->digests};
    if (!observer->runner->backend->run(observer->runner->state, &batch, &outcome, error))
        return false;
    for (size_t i = 0; i < outcome.findings.count; i++)
        add_finding(observer, outcome.findings.items[i]);
    if (!observer->variant->printed)
        observer->variant->printed = sb_pool_strdup(observer->pool, outcome.printed);
    if (outcome.batch_limit)
        observer->batch_limit = outcome.batch_limit;
    observer->seconds = outcome.seconds;
    observer->sms = outcome.sms;
    observer->has_coverage = outcome.coverage;
    if (outcome.coverage && !observer->is_helper)
        add_coverage(observer, outcome.coverage);
    return !sb_findings_have(&outcome.findings, SB_KIND_FAULT);
}

SbAddress sb_observer_output(const SbObserver *observer, uint32_t slot, uint32_t buffer)
{
    return observer->runner->backend->output(observer->runner->state, slot, buffer);
}

SbDigest sb_observer_digest(const SbObserver *observer, uint32_t slot, uint32_t buffer)
{
    return observer->digests[slot * observer->cell->buffer_count + buffer];
}

GBytes *sb_observer_fetch(const SbObserver *observer, SbAddress address, uint64_t size, GError **error)
{
    g_autofree void *data = g_try_malloc(MAX(size, 1));
    if (!data) {
        g_autofree char *amount = g_format_size_full(size, G_FORMAT_SIZE_IEC_UNITS);
        sb_error_set(error, observer->job->at, "the host has no room for a buffer of %s", amount);
        return NULL;
    }
    if (!observer->memory->download(observer->runner->state, data, address, size, error))
        return NULL;
    return g_bytes_new_take(g_steal_pointer(&data), size);
}
