#include "experiment/compile/assemble.h"

#include <math.h>

#include "base/child.h"
#include "base/parallel.h"
#include "base/path.h"
#include "base/temporary.h"
#include "experiment/compile/cache.h"
#include "experiment/compile/ptx_text.h"
#include "experiment/compile/ptxas_options.h"

/* One piece of code with one set of options, which any number of cells share. */
typedef struct {
    const SbPtxasOptions *options;
    const SbBuild *build;
    SbCode code;
    GError *error; /* owned by the pool */
    const char *complaint;
} Assembly;

typedef struct {
    SbPool *pool;
    const SbDevice *device;
    GPtrArray *assemblies;
    GHashTable *options, *by_key, *by_cell;
} Batch;

/* Leaves `output` empty, and sets the complaint, if ptxas refuses the code. */
static bool run_ptxas(SbPool *pool, Assembly *assembly, const char *target, GString *output, GError **error)
{
    enum { LONGEST_LOG = 1 << 16 };
    g_auto(SbTemporary) folder = {0};
    if (!sb_temporary_init(&folder, error))
        return false;
    g_autofree char *input = g_build_filename(folder.path, "unit.ptx", NULL),
                    *cubin = g_build_filename(folder.path, "unit.cubin", NULL), *contents = NULL;
    size_t size;
    const char *ptx = g_bytes_get_data(assembly->code.image, &size);
    if (!g_file_set_contents_full(input, ptx, (ssize_t)size, G_FILE_SET_CONTENTS_NONE, 0600, error))
        return false;

    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder,
                        (const char *[]){assembly->options->ptxas, "-arch", target, "--generate-line-info", NULL});
    g_strv_builder_addv(builder, assembly->options->words);
    g_strv_builder_addv(builder, (const char *[]){input, "-o", cubin, NULL});
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    g_autoptr(SbChild) ptxas = sb_child_start(&(SbProgram){.argv = (const char *const *)argv,
                                                           .folder = assembly->build->folder,
                                                           .most_out = LONGEST_LOG,
                                                           .most_err = LONGEST_LOG},
                                              error);
    if (!ptxas)
        return false;
    if (!sb_child_wait(ptxas, INFINITY))
        return sb_fail(error, assembly->build->source.at, "interrupted before it was compiled");
    sb_child_stop(ptxas);
    if (ptxas->status == 0 && g_file_get_contents(cubin, &contents, &size, NULL)) {
        g_string_append_len(output, contents, (ssize_t)size);
        return true;
    }
    g_string_replace(ptxas->err.text, input, sb_pool_printf(pool, "the PTX of %s", assembly->code.path), 0);
    g_autofree char *ending = sb_child_ending(ptxas), *log = g_utf8_make_valid(ptxas->err.text->str, -1);
    assembly->complaint = sb_pool_printf(pool, "ptxas failed (%s): %s", ending, g_strchomp(log));
    return true;
}

static GBytes *machine_code(const Batch *batch, Assembly *assembly)
{
    SbPool *pool = batch->pool;
    const SbCode *code = &assembly->code;
    const SbPtxasOptions *options = assembly->options;
    bool is_specific = !g_ascii_isdigit(code->target[strlen(code->target) - 1]);
    const char *target = is_specific ? code->target : sb_pool_printf(pool, "sm_%d", batch->device->arch);

    g_autoptr(GString) key =
        g_string_new_len(g_bytes_get_data(code->image, NULL), (ssize_t)g_bytes_get_size(code->image));
    g_autofree char *folder = sb_file_absolute(assembly->build->folder);
    const char *fixed[] = {options->ptxas, target, options->text, folder};
    for (size_t i = 0; i < G_N_ELEMENTS(fixed); i++)
        sb_cache_key_add(key, fixed[i]);
    g_autofree char *entry = sb_cache_entry(key);

    SbDependencies *dependencies = sb_dependencies_new(pool);
    GString *output = g_string_new(NULL);
    int64_t started = g_get_real_time();
    if (!sb_cache_load(entry, output, dependencies) && run_ptxas(pool, assembly, target, output, &assembly->error) &&
        output->len > 0) {
        g_ptr_array_add(dependencies->programs, g_strdup(options->ptxas));
        sb_dependencies_add_option_files(dependencies, options->words, g_strv_length((char **)options->words), folder);
        sb_cache_store(entry, output, dependencies, started);
    }
    sb_pool_own(pool, assembly->error, (GDestroyNotify)g_error_free);
    return sb_pool_own_bytes(pool, g_string_free_to_bytes(output));
}

static void assemble(void *context, size_t index)
{
    const Batch *batch = context;
    Assembly *assembly = batch->assemblies->pdata[index];
    const SbPtxasOptions *options = assembly->options;
    SbCode *code = &assembly->code;
    if (options->ptxas)
        code->machine_code = machine_code(batch, assembly);
    /* These two also hold where the driver compiles the PTX: in disturbed runs, and if there is no ptxas. */
    code->most_registers = options->most_registers;
    if (options->forbids_fusing)
        code->image = sb_pool_own_bytes(batch->pool, sb_ptx_text_forbid_fusing(g_bytes_get_data(code->image, NULL)));
    code->digest = sb_digest_combine((SbDigest[]){code->digest, sb_digest(options->text, strlen(options->text))}, 2);
}

static bool request(Batch *batch, const SbJob *job, const SbCell *cell, GError **error)
{
    bool by_nvcc = job->provenance.compiler && g_str_has_prefix(job->provenance.compiler, "nvcc");
    const SbPtxasOptions *options = sb_ptxas_options(batch->pool, batch->options, cell->build, by_nvcc, error);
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
        if (assembly->error)
            *error = g_error_copy(assembly->error);
        if (assembly->complaint)
            sb_findings_add(batch->pool, &job->failures,
                            &(SbFinding){.cause = SB_CAUSE_COMPILE, .message = assembly->complaint});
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
