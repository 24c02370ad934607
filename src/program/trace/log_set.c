#include "program/trace/log_set.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/replace.h"

static int by_suffix(const void *left, const void *right)
{
    return strverscmp(*(char *const *)left, *(char *const *)right);
}

/* The paths of those that exist. */
static GPtrArray *list_members(const char *path)
{
    GPtrArray *members = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *folder = g_path_get_dirname(path), *first = g_path_get_basename(path);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        if (g_str_has_prefix(name, first) &&
            g_regex_match_simple("^(\\.rank\\d+)?(\\.process\\d+)?\\z", name + strlen(first), G_REGEX_RAW, 0))
            g_ptr_array_add(members, g_strconcat(path, name + strlen(first), NULL));
    g_ptr_array_sort(members, by_suffix);
    return members;
}

static SbLog *read_log(SbPool *pool, const char *path, GError **error)
{
    GMappedFile *file = sb_pool_own(pool, g_mapped_file_new(path, false, error), (GDestroyNotify)g_mapped_file_unref);
    return file ? sb_log_parse(pool, sb_pool_strdup(pool, path), g_mapped_file_get_contents(file),
                               g_mapped_file_get_length(file), error)
                : NULL;
}

bool sb_log_set_read(SbPool *pool, const char *path, SbLogSet *set, GError **error)
{
    *set = (SbLogSet){.path = path};
    g_autoptr(GPtrArray) members = list_members(path);
    for (unsigned i = 0; i < members->len; i++) {
        SbLog *log = read_log(pool, members->pdata[i], error);
        if (!log)
            return false;
        log->suffix = log->path + strlen(path);
        *SB_APPEND(pool, set->logs, set->count) = log;
    }
    return true;
}

/* As `mktemp` leaves it. */
static bool is_empty(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size == 0;
}

/* A process that is still running holds a lock on its log. */
static bool is_in_use(const char *path)
{
    int file = open(path, O_WRONLY | O_CLOEXEC);
    bool locked = file >= 0 && flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (file >= 0)
        close(file);
    return locked;
}

static bool can_be_replaced(const char *path, GError **error)
{
    if (!sb_is_record(path) && !is_empty(path))
        return sb_fail(error, (SbLocation){path, 0}, "is not a record, and would be replaced; give another name");
    /* One of a newer format may be of use to a newer samebits. */
    g_autoptr(SbPool) scratch = sb_pool_new();
    if (!is_empty(path) && !read_log(scratch, path, error)) {
        g_prefix_error(error, "--record will not replace it: ");
        return false;
    }
    return !is_in_use(path) ||
           sb_fail(error, (SbLocation){path, 0},
                   "is being written by another trace; give each its own name, or trace the launcher");
}

bool sb_log_set_remove(const char *path, GError **error)
{
    g_autoptr(GPtrArray) members = list_members(path);
    for (unsigned i = 0; i < members->len; i++)
        if (!can_be_replaced(members->pdata[i], error))
            return false;
    for (unsigned i = 0; i < members->len; i++)
        if (unlink(members->pdata[i]) != 0)
            return sb_fail(error, (SbLocation){members->pdata[i], 0}, "cannot be replaced: %s", g_strerror(errno));
    return true;
}

static bool seal(const SbLog *log, bool succeeded, GError **error)
{
    SbFrame end = {sizeof end, SB_FRAME_END};
    int file = open(log->path, O_WRONLY | O_APPEND | O_CLOEXEC);
    bool sealed = file >= 0 && ftruncate(file, (off_t)log->size) == 0 &&
                  (log->whole || log->cut || !succeeded || write(file, &end, sizeof end) == sizeof end);
    if (!sealed)
        sb_error_set(error, (SbLocation){log->path, 0}, "cannot be written: %s", g_strerror(errno));
    if (file >= 0)
        close(file);
    return sealed;
}

bool sb_log_set_seal(const char *path, bool succeeded, GError **error)
{
    SbLogHeader empty = {.version = SB_LOG_VERSION, .rank = SB_NO_RANK};
    memcpy(empty.magic, SB_RECORD_MAGIC, sizeof empty.magic);
    g_autoptr(SbPool) pool = sb_pool_new();
    SbLogSet set;
    if ((!g_file_test(path, G_FILE_TEST_EXISTS) && !sb_file_replace(path, &empty, sizeof empty, error)) ||
        !sb_log_set_read(pool, path, &set, error))
        return false;
    for (size_t i = 0; i < set.count; i++)
        if (!is_in_use(set.logs[i]->path) && !seal(set.logs[i], succeeded, error))
            return false;
    return true;
}

const char *sb_process_text(SbPool *pool, const SbLog *log)
{
    const char *word = strstr(log->suffix, ".process"), *number = word ? word + strlen(".process") : NULL;
    if (!g_str_has_prefix(log->suffix, ".rank"))
        return number ? sb_pool_printf(pool, "process %s", number) : "";
    return sb_pool_printf(pool, "rank %d%s%s", log->rank, number ? ", process " : "", number ? number : "");
}
