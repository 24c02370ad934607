#include "experiment/spec/array.h"
#include "support/trial.h"

static const char *write_npy(Trial *trial, int version, const char *descr, const char *order, const char *shape,
                             const void *data, size_t size)
{
    g_autofree char *header =
        g_strdup_printf("{'descr': %s, 'fortran_order': %s, 'shape': (%s), }  \n", descr, order, shape);
    uint32_t length = strlen(header);
    g_autoptr(GString) file = g_string_new("\x93NUMPY");
    g_string_append_printf(file, "%c%c", version, 0);
    g_string_append_len(file, (const char *)&length, version == 1 ? 2 : 4);
    g_string_append_len(g_string_append(file, header), data, (gssize)size);
    return scratch_write(trial->scratch, "a.npy", file->str, (gssize)file->len);
}

static void assert_holds(const char *path, const SbType *stated, SbType type, const void *want, size_t size)
{
    SbArrayFile file;
    uint8_t got[256] = {0};
    g_assert_true(sb_array_open(&file, path, stated, SB_NOWHERE, NULL));
    g_assert_cmpint(file.type, ==, type);
    g_assert_true(sb_array_read(&file, got, NULL));
    g_assert_cmpmem(got, file.count * sb_type_info(type)->size, want, size);
}

static void assert_unreadable(const char *path, const SbType *stated, const char *part)
{
    SbArrayFile file;
    g_autoptr(GError) error = NULL;
    g_assert_false(sb_array_open(&file, path, stated, (SbLocation){"e.yaml", 4}, &error));
    assert_contains(error->message, "e.yaml:4: ");
    assert_contains(error->message, part);
}

static const char *from_numpy(Trial *trial, const char *name)
{
    return sb_pool_own(trial->pool, source_path(sb_pool_printf(trial->pool, "tests/experiment/spec/npy/%s.npy", name)),
                       g_free);
}

/* Element i of each is i, or for booleans whether i is odd. */
static void what_numpy_wrote_is_read_in_c_order(void)
{
    static const struct {
        const char *name;
        SbType type;
        uint64_t count;
    } files[] = {
        {"f32", SB_F32, 24},
        {"f16-big-endian", SB_F16, 24},
        {"f64-big-endian-fortran", SB_F64, 24},
        {"i8-fortran", SB_I8, 24},
        {"u64-transposed", SB_U64, 24},
        {"i32-version-2", SB_I32, 24},
        {"i32-version-3", SB_I32, 24},
        {"bool", SB_U8, 24},
        {"scalar", SB_F64, 1},
        {"empty", SB_F32, 0},
    };
    g_autoptr(Trial) trial = trial_new();
    for (size_t k = 0; k < G_N_ELEMENTS(files); k++) {
        SbType type = files[k].type;
        uint64_t want[24];
        for (size_t i = 0; i < files[k].count; i++)
            sb_element_set(type, want, i, sb_type_is_float(type) ? sb_float_bits(type, i) : type == SB_U8 ? i % 2 : i);
        assert_holds(from_numpy(trial, files[k].name), NULL, type, want, files[k].count * sb_type_info(type)->size);
    }
}

static void narrow_floats_raw_files_and_python_2_headers_are_read(void)
{
    g_autoptr(Trial) trial = trial_new();
    uint16_t want[24];
    for (size_t i = 0; i < G_N_ELEMENTS(want); i++)
        want[i] = i;
    assert_holds(from_numpy(trial, "opaque"), &(SbType){SB_BF16}, SB_BF16, want, sizeof want);
    assert_holds(scratch_write(trial->scratch, "a.bin", want, 12), &(SbType){SB_I32}, SB_I32, want, 12);
    assert_holds(write_npy(trial, 1, "'<i2'", "False", "2L, 3L", want, 12), NULL, SB_I16, want, 12);
    assert_holds(write_npy(trial, 1, "'<V1'", "False", "12,", want, 12), &(SbType){SB_E4M3}, SB_E4M3, want, 12);
    assert_holds(write_npy(trial, 1, "'<f1'", "False", "12,", want, 12), &(SbType){SB_E5M2}, SB_E5M2, want, 12);
}

static void other_contents_are_refused_by_name(void)
{
    static const char *const files[][2] = {
        {"complex", "complex numbers"}, {"long-double", "long doubles"}, {"strings", "strings of type"},
        {"dates", "dates or times"},    {"objects", "Python objects"},   {"structured", "a structured array"},
        {"opaque", "type: bf16"},       {"archive", "numpy.savez()"},    {"two-arrays", "more than one array"},
    };
    g_autoptr(Trial) trial = trial_new();
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        assert_unreadable(from_numpy(trial, files[i][0]), NULL, files[i][1]);
    const SbType f32 = SB_F32;
    assert_unreadable(from_numpy(trial, "scalar"), &f32, "holds f64, but the buffer's type is f32");
    assert_unreadable(write_npy(trial, 4, "'<f4'", "False", "0,", "", 0), NULL, "version 4");
    assert_unreadable(write_npy(trial, 1, "'<f4'", "False", "-1,", "", 0), NULL, "damaged header");
    assert_unreadable(write_npy(trial, 1, "'<f4'", "False", "4294967296, 4294967296", "", 0), NULL, "impossible shape");
    assert_unreadable(scratch_write(trial->scratch, "a.npy", "1.0, 2.0", -1), &f32, "not a .npy file");
    assert_unreadable(scratch_write(trial->scratch, "a.csv", "1.0, 2.0", -1), &f32, ".csv files cannot be read");
    assert_unreadable(scratch_write(trial->scratch, "a.bin", "12345", -1), &f32, "no whole number of f32");
    assert_unreadable(scratch_path(trial->scratch, "a.bin"), NULL, "needs a type");
    assert_unreadable(scratch_path(trial->scratch, "absent.npy"), NULL, "No such file");
}

static void a_file_cut_anywhere_is_truncated(void)
{
    g_autoptr(Trial) trial = trial_new();
    g_autofree char *whole = NULL;
    size_t size;
    g_assert_true(g_file_get_contents(write_npy(trial, 2, "'<f4'", "False", "2,", "12345678", 8), &whole, &size, NULL));
    while (size-- > 0)
        assert_unreadable(scratch_write(trial->scratch, "cut.npy", whole, (gssize)size), NULL, "truncated");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/array/what-numpy-wrote-is-read-in-c-order", what_numpy_wrote_is_read_in_c_order);
    g_test_add_func("/array/bfloat16-raw-files-and-python-2-headers-are-read",
                    narrow_floats_raw_files_and_python_2_headers_are_read);
    g_test_add_func("/array/other-contents-are-refused-by-name", other_contents_are_refused_by_name);
    g_test_add_func("/array/a-file-cut-anywhere-is-truncated", a_file_cut_anywhere_is_truncated);
    return g_test_run();
}
