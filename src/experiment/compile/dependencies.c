/* A compile depends on the files that it read, and also on those that it looked for in vain: a header that turns up
 * earlier in the search shadows another, and one that turns up at all changes __has_include. No compiler lists those.
 * So every name that may have been looked for is tried in every folder that may have been searched. */
#include "experiment/compile/dependencies.h"

#include <sys/stat.h>

#include "base/path.h"

enum { FILES, PROGRAMS, FOLDERS, NAMES, NEIGHBOURS, LIST_COUNT };

static GPtrArray *new_strings(SbPool *pool)
{
    return sb_pool_new_list(pool, g_free);
}

SbDependencies *sb_dependencies_new(SbPool *pool)
{
    SbDependencies *dependencies = SB_NEW(pool, SbDependencies, 1);
    *dependencies =
        (SbDependencies){.files = new_strings(pool), .folders = new_strings(pool), .programs = new_strings(pool)};
    return dependencies;
}

SbDigestText sb_file_digest(const char *path)
{
    g_autofree char *contents = NULL;
    size_t size;
    return g_file_get_contents(path, &contents, &size, NULL) ? sb_digest_text(sb_digest(contents, size))
                                                             : (SbDigestText){""};
}

static void add_option_file(SbDependencies *dependencies, const char *name, const char *folder)
{
    g_autofree char *joined = g_path_is_absolute(name) ? g_strdup(name) : g_build_filename(folder, name, NULL);
    g_autofree char *path = sb_file_absolute(joined), *text = NULL;
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) ||
        g_ptr_array_find_with_equal_func(dependencies->files, path, g_str_equal, NULL))
        return;
    g_ptr_array_add(dependencies->files, g_strdup(path));
    g_auto(GStrv) words = NULL;
    int count;
    if (g_file_get_contents(path, &text, NULL, NULL) &&
        g_shell_parse_argv(g_strdelimit(text, "\r", ' '), &count, &words, NULL))
        sb_dependencies_add_option_files(dependencies, (const char *const *)words, count, folder);
    else
        dependencies->incomplete |= !text || *g_strstrip(text);
}

/* Each stage of nvcc has a way to name such a file, and a list of options may be packed into one word for it. So the
 * word is split in every way that it may be meant, and the pieces that are files count. */
void sb_dependencies_add_option_files(SbDependencies *dependencies, const char *const *words, size_t count,
                                      const char *folder)
{
    static const char *const separators[] = {"=@", "=@,", "=@, "};
    for (size_t i = 0; i < count; i++) {
        if (!g_regex_match_simple("-optf|-options-file|-specs|(^|[=, ])@", words[i], G_REGEX_RAW, 0))
            continue;
        g_autofree char *both =
            g_strjoin("=", words[i], i + 1 < count ? words[i + 1] : "",
                      i + 2 < count && g_str_has_prefix(words[i + 1], "-X") ? words[i + 2] : NULL, NULL);
        for (size_t k = 0; k < G_N_ELEMENTS(separators); k++) {
            g_auto(GStrv) pieces = g_strsplit_set(both, separators[k], -1);
            for (char **piece = pieces; *piece; piece++)
                add_option_file(dependencies, *piece, folder);
        }
    }
}

typedef struct {
    GPtrArray *lists[LIST_COUNT];
    GHashTable *listed[LIST_COUNT];
    GRegex *mention, *unknowable;
} Survey;

static void list(Survey *survey, int which, const char *text)
{
    if (g_hash_table_contains(survey->listed[which], text))
        return;
    char *copy = g_strdup(text);
    g_ptr_array_add(survey->lists[which], copy);
    g_hash_table_add(survey->listed[which], copy);
}

/* False if the file makes the compile depend on something that cannot be followed. */
static bool survey_file(Survey *survey, const char *path)
{
    g_autofree char *text = NULL, *folder = g_path_get_dirname(path);
    if (!g_file_get_contents(path, &text, NULL, NULL) || g_regex_match(survey->unknowable, text, 0, NULL))
        return false;
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(survey->mention, text, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *quote = g_match_info_fetch(match, 1), *name = g_match_info_fetch(match, 2);
        /* A name that a macro makes may be looked for beside this file. */
        if (!*quote) {
            list(survey, FOLDERS, folder);
            continue;
        }
        g_autofree char *beside = g_path_is_absolute(name) ? g_strdup(name) : g_build_filename(folder, name, NULL);
        list(survey, NAMES, name);
        if (*quote == '"' || g_path_is_absolute(name))
            list(survey, NEIGHBOURS, beside);
    }
    return true;
}

static bool survey_all(Survey *survey, const SbDependencies *dependencies)
{
    const GPtrArray *files = dependencies->files, *folders = survey->lists[FOLDERS];
    for (size_t i = 0; i < dependencies->programs->len; i++)
        list(survey, PROGRAMS, dependencies->programs->pdata[i]);
    for (size_t i = 0; i < dependencies->folders->len; i++)
        list(survey, FOLDERS, dependencies->folders->pdata[i]);
    for (size_t i = 0; i < files->len; i++) {
        list(survey, FILES, files->pdata[i]);
        if (!survey_file(survey, files->pdata[i]))
            return false;
    }
    /* The names under which a macro or an option may have included a file. */
    for (size_t i = 0; i < files->len; i++)
        for (size_t k = 0; k < folders->len; k++) {
            const char *path = files->pdata[i], *folder = folders->pdata[k];
            if (g_str_has_prefix(path, folder) && path[strlen(folder)] == '/')
                list(survey, NAMES, path + strlen(folder) + 1);
        }
    return true;
}

