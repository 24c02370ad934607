/* Options reach ptxas from the command line, from files and from the environment, so nvcc is asked what it would pass.
 */
#include "experiment/compile/ptxas_options.h"

#include "experiment/compile/nvcc_log.h"
#include "experiment/compile/translate.h"

#define INPUT "samebits.ptx"
#define WITH_VALUE "fmad|maxrregcount|Xptxas|ptxas-options|dopt|Ofc|Ofast-compile"

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW | G_REGEX_MULTILINE, 0);
}

/* Those that could matter. NVRTC has others, which nvcc would refuse. For g_strfreev. */
static char **candidates(const SbBuild *build, bool by_nvcc)
{
    bool by_nvrtc = !by_nvcc && build->kind == SB_SOURCE_CUDA, is_value = false;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (size_t i = 0; i < build->option_count; i++) {
        const char *word = build->options[i];
        if (is_value || (by_nvrtc ? matches("^--?(" WITH_VALUE "|G|device-debug)(=|$)", word) : !matches("^-D.", word)))
            g_strv_builder_add(words, word);
        is_value = !is_value && matches("^--?(" WITH_VALUE "|X\\w+|\\w+-options)$", word);
    }
    return g_strv_builder_end(words);
}

static char **ask_nvcc(const char *nvcc, const SbBuild *build, char **words, bool by_nvcc, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char *[]){nvcc, "--dryrun", "-cubin", INPUT, NULL});
    g_strv_builder_addv(builder, (const char **)words);
    g_auto(GStrv) argv = g_strv_builder_end(builder), environment = sb_toolkit_activate(nvcc);
    if (!by_nvcc)
        environment = g_environ_unsetenv(g_environ_unsetenv(environment, "NVCC_PREPEND_FLAGS"), "NVCC_APPEND_FLAGS");
    g_autofree char *log = NULL;
    if (!g_spawn_sync(build->folder, argv, environment, G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL, NULL, &log, NULL,
                      error))
        return NULL;
    char **command = sb_nvcc_log_command(log, "ptxas");
    if (!command)
        sb_error_set(error, build->source.at, "nvcc does not take the options: %.500s", g_strchomp(log));
    return command;
}

/* Without what we give ptxas ourselves, what only makes it talk, and what would leave the code for a linker. */
static void take_words(SbPool *pool, char **command, SbPtxasOptions *options)
{
    size_t count = 0;
    for (char **word = command; *word; word++)
        if (strcmp(*word, "-o") == 0 && word[1])
            word++;
        else if (!matches("^(-arch=.*|-m64|--generate-line-info|-lineinfo|-v|--verbose|-w|--compile-only|" INPUT ")$",
                          *word))
            *SB_APPEND(pool, options->words, count) = sb_pool_strdup(pool, *word);
    *SB_APPEND(pool, options->words, count) = NULL;
    options->text = sb_pool_own(pool, g_strjoinv(" ", (char **)options->words), g_free);
}

/* The value in the last mention of the option; NULL if there is none. */
static char *last_value(const char *text, const char *option)
{
    g_autofree char *pattern = g_strdup_printf(".*(?:^|[ ,=])--?%s[ ,=]*(\\w+)", option);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

static bool find_options(SbPool *pool, const SbBuild *build, char **words, bool by_nvcc, SbPtxasOptions *options,
                         GError **error)
{
    SbTool nvcc = sb_toolkit_nvcc(pool);
    /* nvcc asks the host compiler for its version even in a dry run. */
    if (nvcc.shortfall && !by_nvcc)
        nvcc = (SbTool){.problem = nvcc.shortfall};
    g_auto(GStrv) command = nvcc.path ? ask_nvcc(nvcc.path, build, words, by_nvcc, error) : NULL;
    if (nvcc.path && !command)
        return false;
    options->ptxas = command ? sb_pool_strdup(pool, command[0]) : NULL;
    take_words(pool, command ? command + 1 : words, options);
    if (!command && matches("(^| )--?(Xptxas|ptxas-options|Ofc|Ofast-compile|optf|options-file)\\b", options->text))
        return sb_fail(error, build->source.at, "the driver cannot compile PTX with %s, and ptxas comes with nvcc: %s",
                       options->text, nvcc.problem);
    g_autofree char *fusing = last_value(options->text, "fmad"), *registers = last_value(options->text, "maxrregcount");
    options->forbids_fusing = g_strcmp0(fusing, "false") == 0;
    options->most_registers = registers ? g_ascii_strtoull(registers, NULL, 10) : 0;
    return true;
}

const SbPtxasOptions *sb_ptxas_options(SbPool *pool, GHashTable *known, const SbBuild *build, bool by_nvcc,
                                       GError **error)
{
    g_auto(GStrv) words = candidates(build, by_nvcc);
    g_autofree char *joined = g_strjoinv("\n", words),
                    *key = g_strdup_printf("%d %s\n%s", by_nvcc, build->folder, joined);
    SbPtxasOptions *options = g_hash_table_lookup(known, key);
    if (options)
        return options;
    options = SB_NEW(pool, SbPtxasOptions, 1);
    options->text = "";
    g_autofree char *environment = sb_toolkit_environment();
    bool may_matter = *words || (by_nvcc && matches("^\\w+_FLAGS=.", environment));
    if (may_matter && !find_options(pool, build, words, by_nvcc, options, error))
        return NULL;
    g_hash_table_insert(known, (char *)sb_pool_strdup(pool, key), options);
    return options;
}

const SbPtxasOptions *sb_ptxas_find(SbPool *pool, const SbBuild *build, bool by_nvcc)
{
    g_auto(GStrv) words = candidates(build, by_nvcc);
    SbPtxasOptions *options = SB_NEW(pool, SbPtxasOptions, 1);
    return find_options(pool, build, words, by_nvcc, options, NULL) && options->ptxas ? options : NULL;
}
