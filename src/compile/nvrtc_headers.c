#include "compile/nvrtc_headers.h"

#include "compile/source.h"
#include "spec/files.h"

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
    SbTranslation *result;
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
        sb_pool_own(gatherer->pool, g_canonicalize_filename(folder, NULL), g_free);
}

static char *find_header(const Gatherer *gatherer, const char *name, const char *own_folder)
{
    for (size_t i = own_folder ? 0 : 1; i <= gatherer->headers->folder_count; i++) {
        g_autofree char *path = g_canonicalize_filename(name, i ? gatherer->headers->folders[i - 1] : own_folder);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&path);
    }
    return NULL;
}

static const char *gather_file(Gatherer *gatherer, const char *path, const char *name, GError **error);

static void gather_includes(Gatherer *gatherer, const char *text, const char *folder)
{
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(gatherer->directive, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *quote = g_match_info_fetch(match, 1), *name = g_match_info_fetch(match, 2);
        gatherer->result->untracked |= !*quote;
        g_autofree char *path = find_header(gatherer, name, *quote == '"' ? folder : NULL);
        if (path && !g_ptr_array_find_with_equal_func(gatherer->result->files, path, g_str_equal, NULL))
            gather_file(gatherer, path, name, NULL);
    }
}

/* `name` is how a header was included, and NULL for the source. */
static const char *gather_file(Gatherer *gatherer, const char *path, const char *name, GError **error)
{
    g_ptr_array_add(gatherer->result->files, g_strdup(path));
    g_autoptr(GBytes) bytes = sb_file_read_source(path, SB_NOWHERE, error);
    uint64_t size;
    if (!bytes || !sb_file_size(path, SB_NOWHERE, &size, error))
        return NULL;
    const char *original = g_bytes_get_size(bytes) ? g_bytes_get_data(bytes, NULL) : "";
    const char *text = sb_pool_own(gatherer->pool, sb_source_without_host_functions(original), g_free);
    g_autofree char *folder = g_path_get_dirname(path);
    if (name && (size != strlen(original) || strcmp(text, original) != 0)) {
        add_header(gatherer, name, path, text);
        add_folder(gatherer, folder);
    }
    gather_includes(gatherer, text, folder);
    return text;
}

const char *sb_headers_gather(SbPool *pool, const SbRequest *request, SbHeaders *headers, SbTranslation *result,
                              GError **error)
{
    g_autoptr(GRegex) directive =
        g_regex_new("^[ \\t]*#[ \\t]*include[ \\t]*([\"<]?)([^\">\\r\\n]+)", G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    Gatherer gatherer = {pool, headers, result, directive, 0};
    for (size_t i = 0; i < G_N_ELEMENTS(shims); i++) {
        g_auto(GStrv) names = g_strsplit(shims[i].names, " ", -1);
        for (char **name = names; *name; name++)
            add_header(&gatherer, *name, sb_pool_printf(pool, "/usr/include/%s", *name), shims[i].text);
    }
    for (size_t i = 0; i < request->build->include_count; i++)
        add_folder(&gatherer, request->build->include[i]);
    for (size_t i = 0; i < request->build->option_count; i++)
        result->untracked |= strstr(request->build->options[i], "-include") != NULL;
    const char *text = gather_file(&gatherer, request->source, NULL, error);
    /* nvcc includes math.h unasked, and sources rely on it. */
    return text ? sb_pool_printf(pool, "#include <math.h>\n#line 1\n%s", text) : NULL;
}
