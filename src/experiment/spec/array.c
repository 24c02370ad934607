#include "experiment/spec/array.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "experiment/spec/files.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

enum { MAGIC_SIZE = 6, LONGEST_HEADER = 1 << 16, BATCH = 4096 };

static const struct {
    const char *code;
    SbType type;
} npy_types[] = {
    {"f2", SB_F16}, {"f4", SB_F32}, {"f8", SB_F64}, {"i1", SB_I8},  {"u1", SB_U8},  {"b1", SB_U8},
    {"i2", SB_I16}, {"u2", SB_U16}, {"i4", SB_I32}, {"u4", SB_U32}, {"i8", SB_I64}, {"u8", SB_U64},
};

/* The first group of `pattern`, after the key in the header's dictionary. The caller frees it. */
static char *header_field(const char *header, const char *key, const char *pattern)
{
    g_autofree char *whole = g_strdup_printf("['\"]%s['\"]\\s*:\\s*%s", key, pattern);
    g_autoptr(GRegex) regex = g_regex_new(whole, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, header, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

static const char *kind_name(char kind)
{
    static const char *const kinds[][2] = {{"c", "complex numbers"}, {"f", "long doubles"},
                                           {"O", "Python objects"},  {"US", "strings"},
                                           {"Mm", "dates or times"}, {"V", "opaque elements"}};
    for (size_t i = 0; kind && i < G_N_ELEMENTS(kinds); i++)
        if (strchr(kinds[i][0], kind))
            return kinds[i][1];
    return "elements";
}

/* NumPy has no bfloat16 and no 8-bit floats: they are saved as opaque bytes, or viewed as integers of their size. The
 * ml_dtypes package calls e5m2 a float of one byte. */
static bool holds_bits_of(const char *code, SbType type)
{
    if (type == SB_BF16)
        return g_strv_contains((const char *[]){"V2", "u2", "i2", NULL}, code);
    return (type == SB_E5M2 && strcmp(code, "f1") == 0) ||
           ((type == SB_E4M3 || type == SB_E5M2) && g_strv_contains((const char *[]){"V1", "u1", "i1", NULL}, code));
}

static bool read_type(SbArrayFile *file, const char *descr, const SbType *stated, GError **error)
{
    file->big_endian = *descr == '>';
    const char *code = descr + strspn(descr, "<>|=");
    if (stated && holds_bits_of(code, *stated)) {
        file->type = *stated;
        return true;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(npy_types); i++) {
        if (strcmp(code, npy_types[i].code) != 0)
            continue;
        file->type = npy_types[i].type;
        if (stated && *stated != file->type)
            return sb_fail(error, file->at, "%s holds %s, but the buffer's type is %s; convert it with astype()",
                           file->path, sb_type_info(file->type)->name, sb_type_info(*stated)->name);
        return true;
    }
    g_autofree char *shown = g_strescape(descr, NULL);
    return sb_fail(error, file->at, "%s holds %s of type '%s'; %s", file->path, kind_name(*code), shown,
                   holds_bits_of(code, SB_BF16)   ? "if they are bfloat16, state type: bf16"
                   : holds_bits_of(code, SB_E5M2) ? "if they are 8-bit floats, state type: e4m3 or e5m2"
                                                  : "save booleans, integers, or floats of up to 64 bits");
}

static bool read_shape(SbArrayFile *file, const char *shape, GError **error)
{
    file->count = 1;
    for (char *rest = (char *)shape; (rest = strpbrk(rest, "0123456789"));) {
        if (file->axis_count == SB_MOST_ARRAY_RANK)
            return sb_fail(error, file->at, "%s has more than %d axes", file->path, SB_MOST_ARRAY_RANK);
        uint64_t extent = file->shape[file->axis_count++] = g_ascii_strtoull(rest, &rest, 10);
        if (__builtin_mul_overflow(file->count, extent, &file->count) || file->count > UINT64_MAX / 8)
            return sb_fail(error, file->at, "%s has an impossible shape, (%s)", file->path, shape);
    }
    return true;
}

/* After the magic: the version, the header's length in two bytes (version 1) or four, and a Python dictionary. */
static bool read_header(SbArrayFile *file, FILE *stream, const SbType *stated, GError **error)
{
    uint8_t version[2] = {0};
    uint32_t length = 0;
    if (fread(version, 2, 1, stream) != 1 || fread(&length, version[0] == 1 ? 2 : 4, 1, stream) != 1)
        return sb_fail(error, file->at, "%s is truncated inside its header", file->path);
    if (version[0] < 1 || version[0] > 3)
        return sb_fail(error, file->at, "%s has .npy version %d; 1 to 3 can be read", file->path, version[0]);
    if (length > LONGEST_HEADER)
        return sb_fail(error, file->at, "%s has a header of more than %d bytes", file->path, LONGEST_HEADER);
    g_autofree char *header = g_malloc0(length + 1);
    if (fread(header, 1, length, stream) != length)
        return sb_fail(error, file->at, "%s is truncated inside its header", file->path);
    file->offset = (uint64_t)ftello(stream);

    g_autofree char *fields = header_field(header, "descr", "(\\[)");
    g_autofree char *descr = header_field(header, "descr", "['\"]([^'\"]+)");
    g_autofree char *order = header_field(header, "fortran_order", "(True|False)");
    g_autofree char *shape = header_field(header, "shape", "\\(([0-9L, ]*)\\)");
    if (fields)
        return sb_fail(error, file->at, "%s holds a structured array; save each field by itself", file->path);
    if (!descr || !order || !shape)
        return sb_fail(error, file->at, "%s has a damaged header: no valid descr, fortran_order or shape", file->path);
    file->fortran_order = *order == 'T';
    return read_type(file, descr, stated, error) && read_shape(file, shape, error);
}

static bool open_npy(SbArrayFile *file, FILE *stream, uint64_t size, const SbType *stated, GError **error)
{
    if (!read_header(file, stream, stated, error))
        return false;
    uint64_t wanted = file->count * sb_type_info(file->type)->size, present = size - file->offset;
    if (present != wanted)
        return sb_fail(error, file->at, "%s is %s: its header promises %" PRIu64 " bytes of data, and it has %" PRIu64,
                       file->path, present < wanted ? "truncated" : "more than one array", wanted, present);
    return true;
}

static bool open_raw(SbArrayFile *file, uint64_t size, const SbType *stated, GError **error)
{
    static const char *const other_formats[] = {".npz", ".csv",  ".tsv", ".txt",         ".json",
                                                ".pkl", ".pt",   ".pth", ".safetensors", ".gguf",
                                                ".h5",  ".hdf5", ".mat", ".gz",          ".zip"};
    for (size_t i = 0; i < G_N_ELEMENTS(other_formats); i++)
        if (sb_file_has_suffix(file->path, other_formats[i]))
            return sb_fail(error, file->at, "%s: %s files cannot be read; save the array with numpy.save()", file->path,
                           other_formats[i]);
    if (sb_file_has_suffix(file->path, ".npy"))
        return sb_fail(error, file->at, "%s is %s", file->path,
                       size < MAGIC_SIZE ? "truncated inside its header" : "not a .npy file; numpy.save() writes one");
    if (!stated)
        return sb_fail(error, file->at, "%s is a raw file, so its buffer needs a type", file->path);
    const SbTypeInfo *info = sb_type_info(*stated);
    if (size % info->size)
        return sb_fail(error, file->at, "%s has %" PRIu64 " bytes, which is no whole number of %s elements", file->path,
                       size, info->name);
    file->type = *stated;
    file->count = size / info->size;
    return true;
}

bool sb_array_open(SbArrayFile *file, const char *path, const SbType *type, SbLocation at, GError **error)
{
    *file = (SbArrayFile){.path = path, .at = at};
    uint64_t size;
    if (!sb_file_size(path, at, &size, error))
        return false;
    g_autoptr(FILE) stream = fopen(path, "rbe");
    if (!stream)
        return sb_fail(error, at, "cannot read %s: %s", path, g_strerror(errno));
    char magic[MAGIC_SIZE] = {0};
    if (fread(magic, MAGIC_SIZE, 1, stream) == 1 && memcmp(magic, "\x93NUMPY", MAGIC_SIZE) == 0)
        return open_npy(file, stream, size, type, error);
    if (memcmp(magic, "PK\3\4", 4) == 0 && sb_file_has_suffix(path, ".npy"))
        return sb_fail(error, at, "%s is an archive from numpy.savez() or torch.save(); use numpy.save()", path);
    return open_raw(file, size, type, error);
}

/* In Fortran order the first axis runs fastest. */
static uint64_t c_index(const SbArrayFile *file, uint64_t fortran_index)
{
    uint64_t index = 0;
    for (size_t axis = 0; axis < file->axis_count; axis++) {
        index = index * file->shape[axis] + fortran_index % file->shape[axis];
        fortran_index /= file->shape[axis];
    }
    return index;
}

static bool read_rearranged(const SbArrayFile *file, FILE *stream, void *elements)
{
    unsigned size = sb_type_info(file->type)->size;
    uint64_t batch[BATCH];
    for (uint64_t first = 0; first < file->count; first += BATCH) {
        size_t count = MIN(BATCH, file->count - first);
        if (fread(batch, size, count, stream) != count)
            return false;
        for (size_t i = 0; i < count; i++) {
            uint64_t bits = sb_element_get(file->type, batch, i);
            sb_element_set(file->type, elements, file->fortran_order ? c_index(file, first + i) : first + i,
                           file->big_endian ? __builtin_bswap64(bits) >> (64 - 8 * size) : bits);
        }
    }
    return true;
}

bool sb_array_read(const SbArrayFile *file, void *elements, GError **error)
{
    g_autoptr(FILE) stream = fopen(file->path, "rbe");
    if (!stream || fseeko(stream, (off_t)file->offset, SEEK_SET) != 0)
        return sb_fail(error, file->at, "cannot read %s: %s", file->path, g_strerror(errno));
    bool read = file->big_endian || file->fortran_order
                    ? read_rearranged(file, stream, elements)
                    : fread(elements, sb_type_info(file->type)->size, file->count, stream) == file->count;
    return read || sb_fail(error, file->at, "cannot read %s: %s", file->path,
                           ferror(stream) ? g_strerror(errno) : "it has become shorter");
}
