#include "experiment/draft/draft.h"

#include "base/path.h"
#include "experiment/draft/first_guess.h"
#include "experiment/draft/headers.h"
#include "experiment/draft/text.h"
#include "experiment/spec/files.h"

/* New enough for nearly every kernel to be compiled in, and old enough for every toolkit in use. */
#define DRAFT_ARCH "sm_90"

static const char introduction[] =
    "# A draft by `samebits init`. Make what it guessed match your program, then run `samebits run THIS_FILE`. Until\n"
    "# then a finding may come from a guess. Buffers that a kernel may write became outputs. Take the init off one\n"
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

static bool take_project_flags(SbPool *pool, SbBuild *build, SbDraftExperiment *draft, GError **error)
{
    if (build->kind != SB_SOURCE_CUDA || !sb_compile_commands_find(pool, build->source.path, &draft->commands))
        return true;
    const SbCompileFlags *flags = sb_compile_commands_flags(pool, &draft->commands, build->source.path, error);
    if (!flags)
        return false;
    build->options = flags->options;
    build->option_count = flags->option_count;
    for (size_t i = 0; i < flags->include_count; i++)
        *SB_APPEND(pool, build->include, build->include_count) = flags->include[i];
    return true;
}

/* Compiles again for each missing header that the project around the source has. */
static bool build_unit(SbPool *pool, const char *path, SbUnit *unit, SbDraftExperiment *draft, GError **error)
{
    enum { MOST_FOLDERS = 8 };
    SbBuild *build = SB_NEW(pool, SbBuild, 1);
    *build = (SbBuild){.source = {path, SB_NOWHERE}, .folder = "."};
    SbRequest request = {
        .build = build, .source = sb_pool_own(pool, g_canonicalize_filename(path, NULL), g_free), .arch = DRAFT_ARCH};
    if (!sb_source_kind(path, SB_NOWHERE, &build->kind, error) || !take_project_flags(pool, build, draft, error) ||
        (build->kind == SB_SOURCE_CUDA && !sb_request_choose_tool(pool, &request, (SbTool[2]){0}, error)))
        return false;
    for (;;) {
        *unit = (SbUnit){.request = request};
        sb_unit_build(pool, unit);
        const char *folder = unit->failure.message ? sb_missing_header_folder(pool, path, unit->failure.message) : NULL;
        if (!folder || draft->include_count == MOST_FOLDERS)
            return !unit->error || sb_fail(error, SB_NOWHERE, "%s", unit->error->message);
        *SB_APPEND(pool, build->include, build->include_count) = folder;
        *SB_APPEND(pool, draft->include, draft->include_count) = folder;
    }
}

/* With absolute paths the draft can be saved anywhere, so they are absolute if the one that the user typed is. */
static bool has_absolute_paths(const SbDraftExperiment *draft)
{
    return g_path_is_absolute(draft->header ? draft->header : draft->unit->request.build->source.path);
}

static const char *path_text(SbPool *pool, const SbDraftExperiment *draft, const char *path)
{
    bool expands = has_absolute_paths(draft) && !g_path_is_absolute(path);
    return sb_yaml_quote(pool, expands ? sb_pool_own(pool, sb_file_absolute(path), g_free) : path);
}

static void write_commands(SbPool *pool, const SbDraftExperiment *draft, GString *out)
{
    const SbCommandChoice *commands = &draft->commands;
    const char *file = path_text(pool, draft, commands->file.path);
    if (!commands->like && !commands->output) {
        g_string_append_printf(out, "compile_commands: %s\n", file);
        return;
    }
    g_string_append_printf(out, "compile_commands: {file: %s", file);
    if (commands->like)
        g_string_append_printf(out, ", like: %s", path_text(pool, draft, commands->like));
    if (commands->output)
        g_string_append_printf(out, ", output: %s", sb_yaml_quote(pool, commands->output));
    g_string_append(out, "}   # a guess among several commands\n");
}

static void write_source(SbPool *pool, const SbDraftExperiment *draft, GString *out)
{
    const char *path = draft->unit->request.build->source.path;
    if (draft->header)
        sb_yaml_comment(out,
                        sb_pool_printf(pool, "%s does not compile by itself, so the source is a file that includes it.",
                                       sb_file_name(pool, draft->header)));
    g_string_append_printf(out, "source: %s%s\n", path_text(pool, draft, path),
                           has_absolute_paths(draft) ? "" : "   # from the folder of this file");
    if (draft->commands.file.path)
        write_commands(pool, draft, out);
    for (size_t i = 0; i < draft->include_count; i++)
        g_string_append_printf(out, "%s%s%s", i ? ", " : "include: [", path_text(pool, draft, draft->include[i]),
                               i + 1 == draft->include_count ? "]\n" : "");
}

static SbDraftExperiment *compile_draft(SbPool *pool, const char *path, GError **error)
{
    SbUnit *unit = SB_NEW(pool, SbUnit, 1);
    SbDraftExperiment *draft = SB_NEW(pool, SbDraftExperiment, 1);
    draft->unit = unit;
    return build_unit(pool, path, unit, draft, error) ? draft : NULL;
}

static bool declares(const SbUnit *unit, const SbSketch *sketch)
{
    for (size_t i = 0; i < unit->declarations.count; i++)
        if (strcmp(unit->declarations.items[i].name, sketch->family) == 0)
            return true;
    return false;
}

/* Of all the unit's kernels, or of those that `header` declares if that is not NULL. */
static void add_guesses(SbPool *pool, SbDraftExperiment *draft, const SbUnit *header)
{
    const SbHostCode *host = sb_host_code(pool, draft->unit);
    SbSketches sketches = sb_sketch_kernels(pool, draft->unit, host);
    for (size_t i = 0; i < sketches.count; i++)
        if (!header || declares(header, &sketches.items[i]))
            *SB_APPEND(pool, draft->guesses, draft->guess_count) =
                sb_guess_new(pool, &sketches.items[i], &sketches, host);
}

/* A file of kernels often counts on what was included before it. NULL if no neighbour supplies that. */
static SbDraftExperiment *draft_through_includer(SbPool *pool, const SbUnit *header)
{
    const char *path = header->request.build->source.path, *includer = sb_including_source(pool, path);
    SbDraftExperiment *draft = includer ? compile_draft(pool, includer, NULL) : NULL;
    if (!draft || draft->unit->failure.message)
        return NULL;
    draft->header = path;
    add_guesses(pool, draft, header);
    return draft->guess_count ? draft : NULL;
}

SbDraftExperiment *sb_draft_new(SbPool *pool, const char *source_path, GError **error)
{
    SbDraftExperiment *draft = compile_draft(pool, source_path, error);
    if (!draft)
        return NULL;
    const char *failure = draft->unit->failure.message;
    SbDraftExperiment *whole = failure ? draft_through_includer(pool, draft->unit) : NULL;
    if (whole)
        return whole;
    add_guesses(pool, draft, NULL);
    if (draft->guess_count)
        return draft;
    sb_error_set(error, SB_NOWHERE, "found no kernel in %s%s%s", source_path, failure ? "\n" : "",
                 failure ? failure : "");
    return NULL;
}

char *sb_draft_text(const SbDraftExperiment *draft)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    GString *out = g_string_new(introduction);
    if (draft->unit->failure.message)
        write_failure(draft->unit, out);
    write_source(pool, draft, out);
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
