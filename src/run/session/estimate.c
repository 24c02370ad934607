#include "run/session/estimate.h"

#include <inttypes.h>

#include "base/parallel.h"

enum { LONG_SECONDS = 60, FITTING_SECONDS = 10, FITTING_RUNS = 10 };

static const SbSetting *largest_param(const SbProvenance *provenance, double *value)
{
    const SbSetting *largest = NULL;
    *value = 1;
    for (const SbSetting *param = provenance->params; param < provenance->params + provenance->param_count; param++) {
        double candidate = g_ascii_strtod(param->value, NULL);
        if (candidate > *value && candidate == floor(candidate)) {
            *value = candidate;
            largest = param;
        }
    }
    return largest;
}

void sb_announce_simulation(const SbSession *session, const SbJob *job, double per_run)
{
    size_t cells = 0;
    for (size_t i = 0; i < job->cell_count; i++)
        cells += !job->cells[i].skipped;
    double threads = (double)sb_thread_count();
    double seconds = per_run * (double)cells * ceil((double)job->runs / threads);
    if (seconds < LONG_SECONDS && per_run < job->timeout)
        return;

    uint64_t runs = MIN(job->runs, FITTING_RUNS);
    double excess = per_run * (double)cells * ceil((double)runs / threads) / FITTING_SECONDS, size;
    const SbSetting *param = largest_param(&job->provenance, &size);
    /* Dividing by a power of two keeps a size a multiple of the block for as long as it can. */
    g_autofree char *params = excess > 1 && param ? g_strdup_printf(", params: {%s: %.0f}", param->name,
                                                                    ceil(size / exp2(ceil(log2(excess)))))
                                                  : g_strdup("");
    session->request.listener.message(
        "%s:%d: simulating %s will take about %.0f minutes (%.2g s a run). To make it fit, add to the experiment\n"
        "  sim: {runs: %" PRIu64 "%s}",
        job->at.file, job->at.line, job->variant, ceil(seconds / 60), per_run, runs, params);
}
