/* The cache is damaged, shared, outdated or too large; the disk is full or read-only. */
#include <glib/gstdio.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/statvfs.h>
#include <unistd.h>
#include <utime.h>

#include "faults/victim.h"

/* Two targets make two entries. */
#define OPTIONS "--backend sim --runs 2 --blocks 64 --archs sm_75,sm_80"

/* The digests of the code and the outputs of every cell. */
static const char *bits_of(Project *project, const SbResult *result)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (const SbVariantResult *variant = result->kernels; variant < result->kernels + result->kernel_count; variant++)
        for (const SbCellResult *cell = variant->cells; cell < variant->cells + variant->cell_count; cell++)
            g_string_append_printf(text, "%s %s\n", sb_digest_text(cell->code).text,
                                   sb_digest_text(cell->plain.spread.digests[0].digest).text);
    return sb_pool_strdup(project->pool, text->str);
}

static const char *run_for_bits(Project *project)
{
    return bits_of(project, victim_run(project, OPTIONS));
}

static const char *entry_name(Project *project, int index)
{
    g_autoptr(GDir) listing = g_dir_open("disk/cache", 0, NULL);
    while (index-- > 0)
        g_dir_read_name(listing);
    return sb_pool_printf(project->pool, "disk/cache/%s", g_dir_read_name(listing));
}

static void a_damaged_entry_is_compiled_again(void)
{
    g_autoptr(Project) project = victim_project();
    const char *clean = run_for_bits(project), *entry = entry_name(project, 0), *other = entry_name(project, 1);
    g_autofree char *contents = NULL;
    size_t size;
    g_assert_true(g_file_get_contents(entry, &contents, &size, NULL));

    scratch_write(project->scratch, entry, contents, g_test_rand_int_range(0, (int)size));
    scratch_write(project->scratch, other, contents, (ssize_t)size);
    g_assert_cmpstr(run_for_bits(project), ==, clean);

    char *three = memmem(contents, size, "0f40400000", strlen("0f40400000"));
    g_assert_nonnull(three);
    three[4] = '8';
    scratch_write(project->scratch, entry, contents, (ssize_t)size);
    g_assert_true(g_unlink(other) == 0 && g_mkdir(other, 0700) == 0);
    g_assert_cmpstr(run_for_bits(project), ==, clean);
}

static void jobs_share_an_empty_cache_and_a_result_file(void)
{
    g_autoptr(Project) project = victim_project();
    const char *clean = run_for_bits(project);
    sb_folder_remove("disk/cache");
    GPid runs[3];
    for (size_t i = 0; i < G_N_ELEMENTS(runs); i++)
        runs[i] = project_start(project, victim_line(project, "", OPTIONS));
    for (size_t i = 0; i < G_N_ELEMENTS(runs); i++)
        g_assert_cmpint(await_exit(runs[i]), ==, 1);
    g_assert_cmpstr(bits_of(project, project_result(project, RESULT)), ==, clean);
    g_assert_cmpuint(count_files("disk/cache", ""), ==, 2);
    g_assert_cmpstr(run_for_bits(project), ==, clean);
}

static void a_new_header_that_shadows_an_old_one_is_compiled(void)
{
    g_autoptr(Project) project = victim_project();
    project_edit(project, "sum.yaml", "runs:", "include: [first, second]\nruns:");
    project_edit(project, "sum.cu", "3.0f", "\n#include \"constants/factor.h\"\n");
    scratch_write(project->scratch, "first/unused.h", "", -1);
    scratch_write(project->scratch, "second/constants/factor.h", "3.0f\n", -1);
    const char *three = run_for_bits(project);
    scratch_write(project->scratch, "first/constants/factor.h", "4.0f\n", -1);
    g_assert_cmpstr(run_for_bits(project), !=, three);
}

/* It takes no room on the disk. */
static const char *add_large_file(Project *project, const char *name, time_t last_used)
{
    enum { SIZE = 200 << 20 };
    const char *path = scratch_write(project->scratch, sb_pool_printf(project->pool, "disk/cache/%s", name), "", 0);
    g_assert_true(truncate(path, SIZE) == 0 && utime(path, &(struct utimbuf){last_used, last_used}) == 0);
    return path;
}

