#include "program/trace/diverge/culprits.h"

#include <inttypes.h>

#include "program/trace/names.h"

enum { MOST_NUMBERED = 8 };

typedef struct {
    SbKernelId kernel;
    uint64_t count;
    GString *numbers;
} Culprit;

static void put_list(SbPool *pool, GString *text, const SbLog *log, const SbBlame *blames, SbBlameKind kind,
                     const char *heading)
{
    Culprit *by_kernel = SB_NEW(pool, Culprit, log->kernel_count), **in_order = NULL;
    size_t count = 0;
    uint64_t number = 0;
    for (uint32_t event = 0; event < log->event_count; number += sb_launch_at(log, event++) != NULL) {
        if (blames[event].kind != kind)
            continue;
        Culprit *culprit = &by_kernel[sb_launch_at(log, event)->kernel];
        if (culprit->count++ == 0) {
            *culprit = (Culprit){sb_launch_at(log, event)->kernel, 1, g_string_new(NULL)};
            *SB_APPEND(pool, in_order, count) = culprit;
        }
        if (culprit->count <= MOST_NUMBERED)
            g_string_append_printf(culprit->numbers, "%s%" PRIu64, culprit->count > 1 ? ", " : "", number);
    }
    if (count > 0)
        g_string_append_printf(text, "%s:\n", heading);
    for (size_t i = 0; i < count; i++) {
        const Culprit *culprit = in_order[i];
        g_autofree char *numbers = g_string_free(culprit->numbers, false);
        g_string_append_printf(text, "  %s: launch%s %s", sb_short_name(pool, sb_log_kernel_name(log, culprit->kernel)),
                               culprit->count == 1 ? "" : "es", numbers);
        if (culprit->count > MOST_NUMBERED)
            g_string_append_printf(text, " and %" PRIu64 " more", culprit->count - MOST_NUMBERED);
        g_string_append(text,
                        log->kernels[culprit->kernel]->code & SB_CODE_FLOAT_ATOMICS ? " (float atomics)\n" : "\n");
    }
}

void sb_culprits_describe(SbPool *pool, GString *text, const SbPairing *pairing, const SbBlame *blames, uint32_t first)
{
    const SbLog *log = pairing->logs[0];
    uint64_t others[SB_BLAME_COUNT] = {0};
    for (uint32_t event = 0; event < log->event_count; event++)
        others[blames[event].kind] += event != first;
    if (others[SB_BLAME_ITSELF] + others[SB_BLAME_PERHAPS] > 0) {
        put_list(pool, text, log, blames, SB_BLAME_ITSELF, "Equal inputs gave different outputs in");
        put_list(pool, text, log, blames, SB_BLAME_PERHAPS,
                 "Inputs that seem equal, though they lie near memory that differed, gave different outputs in");
    }
    if (others[SB_BLAME_UNDECIDED] > 0)
        g_string_append_printf(text,
                               "For %" PRIu64 " more that differ, the record does not show whether their inputs did; "
                               "`samebits trace` without --record judges each kernel.\n",
                               others[SB_BLAME_UNDECIDED]);
}
