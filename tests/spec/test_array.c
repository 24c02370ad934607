#include "spec/array.h"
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
    uint8_t got[64] = {0};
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

static void every_layout_gives_c_order(void)
{
    g_autoptr(Trial) trial = trial_new();
    const int16_t want[] = {1, 2, 3, 4, 5, 6}, fortran[] = {1, 4, 2, 5, 3, 6};
    const uint8_t big_fortran[] = {0, 1, 0, 4, 0, 2, 0, 5, 0, 3, 0, 6};
    for (int version = 1; version <= 3; version++)
        assert_holds(write_npy(trial, version, "'<i2'", "False", "2, 3", want, 12), NULL, SB_I16, want, 12);
    assert_holds(write_npy(trial, 1, "'<i2'", "True", "2, 3", fortran, 12), NULL, SB_I16, want, 12);
    assert_holds(write_npy(trial, 1, "'>i2'", "True", "2L, 3L", big_fortran, 12), NULL, SB_I16, want, 12);
    assert_holds(write_npy(trial, 1, "'|b1'", "False", "2,", "\1", 2), NULL, SB_U8, "\1", 2);
    assert_holds(write_npy(trial, 1, "'<f8'", "False", "", want, 8), NULL, SB_F64, want, 8);
    assert_holds(write_npy(trial, 1, "'<f4'", "True", "0, 3", "", 0), NULL, SB_F32, "", 0);
    assert_holds(write_npy(trial, 1, "'<V2'", "False", "6,", want, 12), &(SbType){SB_BF16}, SB_BF16, want, 12);
    assert_holds(scratch_write(trial->scratch, "a.bin", want, 12), &(SbType){SB_I32}, SB_I32, want, 12);
}

static void other_contents_are_refused_by_name(void)
{
    g_autoptr(Trial) trial = trial_new();
    const SbType f32 = SB_F32;
    assert_unreadable(write_npy(trial, 1, "'<c8'", "False", "0,", "", 0), NULL, "complex numbers");
    assert_unreadable(write_npy(trial, 1, "'|O'", "False", "0,", "", 0), NULL, "Python objects");
    assert_unreadable(write_npy(trial, 1, "[('a', '<f4')]", "False", "0,", "", 0), NULL, "structured");
    assert_unreadable(write_npy(trial, 4, "'<f4'", "False", "0,", "", 0), NULL, "version 4");
    assert_unreadable(write_npy(trial, 1, "'<f8'", "False", "0,", "", 0), &f32,
                      "holds f64, but the buffer's type is f32");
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
    g_test_add_func("/array/every-layout-gives-c-order", every_layout_gives_c_order);
    g_test_add_func("/array/other-contents-are-refused-by-name", other_contents_are_refused_by_name);
    g_test_add_func("/array/a-file-cut-anywhere-is-truncated", a_file_cut_anywhere_is_truncated);
    return g_test_run();
}
