#include "experiment/compile/ptxas.h"

#include <math.h>

#include "base/child.h"
#include "base/path.h"
#include "base/temporary.h"
#include "experiment/compile/cache.h"

typedef struct {
    const SbCode *code;
    const SbBuild *build;
    const SbPtxasOptions *options;
    const char *complaint;
} Invocation;

/* Leaves `output` empty, and sets the complaint, if ptxas refuses the code. */
static bool run_ptxas(SbPool *pool, Invocation *run, const char *target, GString *output, GError **error)
{
    enum { LONGEST_LOG = 1 << 16 };
    g_auto(SbTemporary) folder = {0};
    if (!sb_temporary_init(&folder, error))
        return false;
    g_autofree char *input = g_build_filename(folder.path, "unit.ptx", NULL),
                    *cubin = g_build_filename(folder.path, "unit.cubin", NULL), *contents = NULL;
    size_t size;
    const char *ptx = g_bytes_get_data(run->code->image, &size);
    if (!g_file_set_contents_full(input, ptx, (ssize_t)size, G_FILE_SET_CONTENTS_NONE, 0600, error))
        return false;

    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char *[]){run->options->ptxas, "-arch", target, "--generate-line-info", NULL});
    g_strv_builder_addv(builder, run->options->words);
    g_strv_builder_addv(builder, (const char *[]){input, "-o", cubin, NULL});
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    g_autoptr(SbChild) ptxas = sb_child_start(&(SbProgram){.argv = (const char *const *)argv,
                                                           .folder = run->build->folder,
                                                           .most_out = LONGEST_LOG,
                                                           .most_err = LONGEST_LOG},
                                              error);
    if (!ptxas)
        return false;
    if (!sb_child_wait(ptxas, INFINITY))
        return sb_fail(error, run->build->source.at, "interrupted before it was compiled");
    sb_child_stop(ptxas);
    if (ptxas->status == 0 && g_file_get_contents(cubin, &contents, &size, NULL)) {
        g_string_append_len(output, contents, (ssize_t)size);
        return true;
    }
    g_string_replace(ptxas->err.text, input, sb_pool_printf(pool, "the PTX of %s", run->code->path), 0);
    g_autofree char *ending = sb_child_ending(ptxas), *log = g_utf8_make_valid(ptxas->err.text->str, -1);
    run->complaint = sb_pool_printf(pool, "ptxas failed (%s): %s", ending, g_strchomp(log));
    return true;
}

SbPtxasOutput sb_ptxas(SbPool *pool, const SbCode *code, const SbBuild *build, const SbPtxasOptions *options,
                       const char *arch)
{
    bool is_specific = !g_ascii_isdigit(code->target[strlen(code->target) - 1]);
    const char *target = is_specific ? code->target : arch;
    Invocation run = {.code = code, .build = build, .options = options};
    GError *error = NULL;

    g_autoptr(GString) key =
        g_string_new_len(g_bytes_get_data(code->image, NULL), (ssize_t)g_bytes_get_size(code->image));
    g_autofree char *folder = sb_file_absolute(build->folder);
    const char *fixed[] = {options->ptxas, target, options->text, folder};
    for (size_t i = 0; i < G_N_ELEMENTS(fixed); i++)
        sb_cache_key_add(key, fixed[i]);
    g_autofree char *entry = sb_cache_entry(key);

    SbDependencies *dependencies = sb_dependencies_new(pool);
    GString *output = g_string_new(NULL);
    int64_t started = g_get_real_time();
    if (!sb_cache_load(entry, output, dependencies) && run_ptxas(pool, &run, target, output, &error) &&
        output->len > 0) {
        g_ptr_array_add(dependencies->programs, g_strdup(options->ptxas));
        sb_dependencies_add_option_files(dependencies, options->words, g_strv_length((char **)options->words), folder);
        sb_cache_store(entry, output, dependencies, started);
    }
    return (SbPtxasOutput){sb_pool_own_bytes(pool, g_string_free_to_bytes(output)), run.complaint,
                           sb_pool_own(pool, error, (GDestroyNotify)g_error_free)};
}
