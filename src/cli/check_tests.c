/* A question is a JSON object with `name`, and with `contract` and `allow`, which are lists of those options' values.
 * The answer has `status`, an exit status; `launches`, of those that were checked; `report`, the text for a failure;
 * `limits`, sentences on what was not checked; and `waived`, on the findings that do not count. */
#include "check_tests.h"

#include <jansson.h>

#include "console.h"
#include "program_options.h"
#include "publish.h"
#include "report/limits.h"
#include "report/terminal.h"

static char **texts_of(SbPool *pool, const json_t *list)
{
    char **texts = SB_NEW(pool, char *, json_array_size(list) + 1);
    for (size_t i = 0; i < json_array_size(list); i++)
        texts[i] = (char *)json_string_value(json_array_get(list, i));
    return texts;
}

static json_t *text_value(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1), *safe = sb_terminal_safe(valid);
    return json_string(safe);
}

static json_t *list_value(const char *const *texts)
{
    json_t *list = json_array();
    for (; *texts; texts++)
        json_array_append_new(list, text_value(*texts));
    return list;
}

/* A test's contracts replace the command's, and its waivers add to the command's. */
static bool apply_question(SbPool *pool, const json_t *question, SbTraceJob *job, GError **error)
{
    const SbTraceJob common = *job;
    char **contracts = texts_of(pool, json_object_get(question, "contract"));
    *job = (SbTraceJob){.program = json_string_value(json_object_get(question, "name"))};
    if (!*contracts)
        memcpy(job->required, common.required, sizeof job->required);
    for (size_t i = 0; i < common.waiver_count; i++)
        *SB_APPEND(pool, job->waivers, job->waiver_count) = common.waivers[i];
    return sb_parse_contracts(contracts, job, error) &&
           sb_parse_waivers(pool, texts_of(pool, json_object_get(question, "allow")), job, error);
}

static SbExit status_of(const SbResult *result)
{
    return result->kernel_count + result->problem_count > 0 ? sb_result_status(result) : SB_EXIT_PASSED;
}

/* The caller frees it. */
static char *report_text(const SbResult *result)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < result->problem_count; i++)
        g_string_append_printf(text, "samebits: %s\n", result->problems[i]);
    g_autofree char *report = sb_report_terminal(result, (SbTerminalStyle){0});
    return g_string_free(g_string_append(text, report), false);
}

static char *answer(void *context, const char *text, const SbResult *found)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    g_autoptr(GError) error = NULL;
    SbCheckRequest request = *(const SbCheckRequest *)context;
    json_auto_t *question = json_loads(text, 0, NULL);
    bool is_valid = apply_question(pool, question, &request.job, &error);
    SbResult result = sb_check_judge(pool, &request, found);
    if (!is_valid)
        sb_result_problem(pool, &result, "%s", error->message);
    g_autofree char *report = report_text(&result);
    json_auto_t *reply =
        json_pack("{si sI so so so}", "status", status_of(&result), "launches",
                  (json_int_t)sb_checked_launches(&result), "report", text_value(report), "limits",
                  list_value(sb_limits(pool, &result, SB_FEW_NAMED)), "waived", list_value(sb_waivers(pool, &result)));
    size_t size = json_dumpb(reply, NULL, 0, 0);
    char *dumped = g_malloc0(size + 1);
    json_dumpb(reply, dumped, size, 0);
    return dumped;
}

int sb_check_tests(SbPool *pool, const SbCheckRequest *request, GError **error)
{
    SbCheckRequest own = *request;
    own.settings.tests = (SbTestJudge){answer, (void *)request};
    SbResult rest;
    int runner_status;
    if (!sb_check_runner(pool, &own, &rest, &runner_status, error))
        return SB_EXIT_INCOMPLETE;
    SbExit status = status_of(&rest);
    g_autofree char *report = report_text(&rest);
    if (status != SB_EXIT_PASSED)
        sb_complain("after the last test that ended:\n%s", report);
    return runner_status ? runner_status : (int)status;
}
