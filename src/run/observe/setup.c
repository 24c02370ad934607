/* Setup launches run as a cell of their own, and what they change becomes the inputs of the real cells. That data no
 * longer shows how it came about, so the setup is checked in another job, which runs it before each cell's launches. */
#include "model/poison.h"
#include "run/observe/observe.h"
#include "run/observe/observer.h"

static bool is_unchanged(const SbBuffer *buffer, uint32_t index, GBytes *after)
{
    if (buffer->fill == SB_FILL_DATA)
        return g_bytes_equal(buffer->data, after);
    SbPattern pattern = buffer->fill == SB_FILL_POISON ? sb_pattern_poison(buffer->type, index, 0)
                                                       : sb_pattern_constant(buffer->type, buffer->constant);
    const void *values = g_bytes_get_data(after, NULL);
    for (uint64_t i = 0; i < buffer->count; i++)
        if (sb_element_get(buffer->type, values, i) != sb_pattern_element(pattern, buffer->type, i))
            return false;
    return true;
}

static bool collect(SbObserver *observer, SbPreparation *preparation, GError **error)
{
    const SbJob *job = observer->job;
    for (uint32_t i = 0; i < observer->cell->buffer_count; i++) {
        const SbBuffer *buffer = &observer->cell->buffers[i];
        if (!buffer->output_count)
            continue;
        g_autoptr(GBytes) data =
            sb_observer_fetch(observer, sb_observer_output(observer, 0, i), sb_buffer_size(buffer), error);
        if (!data)
            return false;
        if (is_unchanged(buffer, i, data))
            continue;
        GBytes *kept = sb_pool_own_bytes(observer->pool, g_steal_pointer(&data));
        for (uint32_t cell = 0; cell < job->cell_count; cell++)
            if (job->setup_per_cell ? cell == observer->cell_index
                                    : !job->cells[cell].skipped && job->cells[cell].buffers[i].count == buffer->count)
                *SB_APPEND(observer->pool, preparation->buffers, preparation->buffer_count) =
                    (SbPrepared){cell, i, kept};
    }
    return true;
}

static bool set_up(SbObserver *observer, const SbCell *cell, SbPreparation *preparation, GError **error)
{
    g_autofree SbBuffer *buffers = g_memdup2(cell->buffers, cell->buffer_count * sizeof *buffers);
    SbCell helper = *cell;
    helper.buffers = buffers;
    helper.launches = cell->setup;
    helper.launch_count = cell->setup_count;
    for (uint32_t i = 0; i < cell->buffer_count; i++) {
        buffers[i].output_count = buffers[i].symbol || sb_cell_reaches(&helper, i) ? buffers[i].count : 0;
        buffers[i].output_offset = 0;
        buffers[i].length = (SbLength){0};
    }

    bool done = sb_observer_load(observer, &helper, SB_ROLE_HELPER, error) &&
                sb_observer_run(observer, (SbBatch){.count = 1}, error) && collect(observer, preparation, error);
    sb_observer_unload(observer);
    return done;
}

bool sb_observe_setup(SbPool *pool, const SbRunner *runner, const SbJob *job, SbPreparation *preparation,
                      GError **error)
{
    SbVariantResult variant = {0};
    SbObserver observer = sb_observer(pool, runner, job, &variant);
    observer.evidence = "setup";
    *preparation = (SbPreparation){0};
    bool ok = true;
    for (; ok && observer.cell_index < job->cell_count; observer.cell_index++) {
        const SbCell *cell = &job->cells[observer.cell_index];
        if (cell->setup_count > 0 && (job->setup_per_cell || cell == sb_first_cell(job)))
            ok = set_up(&observer, cell, preparation, error);
    }
    preparation->faults = variant.findings;
    return ok || sb_findings_have(&variant.findings, SB_KIND_FAULT);
}

static SbJob *copy_with_own_buffers(SbPool *pool, const SbJob *job)
{
    SbJob *copy = SB_NEW(pool, SbJob, 1);
    *copy = *job;
    copy->cells = SB_NEW(pool, SbCell, job->cell_count + 1);
    memcpy(copy->cells, job->cells, job->cell_count * sizeof *job->cells);
    if (job->reference) {
        copy->reference = &copy->cells[job->cell_count];
        *copy->reference = *job->reference;
    }
    for (SbCell *cell = copy->cells; cell <= copy->cells + job->cell_count; cell++)
        cell->buffers = sb_pool_own(pool, g_memdup2(cell->buffers, cell->buffer_count * sizeof *cell->buffers), g_free);
    return copy;
}

const SbJob *sb_preparation_apply(SbPool *pool, const SbPreparation *preparation, const SbJob *original)
{
    SbJob *job = copy_with_own_buffers(pool, original);
    for (const SbPrepared *prepared = preparation->buffers; prepared < preparation->buffers + preparation->buffer_count;
         prepared++) {
        SbCell *cell = &job->cells[prepared->cell];
        SbCell *receivers[] = {cell, cell == sb_first_cell(job) ? job->reference : NULL};
        for (size_t i = 0; i < G_N_ELEMENTS(receivers) && receivers[i]; i++) {
            receivers[i]->buffers[prepared->buffer].fill = SB_FILL_DATA;
            receivers[i]->buffers[prepared->buffer].data = prepared->data;
        }
    }
    return job;
}

/* A setup that runs once does so with the first cell's shapes, and need not be right for any other. */
static void prepend_setup(SbPool *pool, SbCell *cell, const SbLaunch *shapes)
{
    SbLaunch *launches = SB_NEW(pool, SbLaunch, cell->setup_count + cell->launch_count + 1);
    for (size_t i = 0; i < cell->setup_count; i++) {
        launches[i] = cell->setup[i];
        launches[i].grid = shapes[i].grid;
        launches[i].block = shapes[i].block;
        launches[i].shared = shapes[i].shared;
        launches[i].cluster = shapes[i].cluster;
    }
    /* The setup has ended before a run starts, so only the first launch's further repetitions can be dependent. */
    SbLaunch *first = launches + cell->setup_count;
    bool is_split = cell->launches[0].dependent && cell->launches[0].repeat > 1;
    memcpy(first + is_split, cell->launches, cell->launch_count * sizeof *launches);
    if (is_split) {
        first[0] = first[1];
        first[0].repeat = 1;
        first[0].after = (SbCellSteps){0};
        first[1].repeat--;
    }
    first->dependent = false;
    cell->launches = launches;
    cell->launch_count += cell->setup_count + is_split;
    cell->setup = NULL;
    cell->setup_count = 0;
}

const SbJob *sb_job_with_setup(SbPool *pool, const SbJob *original)
{
    SbJob *job = copy_with_own_buffers(pool, original);
    job->reference = NULL;
    job->runs = SB_POISON_KINDS;
    job->timeout *= 2;
    job->method = (SbMethod){0};
    for (SbCell *cell = job->cells; cell < job->cells + job->cell_count; cell++)
        if (!cell->skipped)
            prepend_setup(pool, cell, job->setup_per_cell ? cell->setup : sb_first_cell(original)->setup);
    return job;
}

void sb_variant_add_setup_runs(SbPool *pool, SbVariantResult *variant, const SbVariantResult *observed)
{
    sb_variant_add_all(pool, variant, &(SbVariantResult){.findings = observed->findings});
    for (size_t i = 0; i < observed->symptom_count; i++)
        if (g_strcmp0(observed->symptoms[i].evidence, SB_EVIDENCE_POISON) == 0)
            sb_variant_add_symptom(pool, variant, observed->symptoms[i]);
}
