/* The logs have the form that compute-sanitizer of CUDA 13.0 writes. It wrote those in logs/, on an H100. */
#include "run/sanitize/log.h"
#include "support/command.h"

#define START "========= COMPUTE-SANITIZER\n"
#define SUMMARY(count) "========= \n========= ERROR SUMMARY: " #count " errors\n"
#define END SUMMARY(1)

static const char *toolkit[] = {"/cuda/include"};
static const SbCode code = {.toolkit_folders = toolkit, .toolkit_folder_count = 1};

static SbSanitizerReading read_log(SbPool *pool, const char *log, const char *tool, SbVariantResult *variant)
{
    return sb_sanitizer_read(pool, log, tool, &(SbCell){.code = &code}, variant);
}

static SbVariantResult read_whole(SbPool *pool, const char *log)
{
    SbVariantResult variant = {0};
    g_assert_cmpint(read_log(pool, log, "memcheck", &variant).check, ==, SB_CHECK_DONE);
    return variant;
}

static void an_invalid_access_is_placed_in_the_users_file(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    SbVariantResult variant =
        read_whole(pool, START "========= Invalid __global__ atomic of size 4 bytes\n"
                               "=========     at atomicAdd(int *, int)+0x120 in /cuda/include/atomics.h:107\n"
                               "=========     by thread (33,0,0) in block (121,0,0)\n"
                               "=========         Device Frame: scatter+0x110 in /my files/k.cu:16\n" END);
    g_assert_cmpuint(variant.findings.count, ==, 1);
    const SbFinding *finding = variant.findings.items;
    g_assert_true(finding->cause == SB_CAUSE_ILLEGAL_ACCESS && finding->site_count == 1 &&
                  finding->sites[0].line == 16);
    g_assert_cmpstr(finding->sites[0].file, ==, "/my files/k.cu");
}

static void races_between_the_same_lines_are_one_finding(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    SbVariantResult variant = read_whole(
        pool, START "========= Error: Race reported between Read access at f(float, float *)+0x780 in /k.cu:8\n"
                    "=========     and Write access at f(float, float *)+0xa60 in /k.cu:5 [384 hazards]\n========= \n"
                    "========= Warning: Race reported between Write access at f(float, float *)+0xa60 in /k.cu:5\n"
                    "=========     and Read access at f(float, float *)+0x5b0 in /k.cu:8 [1152 hazards]\n"
                    "=========     and Read access at f(float, float *)+0x5f0 in /k.cu:8 [1208 hazards]\n" END);
    g_assert_cmpuint(variant.findings.count, ==, 1);
    const SbFinding *finding = variant.findings.items;
    g_assert_true(finding->cause == SB_CAUSE_DATA_RACE && finding->count == 2 && finding->site_count == 2);
}

static void what_may_be_harmless_is_only_a_note(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    SbVariantResult variant =
        read_whole(pool, START "========= Error: Race reported between Write access at f+0x10 in /k.cu:3\n"
                               "=========     and Write access at f+0x10 in /k.cu:3 [4 hazards]\n========= \n"
                               "========= Uninitialized __global__ memory read of size 4 bytes\n"
                               "=========     at f+0x70 in /k.cu:9\n" SUMMARY(2));
    g_assert_cmpuint(variant.findings.count, ==, 0);
    g_assert_cmpuint(variant.notes.count, ==, 2);
}

static void a_tool_that_did_not_work_is_no_clean_bill(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    SbVariantResult variant = {0};
    g_assert_cmpint(read_log(pool, START, "memcheck", &variant).check, ==, SB_CHECK_UNSUPPORTED);
    SbSanitizerReading refused =
        read_log(pool, START "========= Error: Device not supported\n" END, "memcheck", &variant);
    g_assert_cmpint(refused.check, ==, SB_CHECK_UNSUPPORTED);
    assert_contains(refused.why, "Device not supported");
    g_assert_cmpuint(variant.findings.count, ==, 0);
}

static void real_logs_give_their_causes(void)
{
    static const struct {
        const char *program, *tool;
        SbCheck check;
        SbCause cause;
        int line; /* 0 for no finding */
    } rows[] = {
        {"early", "racecheck", SB_CHECK_DONE, SB_CAUSE_DATA_RACE, 8},
        {"unentered", "racecheck", SB_CHECK_DONE, SB_CAUSE_DATA_RACE, 9},
        {"wg", "synccheck", SB_CHECK_DONE, SB_CAUSE_BARRIER_DIVERGENCE, 10},
        {"heap", "memcheck", SB_CHECK_DONE, SB_CAUSE_ILLEGAL_ACCESS, 16},
        {"trap", "memcheck", SB_CHECK_DONE, SB_CAUSE_ASSERT, 5},
        {"bars", "synccheck", SB_CHECK_REDUCED, 0, 0},
        {"uninit", "initcheck", SB_CHECK_REDUCED, 0, 0},
    };
    g_autoptr(SbPool) pool = sb_pool_new();
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *log = NULL, *path = source_path(sb_pool_printf(pool, "tests/run/sanitize/logs/%s.%s.log",
                                                                        rows[i].program, rows[i].tool));
        g_assert_true(g_file_get_contents(path, &log, NULL, NULL));
        SbVariantResult variant = {0};
        g_assert_cmpint(read_log(pool, log, rows[i].tool, &variant).check, ==, rows[i].check);
        g_assert_cmpuint(variant.findings.count, ==, rows[i].line != 0);
        if (rows[i].line)
            g_assert_true(variant.findings.items[0].cause == rows[i].cause &&
                          variant.findings.items[0].sites[0].line == rows[i].line);
    }
}

static void an_unknown_report_is_kept(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    SbVariantResult variant =
        read_whole(pool, START "========= Tensor memory leaked\n=========     at f+0x70 in /k.cu:9\n" END);
    g_assert_cmpuint(variant.findings.count, ==, 1);
    g_assert_cmpstr(variant.findings.items[0].message, ==, "Tensor memory leaked");
}

static void the_reports_must_add_up_to_the_summary(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    SbSanitizerReading reading = read_log(pool, START SUMMARY(3), "memcheck", &(SbVariantResult){0});
    g_assert_cmpint(reading.check, ==, SB_CHECK_UNSUPPORTED);
    assert_contains(reading.why, "counts 3 reports, but 0 were read");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(an_invalid_access_is_placed_in_the_users_file);
    ADD_TEST(races_between_the_same_lines_are_one_finding);
    ADD_TEST(what_may_be_harmless_is_only_a_note);
    ADD_TEST(a_tool_that_did_not_work_is_no_clean_bill);
    ADD_TEST(real_logs_give_their_causes);
    ADD_TEST(an_unknown_report_is_kept);
    ADD_TEST(the_reports_must_add_up_to_the_summary);
    return g_test_run();
}