static void only_the_entries_used_longest_ago_are_evicted(void)
{
    g_autoptr(Project) project = victim_project();
    run_for_bits(project);
    const char *kept[] = {
        entry_name(project, 0),
        add_large_file(project, "notes.txt", 1),
        add_large_file(project, "00000000000000000000000000000000.3", 4),
        add_large_file(project, "11111111111111111111111111111111.2", 3),
    };
    const char *oldest = add_large_file(project, "22222222222222222222222222222222.3", 2);
    g_assert_cmpint(utime(kept[0], &(struct utimbuf){1, 1}), ==, 0);
    run_for_bits(project);
    victim_run(project, OPTIONS ",sm_90");
    g_assert_false(g_file_test(oldest, G_FILE_TEST_EXISTS));
    for (size_t i = 0; i < G_N_ELEMENTS(kept); i++)
        g_assert_true(g_file_test(kept[i], G_FILE_TEST_EXISTS));
}

static bool mount_small_disk(const char *folder, const char *options)
{
    if (unshare(CLONE_NEWNS) == 0 && mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0 &&
        mount("none", folder, "tmpfs", 0, options) == 0)
        return true;
    g_test_skip("a file system of its own needs root");
    return false;
}

static void a_read_only_cache_is_used_and_left_alone(void)
{
    g_autoptr(Project) project = victim_project();
    g_assert_cmpint(g_mkdir("disk/cache", 0700), ==, 0);
    if (!mount_small_disk("disk/cache", "size=1m"))
        return;
    const char *clean = run_for_bits(project);
    g_assert_cmpint(g_unlink(entry_name(project, 0)), ==, 0);
    g_assert_cmpint(mount(NULL, "disk/cache", NULL, MS_REMOUNT | MS_RDONLY, NULL), ==, 0);
    g_assert_cmpstr(run_for_bits(project), ==, clean);
    g_assert_cmpuint(count_files("disk/cache", ""), ==, 1);
    g_assert_cmpint(umount("disk/cache"), ==, 0);
}

static void leave_free(size_t blocks)
{
    struct statvfs disk;
    g_assert_cmpint(statvfs("disk", &disk), ==, 0);
    size_t size = (disk.f_bavail - blocks) * disk.f_bsize;
    g_autofree char *filling = g_malloc0(size);
    g_assert_true(g_file_set_contents("disk/filling", filling, (ssize_t)size, NULL));
}

/* The disk holds the cache, the journal and the result. Each runs out of room at one size or another. */
static void a_full_disk_leaves_a_whole_result_and_says_so(void)
{
    g_autoptr(Project) project = victim_project();
    if (!mount_small_disk("disk", "size=1m"))
        return;
    const SbResult *clean = victim_run(project, OPTIONS);
    const Command *run = NULL;
    size_t blocks = 0;
    for (; !run || run->status != 1; blocks += 2) {
        sb_folder_remove("disk/cache");
        sb_folder_remove(RESULT ".partial");
        leave_free(blocks);
        run = project_spawn(project, victim_line(project, "", OPTIONS));
        g_assert_true(run->status == 1 || (run->status == 2 && strstr(run->err, "No space left")));
        assert_contains(run->out, "2 of 3 variants passed");
        g_assert_cmpstr(bits_of(project, project_result(project, RESULT)), ==, bits_of(project, clean));
        g_assert_cmpint(g_unlink("disk/filling"), ==, 0);
    }
    g_assert_cmpuint(blocks, >, 2);
    g_assert_cmpint(umount("disk"), ==, 0);
}

static void nvcc_without_room_leaves_nothing_behind(void)
{
    g_autoptr(Project) project = victim_project();
    if (!mount_small_disk("disk/tmp", "size=64k"))
        return;
    project_edit(project, "sum.yaml", "compiler: nvrtc", "compiler: nvcc");
    const Command *run = project_spawn(project, victim_line(project, "", "--backend sim"));
    assert_status(run, 2);
    assert_contains(run->out, "No space left");
    g_assert_cmpuint(count_files("disk/cache", ""), ==, 0);
    assert_nothing_left(project);
    g_assert_cmpint(umount("disk/tmp"), ==, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(a_damaged_entry_is_compiled_again);
    ADD_TEST(jobs_share_an_empty_cache_and_a_result_file);
    ADD_TEST(a_new_header_that_shadows_an_old_one_is_compiled);
    ADD_TEST(only_the_entries_used_longest_ago_are_evicted);
    ADD_TEST(a_read_only_cache_is_used_and_left_alone);
    ADD_TEST(a_full_disk_leaves_a_whole_result_and_says_so);
    ADD_TEST(nvcc_without_room_leaves_nothing_behind);
    return g_test_run();
}
