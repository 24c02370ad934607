#include "fuzz/targets.h"

#include <glob.h>
#include <unistd.h>

#include "fuzz/mutate.h"
#include "support/files.h"

const FuzzTarget fuzz_targets[] = {
    {"expression", fuzz_expression, mutate_words, "tests/fuzz/seeds/*.expr", 5000},
    {"array", fuzz_array, mutate_bytes, "tests/experiment/spec/npy/*.npy", 1000},
    {"experiment", fuzz_experiment, mutate_words, "tests/fuzz/seeds/*.yaml", 500},
    {"source", fuzz_source, mutate_words, "kernels/*.cu", 300},
    {"ptx", fuzz_ptx, mutate_words, "tests/fuzz/seeds/*.ptx", 300},
    {"binary", fuzz_binary, mutate_bytes, "tests/fuzz/seeds/*bin", 3000},
    {"link", fuzz_link, mutate_words, "tests/fuzz/seeds/*.object", 300},
    {"commands", fuzz_commands, mutate_words, "tests/fuzz/seeds/commands.txt", 200},
    {"layout", fuzz_layout, mutate_words, "tests/fuzz/seeds/*.debug", 300},
    {"sanitizer", fuzz_sanitizer, mutate_words, "tests/run/sanitize/logs/*.log", 300},
    {"classify", fuzz_classify, mutate_words, "tests/fuzz/seeds/*.runs", 300},
    {"result", fuzz_result, mutate_json, "tests/{released/0.1.0/results/format-1*,fuzz/seeds/*}.json", 60},
    {"record", fuzz_record, mutate_frames, "tests/trace/captured/{steady,clock,entries1}.record", 300},
    {"replay", fuzz_replay, mutate_frames, "tests/trace/captured/{entries,faults,unsafe}.log", 100},
    {0},
};

GStrv fuzz_seed_paths(const FuzzTarget *target)
{
    g_autofree char *pattern = source_path(target->seeds);
    glob_t found;
    g_assert_cmpint(glob(pattern, GLOB_BRACE, NULL, &found), ==, 0);
    GStrv paths = g_strdupv(found.gl_pathv);
    globfree(&found);
    return paths;
}

bool fuzz_run(const FuzzTarget *target, const void *data, size_t size)
{
    char *copy = g_malloc0(size + 1);
    g_autoptr(GBytes) input = g_bytes_new_take(size ? memcpy(copy, data, size) : copy, size);
    return target->run(input);
}

static Scratch *scratch;
static const char *folder;

static void remove_folder(void)
{
    scratch_free(scratch);
}

char *fuzz_file(const char *name, GBytes *contents)
{
    if (!scratch) {
        scratch = scratch_new();
        folder = scratch_path(scratch, "");
        atexit(remove_folder);
    }
    char *path = g_build_filename(folder, name, NULL);
    /* A file that is not there is written in place, without waiting for the disk. */
    unlink(path);
    g_assert_true(g_file_set_contents_full(path, g_bytes_get_data(contents, NULL), (ssize_t)g_bytes_get_size(contents),
                                           G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    return path;
}

bool fuzz_refused(const GError *error)
{
    g_assert_nonnull(error);
    g_assert_cmpstr(error->message, !=, "");
    return false;
}
