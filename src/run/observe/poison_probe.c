/* The kernel may be noisy as well, so one run with each of two poisons proves nothing. An element is blamed on the
 * poison only if it has one value in every run with poison 0 and never has it with the other, over many runs in an
 * irregular order. Noise passes that with a chance below 2^-47 per element, and usually fails it within a few runs. */
#include "run/observe/poison_probe.h"

#include <inttypes.h>

#include "model/poison.h"

enum { TRIALS = 48, WINDOW = 1 << 18 };
/* Bit t says which poison trial t gets: 24 of each, starting with poison 0. */
static const uint64_t ORDER = 0x9a5c63b1e4d2u;
static const uint32_t EVERY_BUFFER = UINT32_MAX;

typedef struct {
    SbObserver *observer;
    uint32_t output;
    uint64_t start, count; /* the elements that are examined */
    uint64_t other_poison;
} Probe;

typedef struct {
    uint64_t dependent, first_dependent; /* on the poison, without being it */
    uint64_t unwritten;
} Dependence;

/* Gives `poison` to one buffer or to all, and poison 0 to the rest. */
static GBytes *run_and_fetch(const Probe *probe, uint32_t buffer, uint64_t poison, GError **error)
{
    SbObserver *observer = probe->observer;
    g_autofree uint64_t *poisons = g_new(uint64_t, observer->cell->buffer_count);
    for (uint32_t i = 0; i < observer->cell->buffer_count; i++)
        poisons[i] = buffer == EVERY_BUFFER || buffer == i ? poison : 0;
    if (!sb_observer_run(observer, (SbBatch){.first = observer->job->runs, .count = 1, .poisons = poisons}, error))
        return NULL;
    unsigned size = sb_type_info(observer->cell->buffers[probe->output].type)->size;
    return sb_observer_fetch(observer, sb_observer_output(observer, 0, probe->output) + probe->start * size,
                             probe->count * size, error);
}

static bool test_dependence(const Probe *probe, uint32_t buffer, Dependence *dependence, GError **error)
{
    enum { DEPENDS = 1, IS_POISON = 2 };
    const SbBuffer *output = &probe->observer->cell->buffers[probe->output];
    g_autofree uint8_t *marks = g_malloc(probe->count);
    memset(marks, output->fill == SB_FILL_POISON ? DEPENDS | IS_POISON : DEPENDS, probe->count);
    g_autoptr(GBytes) base = NULL;
    bool any = true;
    for (int trial = 0; trial < TRIALS && any; trial++) {
        uint64_t poison = ORDER >> trial & 1 ? probe->other_poison : 0;
        g_autoptr(GBytes) got = run_and_fetch(probe, buffer, poison, error);
        if (!got)
            return false;
        if (!base)
            base = g_bytes_ref(got);
        const void *values = g_bytes_get_data(got, NULL), *base_values = g_bytes_get_data(base, NULL);
        SbPattern pattern = sb_pattern_poison(output->type, probe->output, poison);
        any = false;
        for (uint64_t i = 0; i < probe->count; i++) {
            if (!marks[i])
                continue;
            uint64_t value = sb_element_get(output->type, values, i);
            if ((value == sb_element_get(output->type, base_values, i)) != (poison == 0))
                marks[i] = 0;
            if (value != sb_pattern_element(pattern, output->type, output->output_offset + probe->start + i))
                marks[i] &= ~IS_POISON;
            any |= marks[i] != 0;
        }
    }
    *dependence = (Dependence){0};
    for (uint64_t i = probe->count; i-- > 0;) {
        dependence->unwritten += marks[i] == (DEPENDS | IS_POISON);
        if (marks[i] == DEPENDS) {
            dependence->dependent++;
            dependence->first_dependent = output->output_offset + probe->start + i;
        }
    }
    return true;
}

