/* --save: each output's worst run, and what it was compared with, as NumPy files. */
#include "base/replace.h"
#include "session.h"

/* NumPy has no bf16, so those go as their bits. */
static bool write_npy(const char *path, SbType element, GBytes *data, GError **error)
{
    enum { HEADER_SIZE = 128, PREAMBLE_SIZE = 10 };
    const SbTypeInfo *type = sb_type_info(element);
    char kind = element == SB_BF16 || !type->is_signed ? 'u' : type->fraction_bits ? 'f' : 'i';
    g_autofree char *header = g_strdup_printf("{'descr': '<%c%u', 'fortran_order': False, 'shape': (%zu,), }", kind,
                                              type->size, g_bytes_get_size(data) / type->size);
    g_autoptr(GString) file = g_string_new_len("\x93NUMPY\x01\x00\x76\x00", PREAMBLE_SIZE);
    g_string_append_printf(file, "%-*s\n", HEADER_SIZE - PREAMBLE_SIZE - 1, header);
    g_string_append_len(file, g_bytes_get_data(data, NULL), (ssize_t)g_bytes_get_size(data));
    return sb_file_replace(path, file->str, file->len, error);
}

static bool save_output(const char *folder, const SbRecord *record, const SbKept *kept, GError **error)
{
    g_autofree char *name =
        g_strdelimit(g_strjoin(".", record->experiment, record->variant, kept->output, NULL), "/", '_');
    g_autofree char *got = g_strdup_printf("%s/%s.got.npy", folder, name),
                    *want = g_strdup_printf("%s/%s.want.npy", folder, name);
    return write_npy(got, kept->type, kept->got, error) && write_npy(want, kept->type, kept->want, error);
}

bool sb_save_worst(const char *folder, const SbRecord *record, GError **error)
{
    for (size_t i = 0; i < record->kept_count; i++)
        if (!sb_folder_make(folder, error) || !save_output(folder, record, &record->kept[i], error))
            return false;
    return true;
}
