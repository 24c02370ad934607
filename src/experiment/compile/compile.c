#include "experiment/compile/compile.h"

#include "base/parallel.h"
#include "base/path.h"
#include "experiment/compile/arguments.h"
#include "experiment/compile/assemble.h"
#include "experiment/compile/family.h"
#include "experiment/compile/link.h"
#include "experiment/compile/registers.h"
#include "experiment/compile/targets.h"

typedef struct {
    SbPool *pool;
    SbTool tools[2];
    GPtrArray *units;
    GHashTable *by_key, *by_cell;
} Batch;

/* Only a template has to be named to the compiler, so variants that launch plain kernels share a build. */
static bool is_template(const char *name)
{
    return g_regex_match_simple("^[^(\\n]*<.*>\\s*$", name, G_REGEX_RAW, 0);
}

static bool check_options(const SbBuild *build, GError **error)
{
    for (size_t i = 0; i < build->option_count; i++)
        if (g_regex_match_simple("^--?(arch|code|gencode|gpu-architecture|gpu-code|generate-code)(=|$)",
                                 build->options[i], G_REGEX_RAW, 0))
            return sb_fail(error, build->source.at, "leave %s out of options; archs chooses the targets",
                           build->options[i]);
    return true;
}

static bool request_cell(Batch *batch, const SbCell *cell, GError **error)
{
    SbPool *pool = batch->pool;
    const SbBuild *build = cell->build;
    SbRequest request = {.build = build, .source = sb_pool_own(pool, sb_file_absolute(build->source.path), g_free)};
    const char *key = request.source;
    if (build->kind == SB_SOURCE_CUDA) {
        request.arch = cell->arch;
        for (size_t i = 0; i < cell->setup_count + cell->launch_count; i++)
            if (is_template(sb_cell_launch(cell, i)->name))
                sb_request_add_template(pool, &request, sb_cell_launch(cell, i)->name);
        if (!check_options(build, error) || !sb_request_choose_tool(pool, &request, batch->tools, error))
            return false;
        key = sb_pool_own(pool, sb_request_entry(&request), g_free);
    }
    SbUnit *unit = g_hash_table_lookup(batch->by_key, key);
    if (!unit) {
        unit = SB_NEW(pool, SbUnit, 1);
        unit->request = request;
        g_ptr_array_add(batch->units, unit);
        g_hash_table_insert(batch->by_key, (void *)key, unit);
    }
    for (size_t i = 0; !unit->debug && i < cell->setup_count + cell->launch_count; i++)
        if (sb_launch_names_fields(sb_cell_launch(cell, i)) && sb_unit_add_debug(pool, unit))
            g_ptr_array_add(batch->units, unit->debug);
    g_hash_table_insert(batch->by_cell, (void *)cell, unit);
    return true;
}

static void build_unit(void *context, size_t index)
{
    const Batch *batch = context;
    sb_unit_build(batch->pool, batch->units->pdata[index]);
}

static bool is_listed(const SbProvenance *provenance, const char *path)
{
    for (size_t i = 0; i < provenance->source_count; i++)
        if (strcmp(provenance->sources[i].name, path) == 0)
            return true;
    return false;
}

static void add_provenance(SbPool *pool, const SbUnit *unit, const SbBuild *build, SbProvenance *provenance)
{
    const SbRequest *request = &unit->request;
    if (request->tool.path && !provenance->compiler) {
        provenance->compiler = sb_pool_printf(pool, "%s %s", request->nvrtc ? "NVRTC" : "nvcc", request->tool.version);
        provenance->options = request->build->options;
        provenance->option_count = request->build->option_count;
    }
    for (size_t i = 0; i < unit->source_count; i++)
        if (!is_listed(provenance, unit->sources[i].name))
            *SB_APPEND(pool, provenance->sources, provenance->source_count) = unit->sources[i];
    for (size_t i = 0; i < build->flag_file_count; i++)
        if (!is_listed(provenance, build->flag_files[i]))
            *SB_APPEND(pool, provenance->sources, provenance->source_count) =
                (SbSetting){build->flag_files[i], sb_pool_strdup(pool, sb_file_digest(build->flag_files[i]).text)};
}

