#include "result/store/store.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <stdio.h>

#include "base/replace.h"
#include "model/shapes.h"
#include "result/store/validate.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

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

static bool fail_too_large(const char *path, GError **error)
{
    return sb_fail(error, ((SbLocation){path, 0}), "is larger than the %d MiB that a result may have",
                   SB_LARGEST_RESULT >> 20);
}

static bool fail_syntax(const char *path, const json_error_t *problem, GError **error)
{
    SbLocation at = {path, MAX(problem->line, 0)};
    if (json_error_code(problem) == json_error_invalid_utf8)
        return sb_fail(error, at, "this is not UTF-8 text (%s); save the file as UTF-8", problem->text);
    return sb_fail(error, at, "is not a samebits result, which is JSON: %s", problem->text);
}

/* It may be a pipe, whose size shows only as it is read. */
static bool load(const char *path, json_t **json, GError **error)
{
    GStatBuf status;
    if (g_stat(path, &status) == 0 && status.st_size > SB_LARGEST_RESULT)
        return fail_too_large(path, error);
    g_autoptr(FILE) stream = fopen(path, "re");
    Reading reading = {stream, 0};
    json_error_t problem;
    if (stream) {
        errno = 0;
        *json = json_load_callback(read_more, &reading, JSON_REJECT_DUPLICATES, &problem);
    }
    if (reading.total > SB_LARGEST_RESULT)
        return fail_too_large(path, error);
    /* Jansson has no message of its own for a lack of memory. */
    if (!stream || ferror(stream) || (!*json && errno == ENOMEM))
        return sb_fail(error, ((SbLocation){path, 0}), "cannot be read: %s", g_strerror(errno));
    return *json || fail_syntax(path, &problem, error);
}

SbResult *sb_result_read(SbPool *pool, const char *path, GError **error)
{
    g_autoptr(json_t) json = NULL;
    if (!load(path, &json, error))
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