static bool report_unwritten(Probe whole, GError **error)
{
    SbObserver *observer = whole.observer;
    const SbBuffer *output = &observer->cell->buffers[whole.output];
    whole.start = 0;
    whole.count = output->output_count;
    g_autoptr(GBytes) one = run_and_fetch(&whole, EVERY_BUFFER, 0, error);
    g_autoptr(GBytes) other = one ? run_and_fetch(&whole, EVERY_BUFFER, 1, error) : NULL;
    if (!other)
        return false;
    const void *values[] = {g_bytes_get_data(one, NULL), g_bytes_get_data(other, NULL)};
    SbPattern patterns[] = {sb_pattern_poison(output->type, whole.output, 0),
                            sb_pattern_poison(output->type, whole.output, 1)};
    uint64_t count = 0, first = 0, last = 0;
    for (uint64_t i = 0, index = output->output_offset; i < whole.count; i++, index++)
        if (sb_element_get(output->type, values[0], i) == sb_pattern_element(patterns[0], output->type, index) &&
            sb_element_get(output->type, values[1], i) == sb_pattern_element(patterns[1], output->type, index)) {
            first = count++ ? first : index;
            last = index;
        }
    g_autofree char *message = g_strdup_printf(
        "%" PRIu64 " of the %" PRIu64 " elements of %s are never written, from %s[%" PRIu64 "] to %s[%" PRIu64 "]",
        count, whole.count, output->name, output->name, first, output->name, last);
    sb_observer_report(observer, (SbSymptom){SB_SYMPTOM_HOLDS_POISON, .subject = output->name, .message = message});
    return true;
}

/* `source` is NULL when only several buffers together have an effect. */
static void report_read(const Probe *probe, const SbBuffer *source, Dependence dependence)
{
    const SbBuffer *output = &probe->observer->cell->buffers[probe->output];
    bool outside = source && source->fill != SB_FILL_POISON;
    g_autofree char *message =
        g_strdup_printf(outside ? "%s[%" PRIu64 "] depends on memory just outside %s"
                                : "%s[%" PRIu64 "] depends on what %s held before the run",
                        output->name, dependence.first_dependent, source ? source->name : "the buffers without `init`");
    sb_observer_report(probe->observer, (SbSymptom){outside ? SB_SYMPTOM_FOLLOWS_GUARD_ZONE : SB_SYMPTOM_FOLLOWS_POISON,
                                                    .subject = source ? source->name : NULL, .message = message});
}

static bool find_sources(const Probe *probe, Dependence overall, GError **error)
{
    const SbCell *cell = probe->observer->cell;
    bool found = false;
    for (uint32_t buffer = 0; buffer < cell->buffer_count; buffer++) {
        Dependence dependence;
        if (!test_dependence(probe, buffer, &dependence, error))
            return false;
        if (dependence.dependent)
            report_read(probe, &cell->buffers[buffer], dependence);
        found |= dependence.dependent > 0;
    }
    if (!found)
        report_read(probe, NULL, overall);
    return true;
}

bool sb_probe_poison(SbObserver *observer, uint32_t buffer, const SbOutputResult *output, GError **error)
{
    const SbElement *worst = output->between_runs ? output->between_runs->worst : NULL;
    if (!worst)
        return true;
    /* Poison causes larger errors than rounding, so if it has any effect, it has one near the worst element. After
     * sorting that index means nothing, but what a queue leaves unwritten is its end. */
    uint64_t centre = observer->cell->buffers[buffer].any_order ? output->count : worst->index;
    Probe probe = {observer, buffer, 0, MIN(output->count, WINDOW), worst->run};
    probe.start = MIN(centre - MIN(centre, WINDOW / 2), output->count - probe.count);

    Dependence dependence;
    return test_dependence(&probe, EVERY_BUFFER, &dependence, error) &&
           (!dependence.unwritten || report_unwritten(probe, error)) &&
           (!dependence.dependent || find_sources(&probe, dependence, error));
}
