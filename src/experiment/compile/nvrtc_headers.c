#include "experiment/compile/nvrtc_headers.h"

#include "base/path.h"
#include "experiment/compile/source.h"
#include "experiment/spec/files.h"

#define FROM_LIBCUDACXX(name) "#include <cuda/std/" name ">\nnamespace std { using namespace ::cuda::std; }\n"

static const struct {
    const char *names, *text;
} shims[] = {
    {"stdint.h cstdint inttypes.h cinttypes", FROM_LIBCUDACXX("cstdint")},
    {"stddef.h cstddef", FROM_LIBCUDACXX("cstddef")},
    {"limits.h climits", FROM_LIBCUDACXX("climits")},
    {"float.h cfloat", FROM_LIBCUDACXX("cfloat")},
    {"limits", FROM_LIBCUDACXX("limits")},
    {"type_traits", FROM_LIBCUDACXX("type_traits")},
    {"utility", FROM_LIBCUDACXX("utility")},
    {"array", FROM_LIBCUDACXX("array")},
    {"math.h cmath", "#ifndef INFINITY\n#define INFINITY __int_as_float(0x7f800000)\n#endif\n"
                     "#ifndef NAN\n#define NAN __int_as_float(0x7fc00000)\n#endif\n"
                     "#ifndef M_PI\n#define M_PI 3.14159265358979323846\n#define M_E 2.7182818284590452354\n"
                     "#define M_SQRT2 1.41421356237309504880\n#define M_SQRT1_2 0.70710678118654752440\n"
                     "#define M_LN2 0.69314718055994530942\n#define M_LOG2E 1.4426950408889634074\n#endif\n"
                     "namespace std { using ::abs; using ::fabs; using ::sqrt; using ::exp; using ::log; using ::pow; "
                     "using ::sin; using ::cos; using ::tanh; using ::floor; using ::ceil; using ::fma; using ::fmin; "
                     "using ::fmax; using ::isnan; using ::isinf; }\n"},
    {"stdio.h cstdio", "struct FILE;\nnamespace std { using ::printf; }\n"},
    /* NVRTC has assert, printf, malloc and memcpy built in. The rest serves only host code. */
    {"assert.h cassert stdlib.h cstdlib string.h strings.h cstring stdbool.h time.h ctime unistd.h sys/time.h "
     "algorithm chrono fstream iomanip iostream map memory numeric random sstream stdexcept string vector",
     "namespace std {}\n"},
};

typedef struct {
    SbPool *pool;
    SbHeaders *headers;
    SbDependencies *dependencies;
    GRegex *directive;
    size_t text_count;
} Gatherer;

static void add_header(Gatherer *gatherer, const char *name, const char *path, const char *text)
{
    SbHeaders *headers = gatherer->headers;
    *SB_APPEND(gatherer->pool, headers->names, headers->count) = sb_pool_strdup(gatherer->pool, name);
    *SB_APPEND(gatherer->pool, headers->texts, gatherer->text_count) =
        sb_pool_printf(gatherer->pool, "#line 1 \"%s\"\n%s", path, text);
}

static void add_folder(Gatherer *gatherer, const char *folder)
{
    *SB_APPEND(gatherer->pool, gatherer->headers->folders, gatherer->headers->folder_count) =
        sb_pool_own(gatherer->pool, sb_file_absolute(folder), g_free);
}

static char *find_header(const Gatherer *gatherer, const char *name, const char *own_folder)
{
    for (size_t i = own_folder ? 0 : 1; i <= gatherer->headers->folder_count; i++) {
        const char *folder = i ? gatherer->headers->folders[i - 1] : own_folder;
        g_autofree char *path = g_build_filename(g_path_is_absolute(name) ? "/" : folder, name, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return sb_file_absolute(path);
    }
    return NULL;
}

static const char *gather_file(Gatherer *gatherer, const char *path, GError **error);

typedef struct {
    Gatherer *gatherer;
    const char *folder;
} Includer;

/* NVRTC knows a header in memory only by the name under which it is included, and prefers it to any file. So each of
 * the user's is included by its whole path, which neither another of the same name nor a stand-in can take. */
static gboolean resolve_include(const GMatchInfo *match, GString *text, void *context)
{
    const Includer *includer = context;
    Gatherer *gatherer = includer->gatherer;
    g_autofree char *whole = g_match_info_fetch(match, 0), *quote = g_match_info_fetch(match, 1);
    g_autofree char *name = g_match_info_fetch(match, 2);
    g_autofree char *path = *quote ? find_header(gatherer, name, *quote == '"' ? includer->folder : NULL) : NULL;
    if (!*quote) {
        gatherer->dependencies->incomplete = true;
        add_folder(gatherer, includer->folder);
    }
    if (path && !g_ptr_array_find_with_equal_func(gatherer->dependencies->files, path, g_str_equal, NULL)) {
        const char *header = gather_file(gatherer, path, NULL);
        if (header)
            add_header(gatherer, path, path, header);
    }
    if (path)
        g_string_append_printf(text, "#include \"%s\"", path);
    else
        g_string_append(text, whole);
    return FALSE;
}

static const char *gather_file(Gatherer *gatherer, const char *path, GError **error)
{
    g_ptr_array_add(gatherer->dependencies->files, g_strdup(path));
    g_autoptr(GBytes) bytes = sb_file_read_source(path, SB_NOWHERE, error);
    if (!bytes)
        return NULL;
    g_autofree char *text =
        sb_source_without_host_functions(g_bytes_get_size(bytes) ? g_bytes_get_data(bytes, NULL) : "");
    g_autofree char *folder = g_path_get_dirname(path);
    /* A header in memory has no folder for __has_include to look in. */
    if (strstr(text, "__has_include"))
        add_folder(gatherer, folder);
    char *resolved =
        g_regex_replace_eval(gatherer->directive, text, -1, 0, 0, resolve_include, &(Includer){gatherer, folder}, NULL);
    return sb_pool_own(gatherer->pool, resolved, g_free);
}

const char *sb_headers_gather(SbPool *pool, const SbRequest *request, SbHeaders *headers, SbTranslation *result,
                              GError **error)
{
    g_autoptr(GRegex) directive = g_regex_new("^[ \\t]*#[ \\t]*include[ \\t]*([\"<]?)([^\">\\r\\n]+)[\">]?",
                                              G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    Gatherer gatherer = {pool, headers, result->dependencies, directive, 0};
    for (size_t i = 0; i < G_N_ELEMENTS(shims); i++) {
        g_auto(GStrv) names = g_strsplit(shims[i].names, " ", -1);
        for (char **name = names; *name; name++)
            add_header(&gatherer, *name, sb_pool_printf(pool, "/usr/include/%s", *name), shims[i].text);
    }
    for (size_t i = 0; i < request->build->include_count; i++)
        add_folder(&gatherer, request->build->include[i]);
    for (size_t i = 0; i < request->build->option_count; i++)
        result->dependencies->incomplete |= strstr(request->build->options[i], "-include") != NULL;
    const char *text = gather_file(&gatherer, request->source, error);
    /* nvcc includes math.h unasked, and sources rely on it. */
    return text ? sb_pool_printf(pool, "#include <math.h>\n#line 1\n%s", text) : NULL;
}
