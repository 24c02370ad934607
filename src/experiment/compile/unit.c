#include "experiment/compile/unit.h"

#include "base/demangle.h"
#include "binary/ptx_text.h"
#include "experiment/compile/cache.h"
#include "experiment/spec/files.h"
#include "ptx/describe.h"

static bool can_preprocess(const SbTool *nvcc, const SbBuild *build)
{
    for (size_t i = 0; nvcc->path && i < build->option_count; i++)
        if (sb_toolkit_names_host_compiler(build->options[i]))
            return true;
    return nvcc->path && !nvcc->shortfall;
}

bool sb_request_choose_tool(SbPool *pool, SbRequest *request, SbTool found[2], GError **error)
{
    SbCompiler wanted = request->build->compiler;
    SbTool *nvcc = &found[0], *nvrtc = &found[1];
    if (wanted != SB_COMPILER_NVRTC && !nvcc->path && !nvcc->problem)
        *nvcc = sb_toolkit_nvcc(pool);
    request->nvrtc =
        wanted == SB_COMPILER_NVRTC || (wanted == SB_COMPILER_ANY && !can_preprocess(nvcc, request->build));
    if (request->nvrtc && !nvrtc->path && !nvrtc->problem)
        *nvrtc = sb_toolkit_nvrtc(pool);
    /* With no other choice, nvcc says itself what it lacks. */
    request->nvrtc &= wanted == SB_COMPILER_NVRTC || nvrtc->path || !nvcc->path;
    request->tool = request->nvrtc ? *nvrtc : *nvcc;
    return request->tool.path || sb_fail(error, request->build->source.at, "cannot compile %s: %s",
                                         request->build->source.path, request->tool.problem);
}

SbUnit *sb_unit_add_debug(SbPool *pool, SbUnit *unit)
{
    const SbBuild *plain = unit->request.build;
    if (plain->kind != SB_SOURCE_CUDA)
        return NULL;
    SbBuild *build = SB_NEW(pool, SbBuild, 1);
    *build = *plain;
    build->options = SB_NEW(pool, const char *, plain->option_count + 2);
    for (size_t i = 0; i < plain->option_count; i++) {
        if (sb_options_collide(plain->options[i], "-G"))
            return NULL;
        build->options[i] = plain->options[i];
    }
    build->options[build->option_count++] = "-G";
    /* A struct must have the fields that it has in the code that runs. */
    build->options[build->option_count++] = "-U__CUDACC_DEBUG__";
    unit->debug = SB_NEW(pool, SbUnit, 1);
    *unit->debug = (SbUnit){.request = unit->request, .is_debug = true};
    unit->debug->request.build = build;
    return unit->debug;
}

bool sb_unit_recall(SbPool *pool, SbUnit *unit)
{
    g_autofree char *entry = sb_request_entry(&unit->request);
    SbTranslation *translation = sb_translation_new(pool);
    unit->translation = sb_cache_load(entry, translation->ptx, translation->dependencies) ? translation : NULL;
    return unit->translation;
}

static bool translate(SbPool *pool, SbUnit *unit, GError **error)
{
    if (unit->translation || sb_unit_recall(pool, unit))
        return true;
    int64_t started = g_get_real_time();
    g_autofree char *entry = sb_request_entry(&unit->request);
    unit->translation = sb_translation_new(pool);
    if (!sb_translate(&unit->request, unit->translation, error))
        return false;
    if (unit->translation->ptx->len > 0)
        sb_cache_store(entry, unit->translation->ptx, unit->translation->dependencies, started);
    return true;
}

static const char *user_path(SbPool *pool, const SbUnit *unit, const char *path)
{
    return strcmp(path, unit->request.source) == 0 ? unit->request.build->source.path
                                                   : sb_file_resolve(pool, unit->request.build->folder, path);
}

/* The front end writes "file(12): error", and the host's preprocessor "file:12:3: fatal error". */
static void add_failure(SbPool *pool, SbUnit *unit, char *log)
{
    const char *message = sb_demangle_text(pool, sb_pool_own(pool, g_utf8_make_valid(g_strchomp(log), -1), g_free));
    unit->failure = (SbFinding){.cause = SB_CAUSE_COMPILE, .message = *message ? message : "the compiler wrote no PTX"};
    if (unit->request.nvrtc)
        unit->failure.repair = "NVRTC compiles only device code; if host code is the cause, use compiler: nvcc";
    g_autoptr(GRegex) regex = g_regex_new("^(\\S.*?)(?|\\((\\d+)\\)|:(\\d+)(?::\\d+)?): (?:\\w+ )?error",
                                          G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(regex, log, 0, &match))
        return;
    g_autofree char *file = g_match_info_fetch(match, 1), *number = g_match_info_fetch(match, 2);
    int line = (int)g_ascii_strtoll(number, NULL, 10);
    if (strcmp(file, SB_TEMPLATE_FILE) == 0 || strcmp(file, "__nv_name_map") == 0) {
        /* NVRTC's list of names starts on its second line. Later errors only follow from the first. */
        unit->bad_template = CLAMP(line - unit->request.nvrtc, 1, (int)unit->request.template_count);
        const char *first = strstr(message, file);
        unit->failure.message = sb_pool_printf(pool, "%.*s", (int)strcspn(first, "\n"), first);
        return;
    }
    unit->failure.sites = SB_NEW(pool, SbSite, 1);
    unit->failure.sites[0] = (SbSite){.file = user_path(pool, unit, file), .line = line};
    unit->failure.site_count = 1;
}

