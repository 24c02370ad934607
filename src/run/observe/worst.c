/* Worst runs are fetched as soon as their series ends, because a later fault would take the device's memory with it. */
#include "run/observe/matrix.h"

static bool keep_if_worse(const SbOutputTracker *tracker, const SbErrors *errors, const SbSnapshot *got,
                          const SbSnapshot *want, GError **error)
{
    if (!errors || !errors->differing || !got)
        return true;
    SbExpectation *expectation = tracker->expectation;
    SbWorst worst = {.error = errors->unmeasurable ? HUGE_VAL : errors->absolute.max, .outside = errors->outside > 0};
    if (expectation->worst_want && !sb_is_worse(&worst, &expectation->worst))
        return true;
    expectation->worst = worst;
    g_clear_pointer(&expectation->worst_got, g_bytes_unref);
    g_clear_pointer(&expectation->worst_want, g_bytes_unref);
    uint64_t size = sb_output_size(tracker->buffer);
    expectation->worst_got = sb_observer_fetch(tracker->observer, got->address, size, error);
    expectation->worst_want =
        expectation->worst_got ? sb_observer_fetch(tracker->observer, want->address, size, error) : NULL;
    return expectation->worst_want;
}

bool sb_matrix_keep_worst(const SbActiveSeries *active, const SbSeries *series, GError **error)
{
    for (size_t i = 0; active->observer->job->method.keeps_worst && i < series->output_count; i++) {
        const SbOutputTracker *tracker = &active->trackers[i];
        const SbOutputResult *output = &series->outputs[i];
        const SbErrors *against_want =
            output->against_reference ? output->against_reference : output->against_first_cell;
        /* A run that is far from the others says more than the cell's distance from `want`. */
        bool stable = !output->between_runs || !output->between_runs->outside;
        if (!keep_if_worse(tracker, output->between_runs, tracker->worst, tracker->first, error) ||
            (stable && !keep_if_worse(tracker, against_want, tracker->worst ? tracker->worst : tracker->first,
                                      tracker->expectation->want, error)))
            return false;
    }
    return true;
}
