#include "base/replace.h"
#include "experiment/spec/array.h"

/* NumPy has no bf16 and no 8-bit floats, so those go as their bits. */
bool sb_array_write(const char *path, SbType element, GBytes *data, GError **error)
{
    enum { HEADER_SIZE = 128, PREAMBLE_SIZE = 10 };
    const SbTypeInfo *type = sb_type_info(element);
    char kind = element == SB_BF16 || element == SB_E4M3 || element == SB_E5M2 || !type->is_signed ? 'u'
                : type->fraction_bits                                                              ? 'f'
                                                                                                   : 'i';
    g_autofree char *header = g_strdup_printf("{'descr': '<%c%u', 'fortran_order': False, 'shape': (%zu,), }", kind,
                                              type->size, g_bytes_get_size(data) / type->size);
    g_autoptr(GString) file = g_string_new_len(SB_NPY_MAGIC "\x01\x00\x76\x00", PREAMBLE_SIZE);
    g_string_append_printf(file, "%-*s\n", HEADER_SIZE - PREAMBLE_SIZE - 1, header);
    g_string_append_len(file, g_bytes_get_data(data, NULL), (ssize_t)g_bytes_get_size(data));
    return sb_file_replace(path, file->str, file->len, error);
}
