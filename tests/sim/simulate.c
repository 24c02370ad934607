#include "sim/simulate.h"

#include "experiment/compile/compile.h"
#include "experiment/plan/inputs.h"

SbJob *plan_job(Trial *trial, const char *file, const char *settings)
{
    g_autofree char *folder = source_path("tests/sim/kernels");
    g_autofree char *yaml = g_strdup_printf("source: '%s/%s'\n"

                                            "params: {n: 16384}\n"
                                            "buffers:\n"
                                            "  in:   {type: i32, count: n, init: 1 + i %% 1000}\n"
                                            "  x:    {type: f32, count: n, init: normal}\n"
                                            "  zero: {type: i32, count: n, init: 0}\n"
                                            "  raw:  {type: i32, count: n}\n"
                                            "  out:  {type: i32, count: n, init: 0, output: true}\n"
                                            "  sum:  {type: f32, count: 1024, init: 0, output: true}\n"
                                            "%s",
                                            folder, file, settings);
    g_autoptr(GString) text = g_string_new(yaml);
    g_string_replace(text, "*data", "[in, x, zero, raw, out, sum]", 0);
    trial->device = sb_sim_device();
    return must_plan(trial, text->str);
}

void load_job(Trial *trial, SbJob *job, const GError *error)
{
    g_assert_no_error(error);
    if (job->failures.count > 0)
        g_error("%s", job->failures.items[0].message);
    g_assert_true(sb_inputs_load(sb_pool_own(trial->pool, job, (GDestroyNotify)sb_inputs_release), NULL));
}

SbJob *prepare_job(Trial *trial, const char *file, const char *settings)
{
    SbJob *job = plan_job(trial, file, settings);
    g_autoptr(GError) error = NULL;
    sb_compile_jobs(trial->pool, &job, 1, &trial->device, &error);
    load_job(trial, job, error);
    return job;
}

static size_t count_distinct(const SbDigest *digests, size_t runs, size_t buffers)
{
    size_t distinct = 0;
    for (size_t run = 0; run < runs; run++) {
        size_t earlier = 0;
        while (memcmp(digests + earlier * buffers, digests + run * buffers, buffers * sizeof *digests) != 0)
            earlier++;
        distinct += earlier == run;
    }
    return distinct;
}

Simulation simulate(Trial *trial, const SbJob *job, uint32_t batch_size)
{
    g_autoptr(SbSim) sim = sb_sim_new();
    g_autoptr(GError) error = NULL;
    const SbCell *cell = sb_first_cell(job);
    SbDigest *digests = SB_NEW(trial->pool, SbDigest, job->runs * cell->buffer_count);
    SbOutcome outcome = {.pool = trial->pool};
    uint32_t limit, done = 0;
    sb_backend_sim.load(sim, job, cell, SB_ROLE_SUBJECT, &limit, &error);
    while (!error && done < job->runs && !sb_findings_have(&outcome.findings, SB_KIND_FAULT)) {
        SbBatch batch = {.first = done, .count = MIN(done ? batch_size : limit, job->runs - done)};
        outcome.digests = digests + done * cell->buffer_count;
        sb_backend_sim.run(sim, &batch, &outcome, &error);
        done += batch.count;
    }
    g_assert_no_error(error);
    return (Simulation){outcome.findings, count_distinct(digests, done, cell->buffer_count),
                        sb_digest(digests, done * cell->buffer_count * sizeof *digests), outcome.printed};
}

const char *findings_text(SbPool *pool, const SbFindings *findings)
{
    GString *text = g_string_new(NULL);
    for (const SbFinding *finding = findings->items; finding < findings->items + findings->count; finding++) {
        g_string_append_printf(text, "%s%s x%" G_GUINT64_FORMAT ": %s; %s; %s", finding->note ? "note " : "",
                               sb_cause_names[finding->cause], finding->count, finding->message,
                               finding->why ? finding->why : "", finding->repair ? finding->repair : "");
        for (size_t i = 0; i < finding->site_count; i++)
            g_string_append_printf(text, " [%d: %s]", finding->sites[i].line, finding->sites[i].role);
        g_string_append_c(text, '\n');
    }
    return sb_pool_own(pool, g_string_free(text, false), g_free);
}
