#include "result/store.h"

#include "base/replace.h"
#include "model/shapes.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

static int append(const char *text, size_t size, void *string)
{
    g_string_append_len(string, text, (ssize_t)size);
    return 0;
}

bool sb_result_write(const SbResult *result, const char *path, GError **error)
{
    g_autoptr(json_t) json = json_pack("{si}", "format", SB_RESULT_FORMAT);
    json_object_update_new(json, sb_shape_write(&sb_shape_result, result, &(SbCodec){0}));
    g_autoptr(GString) text = g_string_new(NULL);
    json_dump_callback(json, append, text, JSON_COMPACT);
    g_string_append_c(text, '\n');
    return sb_file_replace(path, text->str, text->len, error);
}

SbResult *sb_result_read(SbPool *pool, const char *path, GError **error)
{
    json_error_t problem;
    g_autoptr(json_t) json = json_load_file(path, JSON_REJECT_DUPLICATES, &problem);
    if (!json) {
        sb_error_set(error, (SbLocation){path, problem.line}, "%s", problem.text);
        return NULL;
    }
    json_int_t format = json_integer_value(json_object_get(json, "format"));
    if (format != SB_RESULT_FORMAT) {
        sb_error_set(error, (SbLocation){path, 0},
                     format > 0 ? "was written by a newer samebits" : "is not a samebits result");
        return NULL;
    }
    SbResult *result = SB_NEW(pool, SbResult, 1);
    if (sb_shape_read(&sb_shape_result, json, result, &(SbCodec){.pool = pool}, error))
        return result;
    g_prefix_error(error, "%s: ", path);
    return NULL;
}
