/* What each report says, and that the user's text stays text in it. */
#include <jansson.h>

#include "report/formats.h"
#include "report/terminal.h"
#include "sample.h"
#include "support/command.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

static char *terminal(const SbResult *result)
{
    return sb_report_terminal(result, (SbTerminalStyle){0});
}

static char *(*const formats[])(const SbResult *) = {terminal, sb_report_html, sb_report_junit, sb_report_sarif,
                                                     sb_report_markdown};

static void every_report_tells_bugs_from_legal_and_says_what_was_left_out(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    SbResult *result = sample_result(pool, "plain");
    result->kernels[2].findings.items[0].waiver = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        g_autofree char *text = formats[i](result);
        assert_contains(text, "data-race (bug)");
        assert_contains(text, "float-atomic-order (legal)");
        assert_contains(text, "Race check reduced: plain");
        assert_contains(text, "Skipped block 256 on sm_80 (Second GPU): plain");
        assert_contains(text, "shard 1/2 is missing");
        if (formats[i] != terminal)
            assert_contains(text, "the bits changed: plain");
    }
}

static void no_report_holds_a_control_character_or_broken_utf8(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        g_autofree char *text = formats[i](sample_result(pool, awkward_text));
        g_assert_true(g_utf8_validate(text, -1, NULL));
        g_assert_false(g_regex_match_simple("[\\x01-\\x09\\x0b-\\x1f\\x{85}\\x{fffe}]|&#x", text, 0, 0));
        assert_contains(text, "\\x1b");
    }
}

static void a_result_without_variants_or_cells_is_drawn(void)
{
    const char *problem = "a.yaml:3: no source";
    SbVariantResult bare = {.experiment = "a", .name = "b"};
    for (size_t i = 1; i < G_N_ELEMENTS(formats); i++)
        for (size_t count = 0; count < 2; count++) {
            g_autofree char *text = formats[i](
                &(SbResult){.kernels = &bare, .kernel_count = count, .problems = &problem, .problem_count = 1});
            assert_contains(text, problem);
        }
}

static void the_terminal_names_devices_the_shard_and_the_first_change(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    SbResult *result = sample_result(pool, "580");
    result->shard = &(SbShard){.index = 1, .count = 4};
    g_autofree char *text = terminal(result);
    assert_contains(text, "On First GPU (driver 580) and Second GPU (driver 580); only shard 1/4");
    assert_contains(text, "archs  devices");
    assert_contains(text, "first changed 2026-03-03T02:00:00Z on First GPU");
}

static void among_several_experiments_only_a_derived_tolerance_is_shown(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    SbResult *result = sample_result(pool, "plain");
    SbVariantResult pair[] = {result->kernels[0], {.experiment = "other", .name = "b"}};
    sb_variant_add_finding(pool, pair, &(SbFinding){SB_CAUSE_FLOAT_ATOMIC_ORDER, .message = "threads add"});
    pair->cells->plain.outputs->against_first_cell = &(SbErrors){.compared = 8, .differing = 1, .absolute.max = 1};
    for (size_t count = 1; count <= 2; count++)
        for (int is_stated = 0; is_stated < 2; is_stated++) {
            pair->tolerances->basis = is_stated ? "stated" : "derived";
            g_autofree char *text = terminal(&(SbResult){.kernels = pair, .kernel_count = count});
            g_assert_cmpint(strstr(text, "smallest that passes") == NULL, ==, is_stated && count == 2);
        }
}

static void a_difference_that_was_not_measured_is_not_called_zero(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    SbResult *result = sample_result(pool, "plain");
    SbOutputResult *output = result->kernels[0].cells[1].plain.outputs;
    SbNeighbour *neighbour = SB_APPEND(pool, output->neighbours, output->neighbour_count);
    g_autofree char *unmeasured = sb_report_markdown(result);
    assert_contains(unmeasured, "| unknown |");
    neighbour->errors = (SbErrors){.compared = output->count / 2, .absolute.max = 0.25};
    g_autofree char *sampled = sb_report_markdown(result);
    assert_contains(sampled, "| 0.25 or more |");
}

