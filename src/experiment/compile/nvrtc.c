/* NVRTC, loaded at run time so that samebits starts without it. */
#include <dlfcn.h>
#include <nvrtc.h>
#include <pthread.h>

#include "experiment/compile/nvrtc_headers.h"
#include "experiment/compile/nvrtc_includes.h"
#include "experiment/compile/translate.h"
#include "toolkit/search.h"

#define NVRTC_FUNCTIONS(X)     \
    X(nvrtcVersion);           \
    X(nvrtcGetErrorString);    \
    X(nvrtcCreateProgram);     \
    X(nvrtcDestroyProgram);    \
    X(nvrtcAddNameExpression); \
    X(nvrtcCompileProgram);    \
    X(nvrtcGetProgramLogSize); \
    X(nvrtcGetProgramLog);     \
    X(nvrtcGetPTXSize);        \
    X(nvrtcGetPTX);            \
    X(nvrtcGetLoweredName)

/* Written once, by `load`. The library stays loaded for the life of the process. */
static struct {
#define DECLARE(name) __typeof__(name) *name // NOLINT(bugprone-macro-parentheses)
    NVRTC_FUNCTIONS(DECLARE);
    char *path;
    int major, minor;
    SbToolkitHeaders includes;
} nvrtc;

static bool open_library(const char *path)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    bool complete = library != NULL;
#define LOOK_UP(name) complete = complete && (nvrtc.name = (__typeof__(nvrtc.name))dlsym(library, #name)) != NULL
    NVRTC_FUNCTIONS(LOOK_UP);
    Dl_info place;
    if (complete && dladdr((void *)nvrtc.nvrtcVersion, &place))
        nvrtc.path = g_canonicalize_filename(place.dli_fname, NULL);
    else if (library)
        dlclose(library);
    return nvrtc.path != NULL;
}

static bool open_first(const char *const *paths)
{
    while (*paths && !open_library(*paths))
        paths++;
    return *paths != NULL;
}

/* NVRTC opens its other half by name. In NVIDIA's packages on PyPI, the dynamic linker would not find that. */
static void open_builtins(void)
{
    g_autofree char *folder = g_path_get_dirname(nvrtc.path);
    g_autofree char *path = g_strdup_printf("%s/libnvrtc-builtins.so.%d.%d", folder, nvrtc.major, nvrtc.minor);
    dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

static void load(void)
{
    static const char *const for_the_linker[] = {"libnvrtc.so", "libnvrtc.so.13", "libnvrtc.so.12", NULL};
    g_auto(GStrv) copies = sb_toolkit_libraries("nvrtc");
    if (!open_first((const char *const *)copies) && !open_first(for_the_linker))
        return;
    nvrtc.nvrtcVersion(&nvrtc.major, &nvrtc.minor);
    open_builtins();
    nvrtc.includes = sb_toolkit_headers_find(nvrtc.path, nvrtc.major, nvrtc.minor);
}

SbTool sb_toolkit_nvrtc(SbPool *pool)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (!nvrtc.path)
        return (SbTool){.problem = "NVRTC is not in a toolkit or among Python's packages; install the CUDA Toolkit, or "
                                   "run `pip install 'cuda-toolkit[nvrtc,cudart,crt,cccl]==13.*'`"};
    return (SbTool){.path = nvrtc.path,
                    .version = sb_pool_printf(pool, "%d.%d", nvrtc.major, nvrtc.minor),
                    .shortfall = nvrtc.includes.advice};
}

/* They govern host code, or what NVRTC does anyway, and it refuses them. */
static bool is_only_for_nvcc(const char *option)
{
    return g_regex_match_simple("^(-O\\d|-g|--?expt-relaxed-constexpr|--?(expt-)?extended-lambda|-(ccbin|Xcudafe)=.*|"
                                "-allow-unsupported-compiler|-forward-unknown-to-host-compiler)$",
                                option, G_REGEX_RAW, 0);
}

/* nvcc splits a value at commas unless they are escaped. NVRTC takes them as they are. */
static char *without_escapes(SbPool *pool, const char *option)
{
    GString *text = g_string_new(option);
    g_string_replace(text, "\\,", ",", 0);
    return sb_pool_own(pool, g_string_free(text, false), g_free);
}

