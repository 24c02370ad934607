/* nvcc prints "#$ NAME=VALUE" for each variable that it sets, and "#$ COMMAND" for each stage. */
#include "experiment/compile/nvcc_log.h"

#include "base/path.h"

#define PREFIX "#$ "

/* NULL if `line` is no command. */
static char **command_of(const char *line)
{
    char **words = NULL;
    if (g_str_has_prefix(line, PREFIX) && !g_regex_match_simple("^...(\\w+=|--)", line, G_REGEX_RAW, 0))
        g_shell_parse_argv(line + strlen(PREFIX), NULL, &words, NULL);
    return words;
}

/* NULL if `line` does not set that variable. */
static const char *value_of(const char *line, const char *name)
{
    g_autofree char *start = g_strconcat(PREFIX, name, "=", NULL);
    return g_str_has_prefix(line, start) ? line + strlen(start) : NULL;
}

static void add_folder(SbDependencies *dependencies, const char *path, const char *folder)
{
    g_autofree char *joined = g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(folder, path, NULL);
    g_ptr_array_add(dependencies->folders, sb_file_absolute(joined));
}

static void read_nvcc_line(const char *line, SbDependencies *dependencies)
{
    static const char *const parts[][2] = {
        {"_HERE_", "nvcc.profile"}, {"CICC_PATH", "cicc"}, {"NVVMIR_LIBRARY_DIR", "libdevice.10.bc"}};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (value_of(line, parts[i][0]))
            g_ptr_array_add(dependencies->programs, g_build_filename(value_of(line, parts[i][0]), parts[i][1], NULL));
    g_auto(GStrv) command = command_of(line);
    if (command && g_strv_contains((const char *const *)command, "-E"))
        g_ptr_array_add(dependencies->programs, g_strdup(command[0]));
}

void sb_nvcc_log_extract(GString *log, const char *folder, SbDependencies *dependencies)
{
    g_autoptr(GRegex) ignored = g_regex_new("^ignoring \\w+ directory \"(.*)\"$", G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) chatter = g_regex_new(
        "^(# --error 0x\\w+ --|  as it is a non-system directory .*|clang -cc1 version .*)$", G_REGEX_RAW, 0, NULL);
    g_auto(GStrv) lines = g_strsplit(log->str, "\n", -1);
    g_string_truncate(log, 0);
    bool in_search_path = false;
    for (char **line = lines; *line; line++) {
        g_autoptr(GMatchInfo) match = NULL;
        if (g_str_has_prefix(*line, PREFIX)) {
            read_nvcc_line(*line, dependencies);
        } else if (g_regex_match(ignored, *line, 0, &match)) {
            g_autofree char *path = g_match_info_fetch(match, 1);
            add_folder(dependencies, path, folder);
        } else if (g_str_has_suffix(*line, " search starts here:") || strcmp(*line, "End of search list.") == 0) {
            in_search_path = **line == '#';
        } else if (in_search_path && **line == ' ') {
            add_folder(dependencies, *line + 1, folder);
        } else if (!g_regex_match(chatter, *line, 0, NULL)) {
            g_string_append_printf(log, "%s%s", *line, line[1] ? "\n" : "");
        }
    }
}

static char *find_program(const char *name, const char *search_path)
{
    g_auto(GStrv) folders = g_strsplit(search_path, ":", -1);
    for (char **folder = folders; *folder; folder++) {
        g_autofree char *path = g_build_filename(*folder, name, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_EXECUTABLE))
            return g_steal_pointer(&path);
    }
    return g_strdup(name);
}

char **sb_nvcc_log_command(const char *log, const char *program)
{
    g_auto(GStrv) lines = g_strsplit(log, "\n", -1);
    const char *search_path = "";
    for (char **line = lines; *line; line++) {
        if (value_of(*line, "PATH"))
            search_path = value_of(*line, "PATH");
        g_auto(GStrv) command = command_of(*line);
        if (command && strcmp(command[0], program) == 0) {
            g_free(command[0]);
            command[0] = find_program(program, search_path);
            return g_steal_pointer(&command);
        }
    }
    return NULL;
}
