#include "experiment/compile/registers.h"

#include "base/parallel.h"
#include "experiment/compile/link.h"
#include "experiment/compile/ptxas.h"
#include "ptx/polling.h"

static const char SIMULATED_ARCH[] = "sm_90";

/* One piece of code with one target and one set of options, which any number of cells share. */
typedef struct {
    SbPool *pool;
    const SbJob *job;
    const SbCell *cell; /* the first of them */
    bool cooperative;   /* in any of them */
    const SbCode *counted;
} Count;

static bool may_poll(const SbCode *code)
{
    g_autoptr(SbPool) scratch = sb_pool_new();
    const SbPtxModule *module = sb_ptx_parse(scratch, code, code->path, NULL);
    for (size_t i = 0; module && i < code->kernel_count; i++) {
        const SbPtxFunction *kernel = sb_ptx_kernel(module, code->kernels[i].entry);
        SbIdiomTable idioms = sb_idiom_table_new(scratch, module);
        if (kernel && sb_find_polling(&idioms, sb_ptx_flows(scratch, module, kernel)))
            return true;
    }
    return false;
}

static bool assemble(SbPool *pool, const SbCell *cell, const SbPtxasOptions *options, const char *arch, SbCode *machine)
{
    *machine = (SbCode){.image = sb_ptxas(pool, cell->code, cell->build, options, arch).cubin};
    return g_bytes_get_size(machine->image) > 0 && sb_cubin_describe(pool, machine);
}

static const SbCode *with_registers(SbPool *pool, const SbCode *code, const SbCode *machine)
{
    SbCode *copy = SB_NEW(pool, SbCode, 1);
    *copy = *code;
    copy->kernels = SB_NEW(pool, SbKernel, code->kernel_count);
    for (size_t i = 0; i < code->kernel_count; i++) {
        copy->kernels[i] = code->kernels[i];
        for (size_t j = 0; j < machine->kernel_count; j++)
            if (strcmp(machine->kernels[j].entry, code->kernels[i].entry) == 0)
                copy->kernels[i].registers = machine->kernels[j].registers;
    }
    return copy;
}

static void count_registers(void *counts, size_t index)
{
    Count *count = ((GPtrArray *)counts)->pdata[index];
    const SbCell *cell = count->cell;
    if (!count->cooperative && !may_poll(cell->code))
        return;
    g_autoptr(SbPool) scratch = sb_pool_new();
    const SbPtxasOptions *options = sb_ptxas_find(scratch, cell->build, sb_job_built_by_nvcc(count->job));
    SbCode machine;
    /* A toolkit may have dropped the target of PTX that came compiled. */
    if (options &&
        (assemble(scratch, cell, options, cell->arch, &machine) ||
         (strcmp(cell->arch, SIMULATED_ARCH) != 0 && assemble(scratch, cell, options, SIMULATED_ARCH, &machine))))
        count->counted = with_registers(count->pool, cell->code, &machine);
}

static char *key_of(const SbCell *cell)
{
    GString *key = g_string_new(NULL);
    g_string_printf(key, "%p %s %s", (const void *)cell->code, cell->arch, cell->build->folder);
    for (size_t i = 0; i < cell->build->option_count; i++)
        g_string_append_printf(key, "\n%s", cell->build->options[i]);
    return g_string_free(key, false);
}

typedef struct {
    SbPool *pool;
    GPtrArray *counts;
    GHashTable *by_key, *by_cell;
} Batch;

static void request(Batch *batch, const SbJob *job, const SbCell *cell)
{
    g_autofree char *key = key_of(cell);
    Count *count = g_hash_table_lookup(batch->by_key, key);
    if (!count) {
        count = g_new(Count, 1);
        *count = (Count){.pool = batch->pool, .job = job, .cell = cell};
        g_ptr_array_add(batch->counts, count);
        g_hash_table_insert(batch->by_key, g_steal_pointer(&key), count);
    }
    for (size_t i = 0; i < cell->setup_count + cell->launch_count; i++)
        count->cooperative |= sb_cell_launch(cell, i)->cooperative;
    g_hash_table_insert(batch->by_cell, (void *)cell, count);
}

void sb_count_registers(SbPool *pool, SbJob *const *jobs, size_t count, GError *const *errors)
{
    g_autoptr(GPtrArray) counts = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                          by_cell = g_hash_table_new(NULL, NULL);
    Batch batch = {pool, counts, by_key, by_cell};
    SbCell *cell;
    for (size_t i = 0; i < count; i++)
        for (size_t position = 0;
             !errors[i] && !jobs[i]->failures.count && (cell = sb_job_next_cell(jobs[i], &position));)
            if (cell->code->is_ptx)
                request(&batch, jobs[i], cell);
    sb_parallel_for(counts->len, count_registers, counts);
    for (size_t i = 0; i < count; i++)
        for (size_t position = 0; !errors[i] && (cell = sb_job_next_cell(jobs[i], &position));) {
            const Count *done = g_hash_table_lookup(by_cell, cell);
            if (done && done->counted)
                cell->code = done->counted;
        }
}
