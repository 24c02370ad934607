/* JUnit XML, in the subset that both Apache Ant's schema and Jenkins' accept. Ant's allows no output inside a test, so
 * what there is to say of a variant that passed goes into its suite's. */
#include "report/formats.h"
#include "report/limits.h"
#include "report/markup.h"
#include "report/phrases.h"
#include "report/terminal.h"

typedef struct {
    const char *name, *finished;
    size_t id, tests, failures, errors, skipped;
    double seconds;
} Suite;

static void open_suite(SbMarkup *xml, Suite suite)
{
    g_autoptr(GDateTime) finished = suite.finished ? g_date_time_new_from_iso8601(suite.finished, NULL) : NULL;
    g_autofree char *timestamp = finished ? g_date_time_format(finished, "%FT%T") : g_strdup("1970-01-01T00:00:00");
    sb_markup(xml,
              "  <testsuite id=\"%zu\" package=\"samebits\" name=\"%s\" hostname=\"localhost\" timestamp=\"%s\" "
              "tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\" time=\"%.3f\">\n    <properties>\n",
              suite.id, suite.name, timestamp, suite.tests, suite.failures, suite.errors, suite.skipped, suite.seconds);
}

/* The time that its kernels took on a GPU, in all the plain runs. */
static double kernel_seconds(const SbVariantResult *variant)
{
    double seconds = 0;
    for (size_t i = 0; i < variant->cell_count; i++)
        seconds += variant->cells[i].seconds * (double)variant->cells[i].plain.runs;
    return seconds;
}

static void put_details(SbMarkup *xml, const SbResult *result, const SbVariantResult *variant)
{
    g_autofree char *details = sb_report_variant(result, variant);
    if (*details)
        sb_markup(xml, "%s", details);
    else
        sb_markup(xml, "%s: %s\n", sb_variant_text(xml->pool, variant), sb_verdict_text(xml->pool, variant));
    for (const char *const *limit = sb_variant_limits(xml->pool, variant); *limit; limit++)
        sb_markup(xml, "  %s\n", *limit);
}

static bool is_skipped(const SbVariantResult *variant)
{
    return sb_test_status(variant->verdict, variant->passed) == SB_STATUS_SKIPPED;
}

static const char *waiver_of_skip(const SbVariantResult *variant)
{
    for (size_t i = 0; i < variant->findings.count; i++)
        if (variant->findings.items[i].cause == SB_CAUSE_UNSUPPORTED && variant->findings.items[i].waiver)
            return variant->findings.items[i].waiver;
    return "";
}

static void put_test(SbMarkup *xml, const SbResult *result, const SbVariantResult *variant)
{
    sb_markup(xml, "    <testcase classname=\"%s\" name=\"%s\" time=\"%.3f\">", variant->experiment, variant->name,
              kernel_seconds(variant));
    if (!variant->passed) {
        const char *element = variant->verdict == SB_VERDICT_ERROR ? "error" : "failure";
        sb_markup(xml, "<%s type=\"%s\" message=\"%s\">", element, sb_verdict_names[variant->verdict],
                  sb_verdict_text(xml->pool, variant));
        put_details(xml, result, variant);
        sb_markup(xml, "</%s>", element);
    } else if (is_skipped(variant)) {
        sb_markup(xml, "<skipped message=\"%s\"/>", waiver_of_skip(variant));
    }
    sb_markup(xml, "</testcase>\n");
}

static void put_suite(SbMarkup *xml, const SbResult *result, SbGroup group, size_t id)
{
    Suite suite = {.name = group.first->experiment, .finished = group.first->provenance.finished, .id = id};
    for (const SbVariantResult *variant = group.first; variant < group.end; variant++) {
        suite.tests++;
        suite.skipped += is_skipped(variant);
        suite.seconds += kernel_seconds(variant);
        *(variant->verdict == SB_VERDICT_ERROR ? &suite.errors : &suite.failures) += !variant->passed;
    }
    open_suite(xml, suite);
    for (const SbVariantResult *variant = group.first; variant < group.end; variant++)
        sb_markup(
            xml,
            "      <property name=\"%s.verdict\" value=\"%s\"/>\n      <property name=\"%s.races\" value=\"%s\"/>\n",
            variant->name, sb_verdict_text(xml->pool, variant), variant->name, sb_check_names[variant->checks.races]);
    sb_markup(xml, "    </properties>\n");
    for (const SbVariantResult *variant = group.first; variant < group.end; variant++)
        put_test(xml, result, variant);
    sb_markup(xml, "    <system-out>");
    for (const SbVariantResult *variant = group.first; variant < group.end; variant++)
        if (variant->passed)
            put_details(xml, result, variant);
    sb_markup(xml, "</system-out>\n    <system-err/>\n  </testsuite>\n");
}

static void put_job_tests(SbMarkup *xml, const char *element, const char *type, const char *const *texts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        sb_markup(xml,
                  "    <testcase classname=\"samebits\" name=\"%s %zu\" time=\"0\">"
                  "<%s type=\"%s\" message=\"%s\">%s</%s></testcase>\n",
                  type, i + 1, element, type, texts[i], texts[i], element);
}

/* So that a job that fails as a whole is never shown as green, and launches that have no test are named. */
static void put_job_suite(SbMarkup *xml, const SbResult *result, size_t id)
{
    open_suite(xml, (Suite){.name = "samebits",
                            .finished = result->kernel_count ? result->kernels[0].provenance.finished : NULL,
                            .id = id,
                            .tests = result->problem_count + result->regression_count,
                            .failures = result->regression_count,
                            .errors = result->problem_count});
    sb_markup(xml, "    </properties>\n");
    put_job_tests(xml, "error", "incomplete", result->problems, result->problem_count);
    put_job_tests(xml, "failure", "regression", result->regressions, result->regression_count);
    sb_markup(xml, "    <system-out>");
    SbResult unchecked = {.unchecked = result->unchecked, .unchecked_count = result->unchecked_count};
    for (const char *const *limit = sb_limits(xml->pool, &unchecked, SIZE_MAX); *limit; limit++)
        sb_markup(xml, "%s\n", *limit);
    sb_markup(xml, "</system-out>\n    <system-err/>\n  </testsuite>\n");
}

char *sb_report_junit(const SbResult *result)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    SbMarkup xml = {pool, g_string_new("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n")};
    size_t id = 0;
    for (SbGroup group = {0}; sb_next_group(result, &group);)
        put_suite(&xml, result, group, id++);
    if (result->problem_count + result->regression_count + result->unchecked_count > 0)
        put_job_suite(&xml, result, id);
    sb_markup(&xml, "</testsuites>\n");
    return sb_markup_finish(&xml);
}