static void add_toolkit_folder(SbPool *pool, SbCode *code, const char *folder)
{
    *SB_APPEND(pool, code->toolkit_folders, code->toolkit_folder_count) = sb_pool_strdup(pool, folder);
}

/* The first file of each of these names shows where the toolkit, the C library and the host compiler keep theirs. */
static void find_toolkit_folders(SbPool *pool, const SbUnit *unit, const GPtrArray *files, SbCode *code)
{
    static const char *const landmarks[] = {"/cuda_runtime.h", "/crt/host_config.h", "/cuda/std/cstdint",
                                            "/features.h",     "/stddef.h",          "/cmath"};
    enum { OF_THE_TOOLKIT = 3 };
    for (size_t k = 0; k < (unit->request.nvrtc ? OF_THE_TOOLKIT : G_N_ELEMENTS(landmarks)); k++)
        for (size_t i = 0; i < files->len; i++)
            if (g_str_has_suffix(files->pdata[i], landmarks[k])) {
                g_autofree char *folder = g_path_get_dirname(files->pdata[i]);
                add_toolkit_folder(pool, code, folder);
                break;
            }
}

static bool is_toolkit_file(const SbCode *code, const char *path)
{
    for (size_t i = 0; i < code->toolkit_folder_count; i++)
        if (g_str_has_prefix(path, code->toolkit_folders[i]) && path[strlen(code->toolkit_folders[i])] == '/')
            return true;
    return false;
}

static void add_source(SbPool *pool, SbUnit *unit, const char *path)
{
    *SB_APPEND(pool, unit->sources, unit->source_count) =
        (SbSetting){user_path(pool, unit, path), sb_pool_strdup(pool, sb_file_digest(path).text)};
    g_autoptr(GBytes) text =
        unit->request.build->kind == SB_SOURCE_CUDA ? sb_file_read_source(path, SB_NOWHERE, NULL) : NULL;
    if (text && g_bytes_get_size(text))
        sb_source_kernels(pool, g_bytes_get_data(text, NULL), &unit->declarations);
}

static bool describe(SbPool *pool, const SbUnit *unit, SbCode *code, GError **error)
{
    const SbBuild *build = unit->request.build;
    code->path = build->source.path;
    if (!code->is_ptx) {
        code->digest = sb_digest(g_bytes_get_data(code->image, NULL), g_bytes_get_size(code->image));
        return true;
    }
    if (!g_bytes_get_size(code->image))
        return sb_fail(error, build->source.at, "%s is empty", code->path);
    const char *text = g_bytes_get_data(code->image, NULL);
    add_toolkit_folder(pool, code, "/usr/include");
    g_auto(GStrv) folders = sb_ptx_text_library_folders(text);
    for (char **folder = folders; *folder; folder++)
        add_toolkit_folder(pool, code, *folder);
    return sb_ptx_describe(
        pool, code, build->kind == SB_SOURCE_PTX ? code->path : sb_pool_printf(pool, "the PTX of %s", code->path),
        error);
}

static bool build_source(SbPool *pool, SbUnit *unit, GError **error)
{
    const SbFileSpec *source = &unit->request.build->source;
    g_autoptr(GBytes) text = sb_file_read_source(source->path, source->at, error);
    if (!text || !translate(pool, unit, error))
        return false;
    const SbTranslation *translation = unit->translation;
    const GPtrArray *files = translation->dependencies->files;
    if (!translation->ptx->len) {
        add_failure(pool, unit, translation->log->str);
        return true;
    }
    SbCode *code = SB_APPEND(pool, unit->images.items, unit->images.count);
    code->is_ptx = true;
    code->image = sb_pool_own_bytes(pool, g_bytes_new_static(translation->ptx->str, translation->ptx->len));
    if (unit->is_debug)
        return true;
    find_toolkit_folders(pool, unit, files, code);
    unit->instances = sb_translation_instances(pool, translation, unit->request.template_count);
    if (!describe(pool, unit, code, error))
        return false;
    if (g_strcmp0(code->target, unit->request.arch) != 0)
        return sb_fail(error, source->at,
                       "%s was compiled for %s, not %s; take -arch out of the options' files and NVCC_APPEND_FLAGS",
                       source->path, code->target, unit->request.arch);
    for (size_t i = 0; i < files->len; i++) {
        const char *path = files->pdata[i];
        if (strcmp(path, unit->request.source) != 0 && !is_toolkit_file(code, path))
            add_source(pool, unit, path);
    }
    return true;
}

static bool read_compiled(SbPool *pool, SbUnit *unit, GError **error)
{
    const SbBuild *build = unit->request.build;
    bool is_ptx = build->kind == SB_SOURCE_PTX;
    GBytes *file =
        sb_pool_own_bytes(pool, is_ptx ? sb_file_read_source(build->source.path, build->source.at, error)
                                       : sb_file_read(build->source.path, build->source.at, SB_LARGEST_SOURCE, error));
    if (!file || (!is_ptx && !sb_binary_read(pool, file, build->source.path, build->source.at, &unit->images, error)))
        return false;
    if (is_ptx)
        *SB_APPEND(pool, unit->images.items, unit->images.count) = (SbCode){.image = file, .is_ptx = true};
    for (size_t i = 0; i < unit->images.count; i++)
        if (!describe(pool, unit, &unit->images.items[i], error))
            return false;
    return true;
}

void sb_unit_build(SbPool *pool, SbUnit *unit)
{
    add_source(pool, unit, unit->request.source);
    if (!(unit->request.build->kind == SB_SOURCE_CUDA ? build_source : read_compiled)(pool, unit, &unit->error))
        sb_pool_own(pool, unit->error, (GDestroyNotify)g_error_free);
}
