/* A flag that is dropped by mistake changes what is tested without a sign. So nvcc's are kept unless they are known to
 * concern only the host, the output or the target. Those of other compilers are kept if nvcc has a word for them. */
#include "experiment/spec/compile_flags.h"

#include "base/path.h"
#include "experiment/spec/files.h"

enum { DEEPEST_FILES = 16, LARGEST_OPTIONS_FILE = 1 << 24 };

typedef enum { DROP, KEEP, FOLDER, SYSTEM_FOLDER, HEADER, HOST_COMPILER, FOR_HOST, OPTIONS_FILE, OUTPUT } Action;
typedef enum { NO_VALUE, VALUE, JOINED_VALUE /* also as in -Ifolder */ } Form;

typedef struct {
    const char *names; /* separated by spaces, without their dashes; a final * stands for any ending */
    Form form;
    Action action;
    const char *option; /* how what is kept is spelt, with any value after it */
} Rule;

static const Rule nvcc_rules[] = {
    {"optf options-file", VALUE, OPTIONS_FILE, NULL},
    {"o output-file", VALUE, OUTPUT, NULL},
    {"include pre-include", VALUE, HEADER, NULL},
    {"isystem system-include", VALUE, SYSTEM_FOLDER, NULL},
    {"ccbin compiler-bindir", VALUE, HOST_COMPILER, NULL},
    {"Xcompiler compiler-options", VALUE, FOR_HOST, NULL},
    {"std", VALUE, KEEP, "-std="},
    {"fmad", VALUE, KEEP, "-fmad="},
    {"ftz", VALUE, KEEP, "-ftz="},
    {"prec-div", VALUE, KEEP, "-prec-div="},
    {"prec-sqrt", VALUE, KEEP, "-prec-sqrt="},
    {"maxrregcount", VALUE, KEEP, "-maxrregcount="},
    {"rdc relocatable-device-code", VALUE, KEEP, "-rdc="},
    {"dopt", VALUE, KEEP, "-dopt="},
    {"Ofc Ofast-compile", VALUE, KEEP, "-Ofc="},
    {"jtd jump-table-density", VALUE, KEEP, "-jtd="},
    {"device-stack-protector", VALUE, KEEP, "-device-stack-protector="},
    {"ftemplate-depth", VALUE, KEEP, "-ftemplate-depth="},
    {"diag-suppress", VALUE, KEEP, "-diag-suppress="},
    {"Xptxas ptxas-options", VALUE, KEEP, "-Xptxas="},
    {"Xcudafe cudafe-options", VALUE, KEEP, "-Xcudafe="},
    {"Xcicc", VALUE, KEEP, "-Xcicc="},
    {"dc device-c", NO_VALUE, KEEP, "-rdc=true"},
    {"G device-debug", NO_VALUE, KEEP, "-G"},
    {"use_fast_math", NO_VALUE, KEEP, "--use_fast_math"},
    {"expt-relaxed-constexpr", NO_VALUE, KEEP, "--expt-relaxed-constexpr"},
    {"extended-lambda expt-extended-lambda", NO_VALUE, KEEP, "--extended-lambda"},
    {"allow-unsupported-compiler", NO_VALUE, KEEP, "-allow-unsupported-compiler"},
    {"extra-device-vectorization", NO_VALUE, KEEP, "-extra-device-vectorization"},
    {"restrict", NO_VALUE, KEEP, "-restrict"},
    {"funsigned-char", NO_VALUE, KEEP, "-Xcompiler=-funsigned-char"},
    {"fsigned-char", NO_VALUE, KEEP, "-Xcompiler=-fsigned-char"},
    {"arch gpu-architecture code gpu-code gencode generate-code x MF MT MQ dependency-output dependency-target-name "
     "odir output-directory keep-dir Xlinker linker-options Xarchive archive-options Xnvlink nvlink-options Xfatbin "
     "fatbin-options cudart cudadevrt arbin archiver-binary ldir libdevice-directory target-dir target-directory "
     "threads split-compile split-compile-extended default-stream Werror diag-error diag-warn opt-info "
     "optimization-info optimize machine time e entries compress-mode brief-diag brief-diagnostics hls "
     "host-linker-script ftemplate-backtrace-limit fdevice-time-trace frandom-seed static-global-template-stub "
     "device-entity-has-hidden-visibility",
     VALUE, DROP, NULL},
    {"c compile dw device-w ptx cubin cuda optix-ir ltoir E preprocess lib link dlink device-link nodlink "
     "no-device-link shared run r dlto dlink-time-opt lto gen-opt-lto generate-* lineinfo g* debug pg profile pthread "
     "pedantic* pipe rdynamic v verbose w disable-warnings keep save-temps objtemp objdir-as-tempdir src-in-ptx "
     "source-in-ptx res-usage resource-usage no-compress err-no no-err-no display-error-number "
     "no-display-error-number jobserver M* O* W* f* m*",
     NO_VALUE, DROP, NULL},
    {"D define-macro", JOINED_VALUE, KEEP, "-D"},
    {"U undefine-macro", JOINED_VALUE, KEEP, "-U"},
    {"I include-path", JOINED_VALUE, FOLDER, NULL},
    {"isystem", JOINED_VALUE, SYSTEM_FOLDER, NULL},
    {"l library", JOINED_VALUE, DROP, NULL},
    {"L library-path", JOINED_VALUE, DROP, NULL},
    {"t", JOINED_VALUE, DROP, NULL},
    {NULL, NO_VALUE, DROP, NULL},
};

