#include "experiment/compile/assemble.h"

#include "base/parallel.h"
#include "binary/ptx_text.h"
#include "experiment/compile/ptxas.h"

/* One piece of code with one set of options, which any number of cells share. */
typedef struct {
    const SbPtxasOptions *options;
    const SbBuild *build;
    SbCode code;
    SbPtxasOutput output;
} Assembly;

typedef struct {
    SbPool *pool;
    const SbDevice *device;
    GPtrArray *assemblies;
    GHashTable *options, *by_key, *by_cell;
} Batch;

static void assemble(void *context, size_t index)
{
    const Batch *batch = context;
    Assembly *assembly = batch->assemblies->pdata[index];
    const SbPtxasOptions *options = assembly->options;
    SbCode *code = &assembly->code;
    if (options->ptxas)
        assembly->output = sb_ptxas(batch->pool, code, assembly->build, options,
                                    sb_pool_printf(batch->pool, "sm_%d", batch->device->arch));
    code->machine_code = assembly->output.cubin;
    /* These two also hold where the driver compiles the PTX: in disturbed runs, and if there is no ptxas. */
    code->most_registers = options->most_registers;
    if (options->forbids_fusing)
        code->image = sb_pool_own_bytes(batch->pool, sb_ptx_text_forbid_fusing(g_bytes_get_data(code->image, NULL)));
    code->digest = sb_digest_combine((SbDigest[]){code->digest, sb_digest(options->text, strlen(options->text))}, 2);
}

static bool request(Batch *batch, const SbJob *job, const SbCell *cell, GError **error)
{
    const SbPtxasOptions *options =
        sb_ptxas_options(batch->pool, batch->options, cell->build, sb_job_built_by_nvcc(job), error);
    if (!options || !*options->text)
        return options;
    const char *key = sb_pool_printf(batch->pool, "%p %p", (const void *)cell->code, (const void *)options);
    Assembly *assembly = g_hash_table_lookup(batch->by_key, key);
    if (!assembly) {
        assembly = SB_NEW(batch->pool, Assembly, 1);
        *assembly = (Assembly){.options = options, .build = cell->build, .code = *cell->code};
        g_ptr_array_add(batch->assemblies, assembly);
        g_hash_table_insert(batch->by_key, (char *)key, assembly);
    }
    g_hash_table_insert(batch->by_cell, (void *)cell, assembly);
    return true;
}

static void take_outcomes(const Batch *batch, SbJob *job, GError **error)
{
    SbCell *cell;
    for (size_t position = 0; !*error && (cell = sb_job_next_cell(job, &position));) {
        const Assembly *assembly = g_hash_table_lookup(batch->by_cell, cell);
        if (!assembly)
            continue;
        cell->code = &assembly->code;
        if (assembly->output.error)
            *error = g_error_copy(assembly->output.error);
        if (assembly->output.complaint)
            sb_findings_add(batch->pool, &job->failures,
                            &(SbFinding){.cause = SB_CAUSE_COMPILE, .message = assembly->output.complaint});
    }
}

void sb_assemble_jobs(SbPool *pool, SbJob *const *jobs, size_t count, const SbDevice *device, GError **errors)
{
    g_autoptr(GPtrArray) assemblies = g_ptr_array_new();
    g_autoptr(GHashTable) options = g_hash_table_new(g_str_hash, g_str_equal),
                          by_key = g_hash_table_new(g_str_hash, g_str_equal), by_cell = g_hash_table_new(NULL, NULL);
    Batch batch = {pool, device, assemblies, options, by_key, by_cell};
    for (size_t i = 0; i < count; i++) {
        const SbCell *cell;
        for (size_t position = 0;
             !errors[i] && !jobs[i]->failures.count && (cell = sb_job_next_cell(jobs[i], &position));)
            if (cell->code->is_ptx)
                request(&batch, jobs[i], cell, &errors[i]);
    }
    sb_parallel_for(assemblies->len, assemble, &batch);
    for (size_t i = 0; i < count; i++)
        take_outcomes(&batch, jobs[i], &errors[i]);
}