/* Raises `*latest` to the time of the file's last change. */
static void add_presence(GString *state, const char *path, int64_t *latest)
{
    struct stat status;
    bool present = stat(path, &status) == 0 && !S_ISDIR(status.st_mode);
    g_string_append_c(state, present ? '+' : '-');
    if (present)
        *latest = MAX(*latest, status.st_ctim.tv_sec * G_USEC_PER_SEC + status.st_ctim.tv_nsec / 1000);
}

static SbDigestText state_of(const char **const *lists, int64_t *latest)
{
    g_autoptr(GString) state = g_string_new(NULL), path = g_string_new(NULL);
    for (const char **file = lists[FILES]; *file; file++) {
        g_string_append(state, sb_file_digest(*file).text);
        add_presence(state, *file, latest);
    }
    for (const char **name = lists[PROGRAMS]; *name; name++) {
        g_autofree char *program = strchr(*name, '/') ? g_strdup(*name) : g_find_program_in_path(*name);
        g_autofree char *stamp = program ? sb_file_stamp(program) : NULL;
        g_string_append_printf(state, "%s\n", stamp ? stamp : "");
    }
    for (const char **folder = lists[FOLDERS]; *folder; folder++)
        for (const char **name = lists[NAMES]; *name; name++) {
            g_string_printf(path, "%s/%s", *folder, *name);
            add_presence(state, path->str, latest);
        }
    for (const char **neighbour = lists[NEIGHBOURS]; *neighbour; neighbour++)
        add_presence(state, *neighbour, latest);
    return sb_digest_text(sb_digest(state->str, state->len));
}

static GRegex *new_regex(SbPool *pool, const char *pattern)
{
    return sb_pool_own(pool, g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE | G_REGEX_OPTIMIZE, 0, NULL),
                       (GDestroyNotify)g_regex_unref);
}

GVariant *sb_dependencies_snapshot(const SbDependencies *dependencies, int64_t started)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    Survey survey = {
        /* An #include of a name or of a macro; __has_include; and a name in brackets, which may go to a macro for it.
         */
        .mention = new_regex(pool, "(?|^[ \\t]*#[ \\t]*include\\w*+[ \\t]*([\"<]?)([^\">\\r\\n]+)|"
                                   "__has_include\\w*[\\s\\\\]*\\([\\s\\\\]*([\"<])([^\">\\r\\n]+)|"
                                   "\\([ \\t]*([\"<])([\\w./+-]+)[\">][ \\t]*\\))"),
        .unknowable = new_regex(pool, "^[ \\t]*#[ \\t]*(el)?if(.|\\\\\\r?\\n)*?__has_include\\w*[ \\t]*\\([ \\t]*\\w|"
                                      "^[^/*\\n]*\\b__(DATE|TIME|TIMESTAMP)__\\b"),
    };
    for (int i = 0; i < LIST_COUNT; i++) {
        survey.lists[i] = new_strings(pool);
        survey.listed[i] =
            sb_pool_own(pool, g_hash_table_new(g_str_hash, g_str_equal), (GDestroyNotify)g_hash_table_unref);
    }
    if (dependencies->incomplete || !survey_all(&survey, dependencies))
        return NULL;
    const char **lists[LIST_COUNT];
    for (int i = 0; i < LIST_COUNT; i++) {
        g_ptr_array_add(survey.lists[i], NULL);
        lists[i] = (const char **)survey.lists[i]->pdata;
    }
    int64_t latest = 0;
    SbDigestText state = state_of(lists, &latest);
    /* A file that was saved while the compiler ran may not be what it read. */
    return latest < started ? g_variant_new("(^aay^aay^aay^aay^aay^ay)", lists[FILES], lists[PROGRAMS], lists[FOLDERS],
                                            lists[NAMES], lists[NEIGHBOURS], state.text)
                            : NULL;
}

bool sb_dependencies_restore(GVariant *snapshot, SbDependencies *dependencies)
{
    const char **lists[LIST_COUNT], *state;
    g_variant_get(snapshot, "(^a&ay^a&ay^a&ay^a&ay^a&ay^&ay)", &lists[FILES], &lists[PROGRAMS], &lists[FOLDERS],
                  &lists[NAMES], &lists[NEIGHBOURS], &state);
    bool holds = strcmp(state, state_of(lists, &(int64_t){0}).text) == 0;
    for (const char **file = lists[FILES]; holds && *file; file++)
        g_ptr_array_add(dependencies->files, g_strdup(*file));
    for (int i = 0; i < LIST_COUNT; i++)
        g_free(lists[i]);
    return holds;
}
