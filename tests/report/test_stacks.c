/* Races through helpers, from the run to the reports, the baseline and the waivers. */
#include <jansson.h>

#include "result/store/store.h"
#include "support/project.h"

#define RUN "run two.yaml --backend sim "

static const char HELPERS[] = "__device__ __forceinline__ void put(float *p, float v) { *p = v; }\n"
                              "__device__ __forceinline__ float get(const float *p) { return *p; }\n";

/* The first bit of DROP makes lines 6 and 8 race, and the second lines 9 and 11. */
static const char KERNEL[] = "#include \"helpers.cuh\"\n"
                             "__global__ void two(const float *x, float *y)\n"
                             "{\n"
                             "    __shared__ float tile[128];\n"
                             "    int t = threadIdx.x;\n"
                             "    put(tile + t, x[t]);\n"
                             "    if (!(DROP & 1)) __syncthreads();\n"
                             "    float v = get(tile + 63 - t);\n"
                             "    put(tile + 64 + t, v * 2);\n"
                             "    if (!(DROP & 2)) __syncthreads();\n"
                             "    y[t] = get(tile + 64 + (t + 40) % 64);\n"
                             "}\n";

static const char EXPERIMENT[] =
    "source: two.cu\ncompiler: nvrtc\nparams: {drop: 1}\ndefines: {DROP: drop}\nblocks: 64\nruns: 2\n"
    "buffers: {x: {type: f32, count: 64, init: normal}, y: {type: f32, count: 64, output: true}}\n"
    "launch: {kernel: two, grid: 1, args: [x, y]}\n";

static Project *project_with_helpers(void)
{
    Project *project = project_new();
    scratch_write(project->scratch, "helpers.cuh", HELPERS, -1);
    scratch_write(project->scratch, "two.cu", KERNEL, -1);
    scratch_write(project->scratch, "two.yaml", EXPERIMENT, -1);
    return project;
}

/* Makes a result look as if release 0.1.0 had written it, which also knew one race for each pair of sites. */
static void strip_stacks(Project *project, const char *from, const char *to)
{
    SbResult *result = project_result(project, from);
    SbFindings stripped = {0}, *findings = &result->kernels[0].findings;
    for (size_t i = 0; i < findings->count; i++) {
        SbFinding *finding = &findings->items[i];
        for (size_t j = 0; j < finding->site_count; j++) {
            finding->sites[j].stack_count = 0;
            finding->sites[j].function = NULL;
        }
        sb_findings_add(project->pool, &stripped, finding);
    }
    *findings = stripped;
    g_assert_true(sb_result_write(result, to, NULL));
}

static json_t *sarif_results(Project *project, const char *result)
{
    samebits(project, 1, "report %s --sarif out.sarif", result);
    json_t *log = sb_pool_own(project->pool, json_load_file("out.sarif", 0, NULL), (GDestroyNotify)json_decref);
    return json_object_get(json_array_get(json_object_get(log, "runs"), 0), "results");
}

static const char *fingerprint(json_t *results, size_t index, const char *name)
{
    return json_string_value(
        json_object_get(json_object_get(json_array_get(results, index), "partialFingerprints"), name));
}

static void every_report_leads_with_the_call_and_shows_the_helper(void)
{
    g_autoptr(Project) project = project_with_helpers();
    const char *terminal = samebits(project, 1, RUN "--json r.json --html r.html --junit r.xml --markdown r.md")->out;
    const char *texts[] = {terminal, project_text(project, "r.xml"), project_text(project, "r.md")};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        assert_contains(texts[i], "two.cu:6: write");
        assert_contains(texts[i], "8 | float v = get(tile + 63 - t);");
        assert_contains(texts[i], "#0 put at helpers.cuh:1");
    }
    assert_contains(project_text(project, "r.html"), "<pre><span>6</span>put(tile + t, x[t]);</pre>");
    assert_contains(project_text(project, "r.html"), "get <code>helpers.cuh:2</code>");

    const char *uri = NULL;
    int line = 0;
    json_t *stacks = NULL;
    g_assert_cmpint(json_unpack(sarif_results(project, "r.json"), "[{s[{s{s{ss} s{si}}}] so}]", "locations",
                                "physicalLocation", "artifactLocation", "uri", &uri, "region", "startLine", &line,
                                "stacks", &stacks),
                    ==, 0);
    g_assert_cmpstr(uri, ==, "two.cu");
    g_assert_true(line == 6 || line == 8);
    g_assert_cmpuint(json_array_size(json_object_get(json_array_get(stacks, 1), "frames")), ==, 2);
}

static void a_deep_stack_is_whole_only_under_verbose(void)
{
    g_autoptr(Project) project = project_with_helpers();
    g_autoptr(GString) helpers = g_string_new("__device__ __forceinline__ void put0(float *p, float v) { *p = v; }\n");
    for (int i = 1; i < 10; i++)
        g_string_append_printf(helpers, "__device__ __forceinline__ void put%d(float *p, float v) { put%d(p, v); }\n",
                               i, i - 1);
    g_string_append(helpers, "#define put put9\n__device__ __forceinline__ float get(const float *p) { return *p; }\n");
    scratch_write(project->scratch, "helpers.cuh", helpers->str, -1);
    const char *brief = samebits(project, 1, RUN "--json r.json")->out;
    assert_contains(brief, "... #1 to #7 (--verbose)");
    g_assert_null(strstr(brief, "put4"));
    assert_contains(samebits(project, 1, "report r.json --verbose")->out, "#4 put4 at helpers.cuh:5");
}