static bool take_outcome(const SbLinker *linker, const SbUnit *unit, const SbCell *cell, SbJob *job)
{
    add_provenance(linker->pool, unit, cell->build, &job->provenance);
    if (unit->error) {
        g_propagate_error(linker->error, g_error_copy(unit->error));
        return false;
    }
    for (size_t i = 0; unit->bad_template && i < cell->setup_count + cell->launch_count; i++)
        if (strcmp(sb_cell_launch(cell, i)->name, unit->request.templates[unit->bad_template - 1]) == 0)
            return sb_link_fail_template(linker, unit, sb_cell_launch(cell, i)->at);
    if (unit->failure.message)
        sb_findings_add(linker->pool, &job->failures, &unit->failure);
    return true;
}

/* An output that no kernel can write has the same bits in every run, and a reference without one compares nothing. */
static bool check_outputs(const SbJob *job, GError **error)
{
    for (const SbCell *cell = job->cells; cell < job->cells + job->cell_count; cell++)
        for (uint32_t i = 0; i < cell->buffer_count; i++) {
            const SbBuffer *buffer = &cell->buffers[i];
            if (buffer->output_count > 0 && !sb_cell_may_compute(cell, i))
                return sb_fail(error, buffer->at,
                               "no launch of the variant %s %s the output %s, so it cannot change; %s", job->variant,
                               buffer->symbol ? "uses" : "is given", buffer->name,
                               buffer->symbol ? "check its symbol, or make it no output"
                                              : "add it to a launch's args, or remove it from this variant with null");
        }
    const SbCell *reference = job->reference;
    for (uint32_t i = 0; reference && i < reference->buffer_count; i++) {
        const SbBuffer *buffer = &reference->buffers[i];
        if (buffer->length.each && sb_cell_reaches(reference, i) && !sb_cell_reaches(reference, buffer->length.buffer))
            return sb_fail(error, reference->launches[0].at,
                           "the reference is given %s but not %s, which holds its length", buffer->name,
                           reference->buffers[buffer->length.buffer].name);
    }
    for (uint32_t i = 0; reference && i < reference->buffer_count; i++)
        if (reference->buffers[i].output_count > 0 && sb_cell_reaches(reference, i))
            return true;
    return !reference ||
           sb_fail(error, reference->launches[0].at,
                   "the reference is given no output of the variant %s, so nothing would be compared with "
                   "it; add an output to its args",
                   job->variant);
}

static bool finish_job(const Batch *batch, const SbLinker *linker, SbJob *job)
{
    const SbUnit *unit = NULL;
    SbCell *cell;
    for (size_t position = 0; (cell = sb_job_next_cell(job, &position));) {
        unit = g_hash_table_lookup(batch->by_cell, cell);
        if (!take_outcome(linker, unit, cell, job))
            return false;
        if (cell->build->kind == SB_SOURCE_CUDA)
            cell->code = unit->images.items;
    }
    if (unit && unit->request.build->kind != SB_SOURCE_CUDA &&
        !sb_targets_assign(batch->pool, unit, linker->device, job, linker->error))
        return false;
    for (size_t position = 0; !job->failures.count && (cell = sb_job_next_cell(job, &position));)
        if (!sb_link_cell(linker, g_hash_table_lookup(batch->by_cell, cell), cell))
            return false;
    return job->failures.count > 0 || check_outputs(job, linker->error);
}

void sb_compile_jobs(SbPool *pool, SbJob *const *jobs, size_t count, const SbDevice *device, GError **errors)
{
    g_autoptr(GPtrArray) units = g_ptr_array_new();
    g_autoptr(GHashTable) by_key = g_hash_table_new(g_str_hash, g_str_equal), by_cell = g_hash_table_new(NULL, NULL);
    Batch batch = {.pool = pool, .units = units, .by_key = by_key, .by_cell = by_cell};
    for (size_t i = 0; i < count; i++) {
        const SbCell *cell;
        for (size_t position = 0; !errors[i] && (cell = sb_job_next_cell(jobs[i], &position));)
            request_cell(&batch, cell, &errors[i]);
    }
    sb_families_translate(pool, (SbUnit **)units->pdata, units->len);
    sb_parallel_for(units->len, build_unit, &batch);

    g_auto(SbLinker) linker = sb_linker(pool, device);
    for (size_t i = 0; i < count; i++) {
        linker.error = &errors[i];
        if (!errors[i])
            finish_job(&batch, &linker, jobs[i]);
    }
    sb_count_registers(pool, jobs, count, errors);
    if (!device->simulated)
        sb_assemble_jobs(pool, jobs, count, device, errors);
}
