/* Worst runs are fetched as soon as their series ends, because a later fault would take the device's memory with it. */
#include "run/observe/matrix.h"

static bool keep_if_worse(const SbWatch *watch, const SbErrors *errors, const SbSnapshot *got, const SbSnapshot *want,
                          GError **error)
{
    if (!errors || !errors->differing || !got)
        return true;
    SbStandard *standard = watch->standard;
    SbWorst worst = {.error = errors->unmeasurable ? HUGE_VAL : errors->absolute.max, .outside = errors->outside > 0};
    if (standard->worst_want && !sb_is_worse(&worst, &standard->worst))
        return true;
    standard->worst = worst;
    g_clear_pointer(&standard->worst_got, g_bytes_unref);
    g_clear_pointer(&standard->worst_want, g_bytes_unref);
    uint64_t size = sb_output_size(watch->buffer);
    standard->worst_got = sb_observer_fetch(watch->observer, got->address, size, error);
    standard->worst_want = standard->worst_got ? sb_observer_fetch(watch->observer, want->address, size, error) : NULL;
    return standard->worst_want;
}

bool sb_matrix_keep_worst(const SbRunning *running, const SbSeries *series, GError **error)
{
    for (size_t i = 0; running->observer->job->method.keeps_worst && i < series->output_count; i++) {
        const SbWatch *watch = &running->watches[i];
        const SbOutputResult *output = &series->outputs[i];
        const SbErrors *against_want =
            output->against_reference ? output->against_reference : output->against_first_cell;
        /* A run that is far from the others says more than the cell's distance from `want`. */
        bool steady = !output->between_runs || !output->between_runs->outside;
        if (!keep_if_worse(watch, output->between_runs, watch->worst, watch->first, error) ||
            (steady && !keep_if_worse(watch, against_want, watch->worst ? watch->worst : watch->first,
                                      watch->standard->want, error)))
            return false;
    }
    return true;
}