static GPtrArray *make_options(SbPool *pool, const SbRequest *request, const SbHeaders *headers)
{
    GPtrArray *options = g_ptr_array_new();
    g_ptr_array_add(options, (void *)sb_pool_printf(pool, "-arch=compute_%s", request->arch + strlen("sm_")));
    g_ptr_array_add(options, "-lineinfo");
    g_ptr_array_add(options, "-default-device");
    for (size_t i = 0; i < request->build->option_count; i++)
        if (!is_only_for_nvcc(request->build->options[i]))
            g_ptr_array_add(options, without_escapes(pool, request->build->options[i]));
    for (size_t i = 0; i < headers->folder_count; i++)
        g_ptr_array_add(options, (void *)sb_pool_printf(pool, "-I%s", headers->folders[i]));
    for (size_t i = 0; i < nvrtc.includes.folders->len; i++)
        g_ptr_array_add(options, (void *)sb_pool_printf(pool, "-I%s", (char *)nvrtc.includes.folders->pdata[i]));
    return options;
}

static void fetch_text(nvrtcProgram program, nvrtcResult (*measure)(nvrtcProgram, size_t *),
                       nvrtcResult (*fetch)(nvrtcProgram, char *), GString *text)
{
    size_t size;
    if (measure(program, &size) != NVRTC_SUCCESS)
        return;
    g_autofree char *buffer = g_malloc0(size + 1);
    if (fetch(program, buffer) == NVRTC_SUCCESS)
        g_string_assign(text, buffer);
}

static nvrtcResult compile(nvrtcProgram program, const SbRequest *request, GPtrArray *options, SbTranslation *result)
{
    nvrtcResult status = NVRTC_SUCCESS;
    for (size_t i = 0; i < request->template_count && status == NVRTC_SUCCESS; i++)
        status = nvrtc.nvrtcAddNameExpression(program, request->templates[i]);
    if (status == NVRTC_SUCCESS)
        status = nvrtc.nvrtcCompileProgram(program, (int)options->len, (const char *const *)options->pdata);
    fetch_text(program, nvrtc.nvrtcGetProgramLogSize, nvrtc.nvrtcGetProgramLog, result->log);
    if (status != NVRTC_SUCCESS)
        return status;
    fetch_text(program, nvrtc.nvrtcGetPTXSize, nvrtc.nvrtcGetPTX, result->ptx);
    const char *symbol;
    for (size_t i = 0; i < request->template_count; i++)
        if (nvrtc.nvrtcGetLoweredName(program, request->templates[i], &symbol) == NVRTC_SUCCESS)
            g_string_append_printf(result->ptx, SB_INSTANCE_MARK "%zu %s\n", i, symbol);
    return status;
}

bool sb_nvrtc_translate(const SbRequest *request, SbTranslation *result, GError **error)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    SbHeaders headers = {0};
    const char *source = sb_headers_gather(pool, request, &headers, result, error);
    if (!source)
        return false;
    for (size_t i = 0; i < headers.folder_count; i++)
        g_ptr_array_add(result->dependencies->folders, g_strdup(headers.folders[i]));
    /* Each stands for the toolkit's headers that are installed with it. */
    for (size_t i = 0; i < nvrtc.includes.landmarks->len; i++)
        g_ptr_array_add(result->dependencies->files, g_strdup(nvrtc.includes.landmarks->pdata[i]));

    nvrtcProgram program;
    nvrtcResult status =
        nvrtc.nvrtcCreateProgram(&program, source, request->source, (int)headers.count, headers.texts, headers.names);
    if (status != NVRTC_SUCCESS)
        return sb_fail(error, request->build->source.at, "NVRTC failed: %s", nvrtc.nvrtcGetErrorString(status));
    g_autoptr(GPtrArray) options = make_options(pool, request, &headers);
    status = compile(program, request, options, result);
    if (status != NVRTC_SUCCESS && !result->log->len)
        g_string_assign(result->log, nvrtc.nvrtcGetErrorString(status));
    if (status != NVRTC_SUCCESS && nvrtc.includes.advice && strstr(result->log->str, "open source file"))
        g_string_append_printf(result->log, "note: %s\n", nvrtc.includes.advice);
    nvrtc.nvrtcDestroyProgram(&program);
    return true;
}