/* For clang and GCC, whether they compile CUDA or are nvcc's host compiler. */
static const Rule other_rules[] = {
    {"o output", VALUE, OUTPUT, NULL},
    {"include imacros", VALUE, HEADER, NULL},
    {"std", VALUE, KEEP, "-std="},
    {"ftemplate-depth", VALUE, KEEP, "-ftemplate-depth="},
    {"Xcuda-ptxas", VALUE, KEEP, "-Xptxas="},
    {"ffast-math Ofast", NO_VALUE, KEEP, "--use_fast_math"},
    {"ffp-contract=off", NO_VALUE, KEEP, "-fmad=false"},
    {"fcuda-flush-denormals-to-zero fgpu-flush-denormals-to-zero", NO_VALUE, KEEP, "-ftz=true"},
    {"fcuda-rdc fgpu-rdc", NO_VALUE, KEEP, "-rdc=true"},
    {"funsigned-char", NO_VALUE, KEEP, "-Xcompiler=-funsigned-char"},
    {"fsigned-char", NO_VALUE, KEEP, "-Xcompiler=-fsigned-char"},
    {"Xarch_host Xclang Xlinker Xcuda-fatbinary mllvm MF MT MQ include-pch", VALUE, DROP, NULL},
    {"D define-macro", JOINED_VALUE, KEEP, "-D"},
    {"U undefine-macro", JOINED_VALUE, KEEP, "-U"},
    {"I include-directory", JOINED_VALUE, FOLDER, NULL},
    {"iquote", JOINED_VALUE, FOLDER, NULL},
    {"isystem", JOINED_VALUE, SYSTEM_FOLDER, NULL},
    {"idirafter", JOINED_VALUE, SYSTEM_FOLDER, NULL},
    {NULL, NO_VALUE, DROP, NULL},
};

typedef enum { BY_NVCC, BY_CLANG, BY_HOST } Dialect;

typedef struct {
    SbPool *pool;
    const char *directory;
    SbLocation at;
    SbCompileFlags *flags;
    GPtrArray *system_folders;
    int depth;
    bool forwards_unknown, has_unknown;
    GError **error;
} Reading;

/* `*value` is what follows the name in the same word, or NULL. Only a rule's first name can be joined to a value. */
static bool matches(const Rule *rule, const char *word, const char **value)
{
    const char *bare = word + 1 + (word[1] == '-');
    for (const char *name = rule->names; *name; name += strspn(name, " ")) {
        size_t length = strcspn(name, " ");
        bool is_prefix = name[length - 1] == '*';
        if (strncmp(bare, name, length - is_prefix) == 0) {
            const char *rest = bare + length - is_prefix;
            *value = is_prefix || !*rest ? NULL : rest + (*rest == '=');
            if (!*value || (rule->form != NO_VALUE && *rest == '=') ||
                (rule->form == JOINED_VALUE && name == rule->names && word[1] != '-'))
                return true;
        }
        name += length;
    }
    return false;
}

static const char *absolute_path(const Reading *reading, const char *path)
{
    g_autofree char *joined = g_build_filename(g_path_is_absolute(path) ? "/" : reading->directory, path, NULL);
    return sb_pool_own(reading->pool, sb_file_absolute(joined), g_free);
}

static void add_option(const Reading *reading, const char *start, const char *value)
{
    *SB_APPEND(reading->pool, reading->flags->options, reading->flags->option_count) =
        sb_pool_printf(reading->pool, "%s%s", start, value ? value : "");
}

