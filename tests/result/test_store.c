/* format-1.json is the first cells of four variants, from a run of the gallery by samebits 0.1.0 on an H200.
 * Every release must open it, so it is never regenerated. */
#include <jansson.h>
#include <unistd.h>

#include "diff/diff.h"
#include "merge/merge.h"
#include "report/formats.h"
#include "report/terminal.h"
#include "result/store.h"
#include "support/project.h"

static const char *format_1(Project *project)
{
    g_autofree char *path = source_path("tests/result/format-1.json");
    return scratch_write(project->scratch, "old.json", project_text(project, path), -1);
}

static void a_format_1_result_opens_and_keeps_its_verdicts(void)
{
    g_autoptr(Project) project = project_new();
    const SbResult *stored = project_result(project, format_1(project));
    samebits(project, 1, "report old.json --json new.json --html a.html --junit a.xml --sarif a.sarif --markdown a.md");
    const SbResult *judged = project_result(project, "new.json");
    const SbVerdict verdicts[] = {SB_VERDICT_ERROR, SB_VERDICT_RACY, SB_VERDICT_WITHIN_TOLERANCE,
                                  SB_VERDICT_WITHIN_TOLERANCE};
    g_assert_cmpuint(judged->kernel_count, ==, G_N_ELEMENTS(verdicts));
    for (size_t i = 0; i < G_N_ELEMENTS(verdicts); i++) {
        g_assert_cmpint(stored->kernels[i].verdict, ==, verdicts[i]);
        g_assert_cmpint(judged->kernels[i].verdict, ==, verdicts[i]);
    }
    g_assert_cmpstr(judged->kernels[3].findings.items[0].replay, ==, stored->kernels[3].findings.items[0].replay);
    const char *const files[] = {"a.html", "a.xml", "a.sarif", "a.md"};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        assert_contains(project_text(project, files[i]), "data-race");
    assert_contains(samebits(project, 0, "diff old.json new.json")->out, "4 unchanged");
}

static void a_byte_order_mark_and_crlf_change_nothing(void)
{
    g_autoptr(Project) project = project_new();
    const char *clean = samebits(project, 1, "report %s", format_1(project))->out;
    project_edit(project, "old.json", ",\"cells\":", ",\r\n\"cells\":");
    scratch_write(project->scratch, "old.json",
                  sb_pool_printf(project->pool, "\xef\xbb\xbf%s", project_text(project, "old.json")), -1);
    g_assert_cmpstr(samebits(project, 1, "report old.json")->out, ==, clean);
}

static void what_is_no_result_is_refused_with_the_reason(void)
{
    static const char *const cases[][3] = {
        {"\"format\":1", "\"format\":2", "newer samebits"},
        {"\"variant\":", "\"other\":", "kernels: item 0: it has no experiment, variant or backend"},
        {"\"cell\":0", "\"cell\":99", "names a cell that is not there"},
        {"\"digests\":", "\"other\":", "digests are missing"},
        {"]}\n", "", "bad.json:1: is not a samebits result"},
    };
    g_autoptr(Project) project = project_new();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        scratch_write(project->scratch, "bad.json", project_text(project, format_1(project)), -1);
        project_edit(project, "bad.json", cases[i][0], cases[i][1]);
        assert_contains(samebits(project, 2, "report bad.json --json old.json")->err, cases[i][2]);
        g_assert_cmpuint(project_result(project, "old.json")->kernel_count, ==, 4);
    }
    g_assert_cmpint(truncate("bad.json", (off_t)SB_LARGEST_RESULT + 1), ==, 0);
    assert_contains(samebits(project, 2, "report bad.json")->err, "larger than");
    assert_contains(samebits(project, 2, "report .")->err, "directory");
}

/* Removes or replaces one value, at the end of a random walk. */
static void damage(json_t *json, GRand *random)
{
    for (;;) {
        int size = (int)(json_array_size(json) + json_object_size(json)), place = g_rand_int_range(random, 0, size);
        void *member = json_object_iter(json);
        for (int i = 0; member && i < place; i++)
            member = json_object_iter_next(json, member);
        json_t *child = member ? json_object_iter_value(member) : json_array_get(json, place);
        if (json_array_size(child) + json_object_size(child) > 0 && g_rand_int_range(random, 0, 8) > 0) {
            json = child;
            continue;
        }
        const json_int_t numbers[] = {0, 1, 1000, INT32_MAX, INT64_MAX, -1};
        json_int_t number = numbers[g_rand_int_range(random, 0, G_N_ELEMENTS(numbers))];
        if (member)
            json_object_iter_set_new(json, member, json_is_number(child) ? json_integer(number) : json_null());
        else
            json_array_remove(json, place);
        return;
    }
}

/* A walk from the top would seldom get far down, so some start further in. */
static json_t *starting_point(json_t *root, GRand *random)
{
    static const char *const lists[] = {"kernels", "cells", "outputs"};
    json_t *json = root;
    for (size_t depth = 0; depth < G_N_ELEMENTS(lists) && (depth == 0 || g_rand_int_range(random, 0, 3) > 0); depth++) {
        json_t *list = json_object_get(json, lists[depth]);
        if (json_array_size(list) > 0)
            json = json_array_get(list, g_rand_int_range(random, 0, (int)json_array_size(list)));
    }
    return json;
}

static void use_everywhere(SbPool *pool, const SbResult *sound, const SbResult *damaged)
{
    SbResult merged = sb_merge(pool, (const SbResult *[]){sound, damaged}, 2);
    SbDiff forth = sb_diff(pool, sound, damaged), back = sb_diff(pool, damaged, &merged);
    char *texts[] = {sb_report_html(&merged),    sb_report_junit(&merged),
                     sb_report_sarif(&merged),   sb_report_markdown(&merged),
                     sb_diff_text(&forth, true), sb_report_terminal(&merged, (SbTerminalStyle){.verbose = true}),
                     sb_diff_text(&back, true)};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        const char *hole = strstr(texts[i], "(null)");
        if (hole)
            g_error("report %zu prints a missing text: %.160s", i, hole - MIN(hole - texts[i], 80));
        g_free(texts[i]);
    }
}

static void a_damaged_result_is_refused_or_does_no_harm(void)
{
    g_autoptr(Project) project = project_new();
    const SbResult *sound = project_result(project, format_1(project));
    project_relabel(project, "old.json", "another GPU", NULL);
    json_t *originals[] = {json_load_file("old.json", 0, NULL), json_load_file(format_1(project), 0, NULL)};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int refused = 0, rounds = g_test_thorough() ? 3000 : 150;
    for (int round = 0; round < rounds; round++) {
        json_t *json = json_deep_copy(originals[round % 2]);
        for (int i = 0; i < 3; i++)
            damage(starting_point(json, random), random);
        g_assert_cmpint(json_dump_file(json, "damaged.json", JSON_COMPACT), ==, 0);
        json_decref(json);
        g_autoptr(SbPool) pool = sb_pool_new();
        const SbResult *damaged = sb_result_read(pool, "damaged.json", NULL);
        refused += !damaged;
        if (damaged)
            use_everywhere(pool, sound, damaged);
    }
    json_decref(originals[0]);
    json_decref(originals[1]);
    g_assert_cmpint(refused, >, 0);
    g_assert_cmpint(refused, <, rounds * 3 / 4);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(a_format_1_result_opens_and_keeps_its_verdicts);
    ADD_TEST(a_byte_order_mark_and_crlf_change_nothing);
    ADD_TEST(what_is_no_result_is_refused_with_the_reason);
    ADD_TEST(a_damaged_result_is_refused_or_does_no_harm);
    return g_test_run();
}
