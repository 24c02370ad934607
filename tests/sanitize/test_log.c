/* The logs have the form that compute-sanitizer of CUDA 13.0 writes. */
#include "sanitize/log.h"
#include "support/command.h"

#define START "========= COMPUTE-SANITIZER\n"
#define END "========= \n========= ERROR SUMMARY: 1 error\n"

static const char *toolkit[] = {"/cuda/include"};
static const SbCode code = {.toolkit_folders = toolkit, .toolkit_folder_count = 1};

static SbRecord read_whole(SbPool *pool, const char *log)
{
    SbRecord record = {0};
    const char *complaint;
    g_assert_true(sb_sanitizer_read(pool, log, "tool", &(SbCell){.code = &code}, &record, &complaint));
    return record;
}

static void an_invalid_access_is_placed_in_the_users_file(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    SbRecord record =
        read_whole(pool, START "========= Invalid __global__ atomic of size 4 bytes\n"
                               "=========     at atomicAdd(int *, int)+0x120 in /cuda/include/atomics.h:107\n"
                               "=========     by thread (33,0,0) in block (121,0,0)\n"
                               "=========         Device Frame: scatter+0x110 in /my files/k.cu:16\n" END);
    g_assert_cmpuint(record.findings.count, ==, 1);
    const SbFinding *finding = record.findings.items;
    g_assert_true(finding->cause == SB_CAUSE_ILLEGAL_ACCESS && finding->site_count == 1 &&
                  finding->sites[0].line == 16);
    g_assert_cmpstr(finding->sites[0].file, ==, "/my files/k.cu");
}

static void races_between_the_same_lines_are_one_finding(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    SbRecord record = read_whole(
        pool, START "========= Error: Race reported between Read access at f(float, float *)+0x780 in /k.cu:8\n"
                    "=========     and Write access at f(float, float *)+0xa60 in /k.cu:5 [384 hazards]\n========= \n"
                    "========= Warning: Race reported between Write access at f(float, float *)+0xa60 in /k.cu:5\n"
                    "=========     and Read access at f(float, float *)+0x5b0 in /k.cu:8 [1152 hazards]\n"
                    "=========     and Read access at f(float, float *)+0x5f0 in /k.cu:8 [1208 hazards]\n" END);
    g_assert_cmpuint(record.findings.count, ==, 1);
    const SbFinding *finding = record.findings.items;
    g_assert_true(finding->cause == SB_CAUSE_DATA_RACE && finding->count == 2 && finding->site_count == 2);
}

static void what_may_be_harmless_is_only_a_note(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    SbRecord record =
        read_whole(pool, START "========= Error: Race reported between Write access at f+0x10 in /k.cu:3\n"
                               "=========     and Write access at f+0x10 in /k.cu:3 [4 hazards]\n========= \n"
                               "========= Uninitialized __global__ memory read of size 4 bytes\n"
                               "=========     at f+0x70 in /k.cu:9\n" END);
    g_assert_cmpuint(record.findings.count, ==, 0);
    g_assert_cmpuint(record.notes.count, ==, 2);
}

static void a_tool_that_did_not_work_is_no_clean_bill(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    SbRecord record = {0};
    const char *complaint;
    g_assert_false(sb_sanitizer_read(pool, START, "tool", &(SbCell){.code = &code}, &record, &complaint));
    g_assert_false(sb_sanitizer_read(pool, START "========= Error: Device not supported\n" END, "tool",
                                     &(SbCell){.code = &code}, &record, &complaint));
    assert_contains(complaint, "Device not supported");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(an_invalid_access_is_placed_in_the_users_file);
    ADD_TEST(races_between_the_same_lines_are_one_finding);
    ADD_TEST(what_may_be_harmless_is_only_a_note);
    ADD_TEST(a_tool_that_did_not_work_is_no_clean_bill);
    return g_test_run();
}