/* The compiler brings these itself, and those of the project's toolkit may be of another version. */
static bool is_built_in(const char *folder)
{
    g_autofree char *own = g_build_filename(folder, "cuda_runtime_api.h", NULL);
    g_autofree char *above = g_build_filename(folder, "..", "cuda_runtime_api.h", NULL);
    return strcmp(folder, "/usr/include") == 0 || g_file_test(own, G_FILE_TEST_EXISTS) ||
           (g_str_has_suffix(folder, "/cccl") && g_file_test(above, G_FILE_TEST_EXISTS));
}

static void add_folder(const Reading *reading, const char *folder)
{
    if (!is_built_in(folder))
        *SB_APPEND(reading->pool, reading->flags->include, reading->flags->include_count) = folder;
}

static bool read_words(Reading *reading, const char *const *words, Dialect dialect);

static bool read_text(Reading *reading, const char *text, const char *origin, Dialect dialect)
{
    g_auto(GStrv) words = NULL;
    g_autoptr(GError) cause = NULL;
    if (reading->depth == DEEPEST_FILES)
        return sb_fail(reading->error, reading->at, "files of options name each other more than %d deep, at %s",
                       DEEPEST_FILES, origin);
    if (!g_shell_parse_argv(text, NULL, &words, &cause))
        return cause->code == G_SHELL_ERROR_EMPTY_STRING ||
               sb_fail(reading->error, reading->at, "the options in %s have an unclosed quote", origin);
    reading->depth++;
    bool is_read = read_words(reading, (const char *const *)words, dialect);
    reading->depth--;
    return is_read;
}

static bool read_file(Reading *reading, const char *name, Dialect dialect)
{
    const char *path = sb_file_resolve(reading->pool, reading->directory, name);
    g_autoptr(GBytes) bytes = sb_file_read(path, reading->at, LARGEST_OPTIONS_FILE, reading->error);
    if (!bytes)
        return false;
    *SB_APPEND(reading->pool, reading->flags->files, reading->flags->file_count) = path;
    g_autoptr(GString) text = g_string_new(g_bytes_get_size(bytes) ? g_bytes_get_data(bytes, NULL) : "");
    g_string_replace(text, "\xef\xbb\xbf", "", 1);
    g_string_replace(text, "\r\n", "\n", 0);
    return read_text(reading, text->str, path, dialect);
}

static void keep(const Reading *reading, const Rule *rule, const char *value, Dialect dialect)
{
    /* The host's way with floats is not the device's. */
    if (dialect == BY_HOST && !value && !g_str_has_prefix(rule->option, "-Xcompiler"))
        return;
    g_autoptr(GString) text = g_string_new(value);
    if (dialect != BY_NVCC && strcmp(rule->option, "-D") == 0)
        g_string_replace(text, ",", "\\,", 0);
    if (strcmp(rule->option, "-std=") == 0) {
        static const char *const spellings[][2] = {{"gnu", "c"}, {"1z", "17"}, {"2a", "20"}};
        for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++)
            g_string_replace(text, spellings[i][0], spellings[i][1], 1);
    }
    add_option(reading, rule->option, text->str);
}

static bool take_path(Reading *reading, Action action, const char *name, Dialect dialect)
{
    const char *path = absolute_path(reading, name);
    if (action == FOLDER)
        add_folder(reading, path);
    else if (action == SYSTEM_FOLDER)
        g_ptr_array_add(reading->system_folders, (void *)path);
    /* A header that is not in the command's directory is looked for in the include folders. */
    else if (action == HEADER)
        add_option(reading, "-include=", g_file_test(path, G_FILE_TEST_EXISTS) ? path : name);
    return action != OPTIONS_FILE || read_file(reading, name, dialect);
}

static bool apply(Reading *reading, const Rule *rule, const char *value, Dialect dialect)
{
    if (rule->action == KEEP)
        keep(reading, rule, value, dialect);
    if (rule->action == KEEP || rule->action == DROP || !value)
        return true;
    if (rule->action == OUTPUT) {
        reading->flags->output = sb_pool_strdup(reading->pool, value);
        return true;
    }
    /* The default one may be too new for the toolkit, which is why projects name one. */
    if (rule->action == HOST_COMPILER) {
        const char *path = absolute_path(reading, value);
        g_autofree char *program = strchr(value, '/') ? g_strdup(path) : g_find_program_in_path(value);
        if (program && g_file_test(program, G_FILE_TEST_EXISTS))
            add_option(reading, "-ccbin=", program);
        return true;
    }
    g_auto(GStrv) items = dialect == BY_NVCC && strchr(value, ',')
                              ? g_regex_split_simple("(?<!\\\\),", value, G_REGEX_RAW, 0)
                              : g_strsplit(value, ",", 1);
    if (rule->action == FOR_HOST) {
        g_autofree char *text = g_strjoinv(" ", items);
        return read_text(reading, text, "-Xcompiler", BY_HOST);
    }
    for (char **item = items; *item; item++)
        if (!take_path(reading, rule->action, *item, dialect))
            return false;
    return true;
}

