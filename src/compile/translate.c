#include "compile/translate.h"

#include "base/interrupt.h"
#include "compile/ptx_text.h"

static void free_translation(void *object)
{
    SbTranslation *translation = object;
    g_string_free(translation->ptx, true);
    g_string_free(translation->log, true);
    g_ptr_array_unref(translation->files);
    g_free(translation);
}

SbTranslation *sb_translation_new(SbPool *pool)
{
    SbTranslation *translation = g_new(SbTranslation, 1);
    *translation = (SbTranslation){
        .ptx = g_string_new(NULL), .log = g_string_new(NULL), .files = g_ptr_array_new_with_free_func(g_free)};
    return sb_pool_own(pool, translation, free_translation);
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
