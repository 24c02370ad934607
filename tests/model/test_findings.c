#include "model/coverage.h"
#include "model/stack.h"
#include "support/command.h"

/* Its frames, innermost first, as in "copy.h:3 k.cu:20". */
static SbSite site(SbPool *pool, const char *frames)
{
    char **words = sb_pool_own(pool, g_strsplit_set(frames, " :", -1), (GDestroyNotify)g_strfreev);
    SbSite made = {.file = words[0], .line = (int)g_ascii_strtoll(words[1], NULL, 10)};
    for (char **word = words + 2; *word; word += 2)
        *SB_APPEND(pool, made.stack, made.stack_count) =
            (SbCaller){.file = word[0], .line = (int)g_ascii_strtoll(word[1], NULL, 10)};
    return made;
}

/* `second` may be NULL. */
static const SbFinding *race(SbPool *pool, const char *first, const char *second)
{
    SbFinding *finding = SB_NEW(pool, SbFinding, 1);
    finding->cause = SB_CAUSE_DATA_RACE;
    *SB_APPEND(pool, finding->sites, finding->site_count) = site(pool, first);
    if (second)
        *SB_APPEND(pool, finding->sites, finding->site_count) = site(pool, second);
    return finding;
}

static void findings_differ_by_their_stacks_but_not_by_the_order_of_their_sites(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    SbFindings findings = {0};
    sb_findings_add(pool, &findings, race(pool, "h:1 k:5", "h:2 k:7"));
    sb_findings_add(pool, &findings, race(pool, "h:1 k:8", "h:2 k:10"));
    sb_findings_add(pool, &findings, race(pool, "h:1 other:5", "h:2 k:7"));
    g_assert_cmpuint(sb_findings_add(pool, &findings, race(pool, "h:2 k:7", "h:1 k:5"))->count, ==, 2);
    sb_findings_add(pool, &findings, race(pool, "h:1 k:5", "h:1 k:5"));
    g_assert_cmpuint(sb_findings_add(pool, &findings, race(pool, "h:1 k:5", NULL))->count, ==, 2);
    g_assert_cmpuint(findings.count, ==, 4);
}

static void a_finding_keeps_its_place_as_the_list_grows_and_is_found_after_it_shrinks(void)
{
    enum { MANY = 3000 };
    g_autoptr(SbPool) pool = sb_pool_new();
    SbFindings findings = {0};
    for (int round = 0; round < 2; round++)
        for (int i = 0; i < MANY; i++) {
            const SbFinding *listed = sb_findings_add(
                pool, &findings,
                race(pool, sb_pool_printf(pool, "k:%d", i / 50), sb_pool_printf(pool, "k:%d", 100 + i % 50)));
            g_assert_true(listed == &findings.items[i]);
        }
    findings.items[0] = findings.items[--findings.count];
    g_assert_true(sb_findings_add(pool, &findings, race(pool, "k:59", "k:149")) == findings.items);
    g_assert_cmpuint(sb_findings_add(pool, &findings, race(pool, "k:0", "k:100"))->count, ==, 1);
}

static void a_finding_without_stacks_gives_way_to_one_with_the_same_sites(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    SbFindings findings = {0};
    sb_findings_add(pool, &findings, race(pool, "h:1", "h:2"));
    sb_findings_add(pool, &findings, race(pool, "h:1", "h:3"));
    sb_findings_add(pool, &findings, race(pool, "h:2 k:7", "h:1 k:5"));
    sb_findings_prefer_stacks(&findings);
    g_assert_cmpuint(findings.count, ==, 2);
    g_assert_cmpint(findings.items[0].sites[1].line, ==, 3);
    g_assert_true(sb_finding_has_stacks(&findings.items[1]));
}

static void a_finding_is_shown_where_its_stacks_diverge(void)
{
    static const char *const rows[][3] = {
        {"h:1 k:5", "h:2 k:7", " at k:5, k:7"},
        {"copy:1 loop:30 k:5", "copy:1 mma:9 loop:44 k:5", " at loop:30, loop:44"},
        {"h:1 k:5", "h:2 k:5", " at h:1, h:2"},
        {"k:5", "h:2 k:5", " at k:5, h:2"},
        {"h:1 k:2 k:5", "h:1 k:2 k:5", " at k:2, k:2"},
        {"h:1 h:9 k:5", NULL, " at k:5"},
        {"k:3", NULL, " at k:3"},
    };
    g_autoptr(SbPool) pool = sb_pool_new();
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        g_assert_cmpstr(sb_finding_location_text(pool, race(pool, rows[i][0], rows[i][1])), ==, rows[i][2]);
}

static void a_line_ran_if_it_ran_in_any_run(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    SbLineCoverage one[] = {{"b", 1, true}, {"b", 2, false}, {"b", 3, false}},
                   other[] = {{"a", 9, false}, {"b", 1, false}, {"b", 2, true}};
    SbVariantCoverage coverage = {0};
    sb_coverage_add_lines(pool, &coverage, &(SbRunCoverage){.lines = one, .line_count = G_N_ELEMENTS(one)});
    sb_coverage_add_lines(pool, &coverage, &(SbRunCoverage){.lines = other, .line_count = G_N_ELEMENTS(other)});
    g_assert_cmpuint(coverage.line_count, ==, 4);
    g_assert_cmpuint(sb_coverage_missed(&coverage), ==, 2);
    g_assert_true(coverage.lines[0].line == 9 && !coverage.lines[3].ran);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(findings_differ_by_their_stacks_but_not_by_the_order_of_their_sites);
    ADD_TEST(a_finding_keeps_its_place_as_the_list_grows_and_is_found_after_it_shrinks);
    ADD_TEST(a_finding_without_stacks_gives_way_to_one_with_the_same_sites);
    ADD_TEST(a_finding_is_shown_where_its_stacks_diverge);
    ADD_TEST(a_line_ran_if_it_ran_in_any_run);
    return g_test_run();
}