static bool read_words(Reading *reading, const char *const *words, Dialect dialect)
{
    for (; *words && !g_strv_contains((const char *[]){"&&", "||", ";", "|", NULL}, *words); words++) {
        const char *word = *words, *value = NULL;
        if (*word == '@' && !read_file(reading, word + 1, dialect))
            return false;
        if (*word != '-' || !word[1])
            continue;
        reading->forwards_unknown |= strstr(word, "-forward-unknown") != NULL;
        const Rule *rule = dialect == BY_NVCC ? nvcc_rules : other_rules;
        while (rule->names && !matches(rule, word, &value))
            rule++;
        if (!rule->names && dialect == BY_NVCC) {
            add_option(reading, word, NULL);
            reading->has_unknown = true;
        }
        if (rule->form != NO_VALUE && !value && words[1])
            value = *++words;
        if (rule->names && !apply(reading, rule, value, dialect))
            return false;
    }
    return true;
}

/* Every word of every command may come here, and a pattern costs far more than a search. */
static bool is_nvcc(const char *word)
{
    return strstr(word, "nvcc") && g_regex_match_simple("^([^=]*/)?nvcc(_wrapper|-[\\d.]+)?$", word, G_REGEX_RAW, 0);
}

static bool asks_for_cuda(const char *word, const char *next)
{
    return strcmp(word, "-xcuda") == 0 || (strcmp(word, "-x") == 0 && g_strcmp0(next, "cuda") == 0) ||
           g_str_has_prefix(word, "--cuda-") || g_str_has_prefix(word, "--offload-arch=sm") ||
           (*word != '-' && g_str_has_suffix(word, ".cu"));
}

/* Whatever stands before it, such as ccache or env, only starts it. */
static const char *const *find_compiler(const char *const *words, Dialect *dialect)
{
    const char *const *compiler = words;
    while (*compiler && !is_nvcc(*compiler))
        compiler++;
    *dialect = *compiler ? BY_NVCC : BY_HOST;
    for (const char *const *word = words; !*compiler && *word; word++)
        if (asks_for_cuda(*word, word[1]))
            *dialect = BY_CLANG;
    return *compiler ? compiler : words;
}

bool sb_compile_flags_read(SbPool *pool, const char *const *words, const char *directory, SbLocation at,
                           SbCompileFlags *flags, GError **error)
{
    g_autoptr(GPtrArray) system_folders = g_ptr_array_new();
    Reading reading = {pool, directory, at, flags, system_folders, .error = error};
    Dialect dialect;
    const char *const *command = find_compiler(words, &dialect);
    flags->is_cuda = dialect != BY_HOST;
    if (!read_words(&reading, command, dialect))
        return false;
    for (size_t i = 0; i < system_folders->len; i++)
        add_folder(&reading, system_folders->pdata[i]);
    if (reading.has_unknown && reading.forwards_unknown)
        add_option(&reading, "-forward-unknown-to-host-compiler", NULL);
    /* clang allows both without being asked. */
    if (dialect == BY_CLANG) {
        add_option(&reading, "--expt-relaxed-constexpr", NULL);
        add_option(&reading, "--extended-lambda", NULL);
    }
    return true;
}

/* NULL for an option that may be given many times. */
static char *setting_of(const char *option)
{
    if (g_str_has_prefix(option, "-D") || g_str_has_prefix(option, "-U"))
        return g_strndup(option + 2, strcspn(option + 2, "=("));
    const char *value;
    for (const Rule *rule = nvcc_rules; *option == '-' && rule->names; rule++)
        if (matches(rule, option, &value))
            return rule->action == KEEP && !g_regex_match_simple("^-([XDU]|diag)", rule->option, 0, 0)
                       ? g_strndup(rule->option, strcspn(rule->option, "="))
                       : NULL;
    return NULL;
}

bool sb_options_collide(const char *a, const char *b)
{
    g_autofree char *first = setting_of(a), *second = setting_of(b);
    return first && g_strcmp0(first, second) == 0;
}