static void races_that_differ_only_inside_a_helper_are_one_entry(void)
{
    g_autoptr(Project) project = project_with_helpers();
    project_edit(project, "helpers.cuh", "{ *p = v; }", "{ *p = v;\np[128] = v; }");
    project_edit(project, "helpers.cuh", "{ return *p; }", "{ float first = *p;\nreturn first + p[128]; }");
    project_edit(project, "two.cu", "tile[128]", "tile[256]");
    assert_contains(samebits(project, 1, RUN)->out, "2 findings like this, on 2 lines: two.cu:6, 8");
}

static void a_baseline_does_not_hide_a_second_race_through_the_same_helpers(void)
{
    g_autoptr(Project) project = project_with_helpers();
    samebits(project, 1, RUN "--json one.json");
    project_edit(project, "two.cu", "__global__", "\n__global__");
    samebits(project, 1, RUN "--json moved.json");
    samebits(project, 0, "diff one.json moved.json");
    samebits(project, 1, RUN "--set drop=3 --json both.json");
    const char *changes = samebits(project, 1, "diff one.json both.json")->out;
    assert_contains(changes, "new finding: data-race at two.cu:1");
    g_assert_null(strstr(changes, "two.cu:7"));
}

static void a_finding_stored_without_stacks_stands_for_all_with_its_sites(void)
{
    g_autoptr(Project) project = project_with_helpers();
    samebits(project, 1, RUN "--set drop=3 --json new.json");
    strip_stacks(project, "new.json", "old.json");
    size_t count = project_variant(project, "new.json", "default")->findings.count;
    g_assert_cmpuint(project_variant(project, "old.json", "default")->findings.count, <, count);
    g_assert_null(strstr(samebits(project, 0, "diff old.json new.json")->out, "data-race"));
    g_assert_null(strstr(samebits(project, 0, "diff new.json old.json")->out, "data-race"));

    json_t *before = sarif_results(project, "old.json"), *after = sarif_results(project, "new.json");
    g_assert_cmpstr(fingerprint(before, 0, "primaryLocationLineHash"), ==, fingerprint(before, 0, "samebits/v1"));
    g_assert_cmpstr(fingerprint(after, 0, "samebits/v1"), ==, fingerprint(before, 0, "samebits/v1"));
    g_assert_cmpstr(fingerprint(after, 1, "samebits/v1"), ==, fingerprint(before, 0, "samebits/v1"));
    g_assert_cmpstr(fingerprint(after, 0, "primaryLocationLineHash"), !=,
                    fingerprint(after, 1, "primaryLocationLineHash"));

    project_relabel(project, "old.json", "First GPU", NULL);
    project_relabel(project, "new.json", "Second GPU", NULL);
    samebits(project, 1, "report old.json new.json --json both.json");
    g_assert_cmpuint(project_variant(project, "both.json", "default")->findings.count, ==, count);
}

static void a_waiver_names_a_site_or_the_line_of_a_caller(void)
{
    static const struct {
        const char *where;
        int drop, status;
    } rows[] = {
        {"file: helpers.cuh, line: 1", 3, 0}, {"file: helpers.cuh", 3, 0},
        {"file: two.cu, line: 6", 1, 0},      {"line: 8", 1, 0},
        {"file: two.cu, line: 6", 3, 1},      {"file: two.cu", 1, 1},
        {"file: helpers.cuh, line: 6", 1, 1},
    };
    g_autoptr(Project) project = project_with_helpers();
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        const char *yaml =
            sb_pool_printf(project->pool,
                           "%sallow: [{cause: data-race, %s, reason: known}, {cause: unexplained, reason: known},"
                           " {cause: uninitialized-read, reason: known}]\n",
                           EXPERIMENT, rows[i].where);
        scratch_write(project->scratch, "two.yaml", yaml, -1);
        samebits(project, rows[i].status, RUN "--set drop=%d", rows[i].drop);
    }
}

static void many_races_with_one_cause_are_one_entry_and_all_are_stored(void)
{
    enum { LINES = 24 };
    g_autoptr(Project) project = project_with_helpers();
    g_autoptr(GString) kernel = g_string_new("__global__ void two(const float *x, volatile float *y) {\n");
    for (int i = 0; i < LINES; i++)
        g_string_append_printf(kernel, "y[(threadIdx.x + %d) %% 64] = x[threadIdx.x] + %d;\n", i, i);
    g_string_append(kernel, "}\n");
    samebits(project, 0, RUN "--set drop=0 --json good.json");
    scratch_write(project->scratch, "two.cu", kernel->str, -1);
    const char *out = samebits(project, 1, RUN "--json r.json --html r.html")->out;
    g_assert_cmpuint(project_variant(project, "r.json", "default")->findings.count, >=, LINES - 1);
    assert_contains(out, "findings like this, on 24 lines: two.cu:2-25");
    assert_contains(project_text(project, "r.html"), "findings like this, on 24 lines: two.cu:2-25");
    g_assert_null(strstr(out, "--verbose shows them"));
    assert_contains(samebits(project, 1, "diff good.json r.json")->out,
                    "findings of data-race are new; the first 10 follow");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(every_report_leads_with_the_call_and_shows_the_helper);
    ADD_TEST(a_deep_stack_is_whole_only_under_verbose);
    ADD_TEST(races_that_differ_only_inside_a_helper_are_one_entry);
    ADD_TEST(a_baseline_does_not_hide_a_second_race_through_the_same_helpers);
    ADD_TEST(a_finding_stored_without_stacks_stands_for_all_with_its_sites);
    ADD_TEST(a_waiver_names_a_site_or_the_line_of_a_caller);
    ADD_TEST(many_races_with_one_cause_are_one_entry_and_all_are_stored);
    return g_test_run();
}