static void html_letters_digests_and_draws_the_errors_and_the_history(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    g_autofree char *html = sb_report_html(sample_result(pool, "plain"));
    g_assert_true(
        g_regex_match_simple(">64<td>.*?<b>A</b>.*?<td>.*?<b>B</b>.*?>256<td>.*?<b>A</b>.*?>skipped<", html, 0, 0));
    assert_contains(html, "<b>9</b>in 10 runs");
    assert_contains(html, "d=\"M0 100v-25h9V100zM20 100v-100h9V100zM30 100v-8h9V100z\"");
    assert_contains(html, "6 of 8 elements vary");
    assert_contains(html, "2 nights, to 2026-03-02T02:00:00Z");
    assert_contains(html, "first change");
    assert_contains(html, "<pre><span>7</span>x = y[i];</pre>");
    g_assert_false(g_regex_match_simple("src=|href=\"[^#]|url\\(|@import", html, 0, 0));
}

static void junit_counts_failures_errors_and_problems(void)
{
    g_autofree char *xmllint = g_find_program_in_path("xmllint");
    if (!xmllint) {
        g_test_skip("xmllint is missing");
        return;
    }
    g_autoptr(SbPool) pool = sb_pool_new();
    g_autoptr(Scratch) scratch = scratch_new();
    g_autofree char *xml = sb_report_junit(sample_result(pool, awkward_text));
    const char *query = "concat(count(//testcase), sum(//@tests), ' ', count(//failure), sum(//@failures), ' ', "
                        "count(//error), sum(//@errors), ' ', count(//script), ' ', //testcase[failure]/@classname)";
    g_autofree char *answer =
        tool_output((const char *[]){xmllint, "--xpath", query, scratch_write(scratch, "junit.xml", xml, -1), NULL});
    assert_contains(answer, "66 22 22 0 <script>alert(1)</script> \"'& ]]> |");
}

/* The member at a path such as "locations/0/id". */
static json_t *at(json_t *json, const char *path)
{
    g_auto(GStrv) steps = g_strsplit(path, "/", -1);
    for (char **step = steps; *step; step++)
        json = json_is_array(json) ? json_array_get(json, g_ascii_strtoull(*step, NULL, 10))
                                   : json_object_get(json, *step);
    return json;
}

#define assert_at(json, path, text) g_assert_cmpstr(json_string_value(at(json, path)), ==, text)

static json_t *sarif_run(const SbResult *result)
{
    g_autofree char *text = sb_report_sarif(result);
    g_autoptr(json_t) log = json_loads(text, 0, NULL);
    return json_incref(at(log, "runs/0"));
}

static void sarif_places_and_grades_findings(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    g_autoptr(json_t) run = sarif_run(sample_result(pool, awkward_text));
    assert_at(run, "results/0/level", "error");
    assert_at(json_array_get(at(run, "tool/driver/rules"), json_integer_value(at(run, "results/0/ruleIndex"))), "id",
              "data-race");
    assert_at(run, "results/0/locations/0/physicalLocation/artifactLocation/uri", "my%20sums/%C3%A9.cu");
    assert_at(run, "results/0/relatedLocations/0/physicalLocation/artifactLocation/uri", "file:///usr/include/a%23b.h");
    assert_contains(json_string_value(at(run, "results/0/message/text")), "[a] (b) {{0}}");
    g_assert_null(at(run, "results/0/suppressions/0"));
    assert_at(run, "results/1/locations/0/physicalLocation/artifactLocation/uri", "my%20sums/%C3%A9.yaml");
    g_assert_true(json_is_false(at(run, "invocations/0/executionSuccessful")));
}

