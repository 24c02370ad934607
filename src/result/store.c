#include "result/store.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <stdio.h>

#include "base/replace.h"
#include "model/shapes.h"
#include "result/validate.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

static int append(const char *text, size_t size, void *string)
{
    g_string_append_len(string, text, (ssize_t)size);
    return 0;
}

char *sb_result_text(const SbResult *result)
{
    g_autoptr(json_t) json = json_pack("{si}", "format", SB_RESULT_FORMAT);
    json_object_update_new(json, sb_shape_write(&sb_shape_result, result, &(SbCodec){0}));
    GString *text = g_string_new(NULL);
    json_dump_callback(json, append, text, JSON_COMPACT);
    g_string_append_c(text, '\n');
    return g_string_free(text, false);
}

bool sb_result_write(const SbResult *result, const char *path, GError **error)
{
    g_autofree char *text = sb_result_text(result);
    return sb_file_replace(path, text, strlen(text), error);
}

typedef struct {
    FILE *stream;
    size_t total;
} Reading;

static size_t read_more(void *buffer, size_t room, void *context)
{
    static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf";
    Reading *reading = context;
    size_t size = fread(buffer, 1, room, reading->stream), mark = sizeof BYTE_ORDER_MARK - 1;
    if (reading->total == 0 && size >= mark && memcmp(buffer, BYTE_ORDER_MARK, mark) == 0)
        memset(buffer, ' ', mark);
    reading->total += size;
    return reading->total > SB_LARGEST_RESULT ? 0 : size;
}

static json_t *load(const char *path, GError **error)
{
    GStatBuf status;
    Reading reading = {fopen(path, "re"), 0};
    if (!reading.stream) {
        sb_error_set(error, (SbLocation){path, 0}, "cannot be read: %s", g_strerror(errno));
        return NULL;
    }
    bool huge = g_stat(path, &status) == 0 && status.st_size > SB_LARGEST_RESULT;
    json_error_t problem = {0};
    json_t *json = huge ? NULL : json_load_callback(read_more, &reading, JSON_REJECT_DUPLICATES, &problem);
    if (!json && (huge || reading.total > SB_LARGEST_RESULT))
        sb_error_set(error, (SbLocation){path, 0}, "is larger than the %d MiB that a result may have",
                     SB_LARGEST_RESULT >> 20);
    else if (!json && ferror(reading.stream))
        sb_error_set(error, (SbLocation){path, 0}, "cannot be read: %s", g_strerror(errno));
    else if (!json)
        sb_error_set(error, (SbLocation){path, MAX(problem.line, 0)},
                     "is not a samebits result, which is JSON in UTF-8: %s", problem.text);
    fclose(reading.stream);
    return json;
}

SbResult *sb_result_read(SbPool *pool, const char *path, GError **error)
{
    g_autoptr(json_t) json = load(path, error);
    if (!json)
        return NULL;
    json_int_t format = json_integer_value(json_object_get(json, "format"));
    if (format != SB_RESULT_FORMAT) {
        sb_error_set(error, (SbLocation){path, 0},
                     format > 0 ? "was written by a newer samebits" : "is not a samebits result");
        return NULL;
    }
    SbResult *result = SB_NEW(pool, SbResult, 1);
    if (sb_shape_read(&sb_shape_result, json, result, &(SbCodec){.pool = pool}, error) &&
        sb_result_validate(result, error))
        return result;
    g_prefix_error(error, "%s: ", path);
    return NULL;
}
