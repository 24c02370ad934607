#include "experiment/compile/translate.h"

#include "base/interrupt.h"
#include "base/path.h"
#include "binary/ptx_text.h"
#include "experiment/compile/cache.h"

static void free_translation(void *object)
{
    SbTranslation *translation = object;
    g_string_free(translation->ptx, true);
    g_string_free(translation->log, true);
    g_free(translation);
}

SbTranslation *sb_translation_new(SbPool *pool)
{
    SbTranslation *translation = g_new(SbTranslation, 1);
    *translation = (SbTranslation){
        .ptx = g_string_new(NULL), .log = g_string_new(NULL), .dependencies = sb_dependencies_new(pool)};
    return sb_pool_own(pool, translation, free_translation);
}

static void add_path_to_key(GString *key, const char *path)
{
    g_autofree char *absolute = sb_file_absolute(path);
    sb_cache_key_add(key, absolute);
}

bool sb_request_uses_folder(const SbRequest *request)
{
    g_autofree char *environment = sb_toolkit_environment();
    g_autofree char *runtime_header = g_build_filename(request->build->folder, "cuda_runtime.h", NULL);
    return request->build->option_count || *environment || g_file_test(runtime_header, G_FILE_TEST_EXISTS);
}

char *sb_request_entry(const SbRequest *request)
{
    const SbBuild *build = request->build;
    g_autoptr(GString) key = g_string_new(NULL);
    g_autofree char *environment = sb_toolkit_environment(), *stamp = sb_file_stamp(request->tool.path);
    SbDigestText contents = sb_file_digest(request->source);
    const char *fixed[] = {request->tool.path, request->tool.version, stamp,        environment,
                           request->arch,      request->source,       contents.text};
    for (size_t i = 0; i < G_N_ELEMENTS(fixed); i++)
        sb_cache_key_add(key, fixed[i]);
    if (sb_request_uses_folder(request))
        add_path_to_key(key, build->folder);
    sb_cache_key_add(key, NULL);
    for (size_t i = 0; i < build->include_count; i++)
        add_path_to_key(key, build->include[i]);
    sb_cache_key_add(key, NULL);
    for (size_t i = 0; i < request->template_count; i++)
        sb_cache_key_add(key, request->templates[i]);
    sb_cache_key_add(key, NULL);
    for (size_t i = 0; i < build->option_count; i++)
        sb_cache_key_add(key, build->options[i]);
    return sb_cache_entry(key);
}

bool sb_translate(const SbRequest *request, SbTranslation *result, GError **error)
{
    if (!sb_interrupted() && !(request->nvrtc ? sb_nvrtc_translate : sb_nvcc_translate)(request, result, error))
        return false;
    sb_ptx_text_settle_files(result->ptx);
    return result->ptx->len || !sb_interrupted() ||
           sb_fail(error, request->build->source.at, "interrupted before it was compiled");
}

size_t sb_request_template_index(const SbRequest *request, const char *name)
{
    size_t index = 0;
    while (index < request->template_count && strcmp(request->templates[index], name) != 0)
        index++;
    return index;
}

void sb_request_add_template(SbPool *pool, SbRequest *request, const char *name)
{
    if (sb_request_template_index(request, name) == request->template_count)
        *SB_APPEND(pool, request->templates, request->template_count) = name;
}

const char **sb_translation_instances(SbPool *pool, const SbTranslation *translation, size_t template_count)
{
    const char **symbols = SB_NEW(pool, const char *, template_count);
    for (char *mark = translation->ptx->str; (mark = strstr(mark, SB_INSTANCE_MARK));) {
        uint64_t index = g_ascii_strtoull(mark + strlen(SB_INSTANCE_MARK), &mark, 10);
        if (index < template_count)
            symbols[index] = sb_pool_printf(pool, "%.*s", (int)strcspn(mark + 1, "\n"), mark + 1);
    }
    return symbols;
}