static void a_fingerprint_follows_the_code_and_not_its_line(void)
{
    const char *path = "results/0/partialFingerprints";
    g_autoptr(SbPool) pool = sb_pool_new();
    SbResult *result = sample_result(pool, "plain");
    g_autoptr(json_t) before = sarif_run(result);
    SbFinding *race = result->kernels[1].findings.items;
    SbSite first = race->sites[0];
    race->sites[0] = race->sites[1];
    race->sites[1] = first;
    race->sites[0].line += 20;
    race->message = "another thread";
    g_autoptr(json_t) moved = sarif_run(result);
    g_assert_true(json_equal(at(before, path), at(moved, path)));
    g_assert_nonnull(json_object_get(at(moved, path), "primaryLocationLineHash"));
    const char *file = "results/0/locations/0/physicalLocation/artifactLocation";
    g_assert_true(json_equal(at(before, file), at(moved, file)));
    race->sites[0].source = "z = y[i];";
    g_autoptr(json_t) edited = sarif_run(result);
    g_assert_false(json_equal(at(before, path), at(edited, path)));
}

static void markdown_puts_failures_first_and_escapes_names(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    g_autofree char *text = sb_report_markdown(sample_result(pool, "<script>|_a_b\n# [x](http://y)"));
    assert_contains(text, "--:|\n| **FAIL** | \\<script\\>\\|\\_a_b \\# \\[x\\](http\\://y)/racy | racy |");
    g_assert_false(g_regex_match_simple("^(?!    ).*<script>", text, G_REGEX_MULTILINE, 0));
}

static void markdown_of_many_failures_fits_a_ci_page(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    g_autofree char *name = g_strnfill(2000, '*');
    SbResult many = {0};
    const SbVariantResult *racy = &sample_result(pool, name)->kernels[1];
    while (many.kernel_count < 1000)
        *SB_APPEND(pool, many.kernels, many.kernel_count) = *racy;
    g_autofree char *text = sb_report_markdown(&many);
    g_assert_cmpuint(strlen(text), <, 1 << 20);
    assert_contains(text, "And 800 more variants");
}

static void sarif_opens_no_alert_for_a_waived_finding(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    SbResult *result = sample_result(pool, "plain");
    g_autoptr(json_t) run = sarif_run(&(SbResult){.kernels = &result->kernels[2], .kernel_count = 1});
    g_assert_nonnull(result->kernels[2].findings.items[0].waiver);
    g_assert_cmpuint(json_array_size(at(run, "results")), ==, 0);
    g_autofree char *notifications = json_dumps(at(run, "invocations/0/toolExecutionNotifications"), 0);
    assert_contains(notifications, "Waived: plain/noisy");
}

static void sarif_shows_a_traced_kernel_at_its_script(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    SbVariantResult *variant = &sample_result(pool, "plain")->kernels[1];
    const char *command[] = {"python3", "-u", "./train.py", "--config", "big.yaml"};
    variant->provenance.file = NULL;
    variant->provenance.build = (SbProvenance){.options = command, .option_count = G_N_ELEMENTS(command)};
    variant->findings.items[0].site_count = 0;
    g_autoptr(json_t) run = sarif_run(&(SbResult){.kernels = variant, .kernel_count = 1});
    assert_at(run, "results/0/locations/0/physicalLocation/artifactLocation/uri", "train.py");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(every_report_tells_bugs_from_legal_and_says_what_was_left_out);
    ADD_TEST(no_report_holds_a_control_character_or_broken_utf8);
    ADD_TEST(a_result_without_variants_or_cells_is_drawn);
    ADD_TEST(the_terminal_names_devices_the_shard_and_the_first_change);
    ADD_TEST(among_several_experiments_only_a_derived_tolerance_is_shown);
    ADD_TEST(a_difference_that_was_not_measured_is_not_called_zero);
    ADD_TEST(html_letters_digests_and_draws_the_errors_and_the_history);
    ADD_TEST(junit_counts_failures_errors_and_problems);
    ADD_TEST(sarif_places_and_grades_findings);
    ADD_TEST(a_fingerprint_follows_the_code_and_not_its_line);
    ADD_TEST(markdown_puts_failures_first_and_escapes_names);
    ADD_TEST(markdown_of_many_failures_fits_a_ci_page);
    ADD_TEST(sarif_opens_no_alert_for_a_waived_finding);
    ADD_TEST(sarif_shows_a_traced_kernel_at_its_script);
    return g_test_run();
}
