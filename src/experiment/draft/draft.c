#include "experiment/draft/draft.h"

#include "experiment/draft/headers.h"
#include "experiment/draft/text.h"
#include "experiment/spec/files.h"

/* New enough for nearly every kernel to be compiled in, and old enough for every toolkit in use. */
#define DRAFT_ARCH "sm_90"

static const char introduction[] =
    "# A draft by `samebits init`. Make what it guessed match your program, then run `samebits run THIS_FILE`. Until\n"
    "# then a finding may come from a guess. Buffers that a kernel may write became outputs. Take the init off an output\n"
    "# that the kernel should fill: it then starts as poison, which shows any element left unwritten.\n";

static const char settings[] =
    "runs: 100                  # for each block size and architecture\n"
    "# archs: [sm_80, sm_90]    # compile targets; without this, the device's own\n"
    "# contract: bitwise        # what must hold for exit status 0; without this, tolerance\n"
    "# tolerance: {atol: 1e-6, rtol: 1e-4}   # without this, one is derived and printed\n"
    "# sim: {runs: 10}          # on the simulator; its params can give a smaller size\n\n";

static void write_variants(SbPool *pool, const SbGuess *const *guesses, size_t count, GString *out)
{
    g_string_append(out,
                    "# One variant for each kernel. Kernels that work together belong in one variant's launch list.\n"
                    "variants:\n");
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < count; i++) {
        const char *name = guesses[i]->sketch->short_name;
        while (!g_hash_table_add(taken, (void *)name))
            name = sb_pool_printf(pool, "%s_%zu", name, i + 1);
        g_string_append_printf(out, "%s  %s:\n", i ? "\n" : "", sb_yaml_quote(pool, name));
        g_autoptr(GString) keys = g_string_new(NULL);
        sb_guess_write(pool, guesses[i], keys);
        g_auto(GStrv) lines = g_strsplit(g_strchomp(keys->str), "\n", -1);
        for (char **line = lines; *line; line++)
            g_string_append_printf(out, "    %s\n", *line);
    }
}

static void write_failure(const SbUnit *unit, GString *out)
{
    enum { MOST_LINES = 6 };
    g_auto(GStrv) lines = g_strsplit(unit->failure.message, "\n", -1);
    g_string_append(out, "#\n# The source does not compile by itself, so it may need include or options:\n");
    for (size_t i = 0; i < MOST_LINES && lines[i]; i++) {
        for (char *c = lines[i]; *c; c++)
            *c = g_ascii_isprint(*c) ? *c : '?';
        g_string_append_printf(out, "#   %s\n", lines[i]);
    }
}

/* Compiles again for each missing header that the project around the source has. */
static bool build_unit(SbPool *pool, const char *path, SbUnit *unit, GError **error)
{
    enum { MOST_FOLDERS = 8 };
    SbBuild *build = SB_NEW(pool, SbBuild, 1);
    *build = (SbBuild){.source = {path, SB_NOWHERE}, .folder = "."};
    SbRequest request = {
        .build = build, .source = sb_pool_own(pool, g_canonicalize_filename(path, NULL), g_free), .arch = DRAFT_ARCH};
    if (!sb_source_kind(path, SB_NOWHERE, &build->kind, error) ||
        (build->kind == SB_SOURCE_CUDA && !sb_request_choose_tool(pool, &request, (SbTool[2]){0}, error)))
        return false;
    for (;;) {
        *unit = (SbUnit){.request = request};
        sb_unit_build(pool, unit);
        const char *folder = unit->failure.message ? sb_missing_header_folder(pool, path, unit->failure.message) : NULL;
        if (!folder || build->include_count == MOST_FOLDERS)
            return !unit->error || sb_fail(error, SB_NOWHERE, "%s", unit->error->message);
        *SB_APPEND(pool, build->include, build->include_count) = folder;
    }
}

static void write_source(SbPool *pool, const SbBuild *build, GString *out)
{
    const char *path = build->source.path;
    g_string_append_printf(out, "source: %s%s\n", sb_yaml_quote(pool, path),
                           g_path_is_absolute(path) ? "" : "   # from the folder of this file");
    for (size_t i = 0; i < build->include_count; i++)
        g_string_append_printf(out, "%s%s%s", i ? ", " : "include: [", sb_yaml_quote(pool, build->include[i]),
                               i + 1 == build->include_count ? "]\n" : "");
}

SbDraftExperiment *sb_draft_new(SbPool *pool, const char *source_path, GError **error)
{
    SbUnit *unit = SB_NEW(pool, SbUnit, 1);
    if (!build_unit(pool, source_path, unit, error))
        return NULL;
    const SbHostCode *host = sb_host_code(pool, unit);
    SbSketches sketches = sb_sketch_kernels(pool, unit, host);
    if (!sketches.count) {
        sb_error_set(error, SB_NOWHERE, "found no kernel in %s%s%s", source_path, unit->failure.message ? "\n" : "",
                     unit->failure.message ? unit->failure.message : "");
        return NULL;
    }
    SbDraftExperiment *draft = SB_NEW(pool, SbDraftExperiment, 1);
    draft->unit = unit;
    for (size_t i = 0; i < sketches.count; i++)
        *SB_APPEND(pool, draft->guesses, draft->guess_count) = sb_guess_new(pool, &sketches.items[i], &sketches, host);
    return draft;
}

char *sb_draft_text(const SbDraftExperiment *draft)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    GString *out = g_string_new(introduction);
    if (draft->unit->failure.message)
        write_failure(draft->unit, out);
    write_source(pool, draft->unit->request.build, out);
    g_string_append(out, settings);
    if (draft->guess_count == 1)
        sb_guess_write(pool, draft->guesses[0], out);
    else
        write_variants(pool, draft->guesses, draft->guess_count, out);
    return g_string_free(out, false);
}

char *sb_draft_experiment(const char *source_path, GError **error)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    const SbDraftExperiment *draft = sb_draft_new(pool, source_path, error);
    return draft ? sb_draft_text(draft) : NULL;
}
