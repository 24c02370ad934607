#include "sim/taint/blame.h"

#include <math.h>

#include "sim/taint/labels.h"

/* Rounding moves a sum by far less than this share of its buffer's largest values. */
static const double beyond_rounding = 1.0 / 16;

typedef struct {
    SbInfluence *influence;
    SbLabels contended, rounding; /* `rounding` only of those contended */
    SbLabels blamed;
    const SbRegion *regions[SB_LABEL_BITS]; /* the first output that each label explains */
    uint64_t offsets[SB_LABEL_BITS];
    bool varied;
} Attribution;

static Attribution start_attribution(SbInfluence *influence)
{
    Attribution attribution = {.influence = influence};
    for (size_t i = 0; i < influence->labels->len; i++) {
        const SbLabel *label = &g_array_index(influence->labels, SbLabel, i);
        attribution.contended |= label->role ? sb_label_bit(i) : 0;
        attribution.rounding |= label->role && label->kind == SB_LABEL_ROUNDING ? sb_label_bit(i) : 0;
    }
    return attribution;
}

static double value_at(const SbBuffer *buffer, const void *data, uint64_t index)
{
    return sb_element_value(buffer->type, sb_element_get(buffer->type, data, index));
}

static const void *compared_part(const SbRegion *region)
{
    return region->data + sb_output_start(region->buffer);
}

static double largest_magnitude(const SbRegion *region)
{
    double largest = 0;
    for (uint64_t i = 0; i < region->buffer->output_count; i++)
        largest = fmax(largest, fabs(value_at(region->buffer, compared_part(region), i)));
    return largest;
}

/* Where rounding explains a change, a ticket or a lock that also touched the element is not blamed. */
static void examine(Attribution *attribution, const SbRegion *region, const void *other)
{
    const SbBuffer *buffer = region->buffer;
    const SbWordLabels *words = region->shadows[attribution->influence->slot];
    uint64_t size = sb_type_info(buffer->type)->size;
    const void *own = compared_part(region);
    attribution->varied |= other && memcmp(own, other, sb_output_size(buffer)) != 0;
    if (!words || !words->labels)
        return;
    double small = other ? beyond_rounding * largest_magnitude(region) : 0;
    for (uint64_t i = 0; i < buffer->output_count; i++) {
        uint64_t offset = sb_output_start(buffer) + i * size;
        SbLabels labels = words->labels[offset / SB_LABEL_WORD] & attribution->contended;
        if (!(labels & ~attribution->blamed) ||
            (other && sb_element_get(buffer->type, own, i) == sb_element_get(buffer->type, other, i)))
            continue;
        if (labels & attribution->rounding &&
            (!other || fabs(value_at(buffer, own, i) - value_at(buffer, other, i)) <= small))
            labels &= attribution->rounding;
        SB_EACH_LANE (bit, labels & ~attribution->blamed) {
            attribution->regions[bit] = region;
            attribution->offsets[bit] = offset;
        }
        attribution->blamed |= labels;
    }
}

static void report_label(const Attribution *attribution, size_t index)
{
    SbSimDevice *device = attribution->influence->device;
    const SbLabel *label = &g_array_index(attribution->influence->labels, SbLabel, index);
    const SbRegion *output = attribution->regions[index % SB_LABEL_BITS];
    const char *effect =
        output ? sb_pool_printf(device->state.pool, ", and the output %s depends on it",
                                sb_element_name(device, output, (int64_t)attribution->offsets[index % SB_LABEL_BITS]))
               : "";
    SbSite sites[] = {sb_site_at(device, label->place, label->role),
                      sb_site_at(device, label->store_place ? label->store_place : label->place, "writes the output")};
    SbFinding finding = {.sites = sites, .site_count = 1, .subject = label->subject};
    if (label->kind == SB_LABEL_ARRIVAL) {
        finding.cause = SB_CAUSE_ATOMIC_ORDER;
        finding.site_count += label->store_place && label->store_place != label->place;
        finding.message =
            sb_pool_printf(device->state.pool, "threads reach %s in no fixed order%s", label->element, effect);
        finding.why = "which thread comes first is legal to change from run to run";
        finding.repair =
            "derive places and winners from the data or the thread's index, as with a prefix sum, or sort afterwards";
    } else {
        finding.cause = SB_CAUSE_FLOAT_ATOMIC_ORDER;
        finding.message =
            sb_pool_printf(device->state.pool, "threads add to %s in no fixed order%s", label->element, effect);
        finding.why = "each floating-point addition rounds, so the order changes the sum";
        finding.repair = "add in a fixed order (a tree, or partial sums and a second launch), or in fixed point with "
                         "integer atomics";
    }
    sb_state_report(&device->state, &finding);
}

static void report_blamed(const Attribution *attribution)
{
    const GArray *labels = attribution->influence->labels;
    for (size_t i = 0; i < labels->len; i++)
        if (attribution->blamed & sb_label_bit(i) && g_array_index(labels, SbLabel, i).role)
            report_label(attribution, i);
}

void sb_blame_atomics(SbChecker influence, SbRegion *const *buffers, size_t count, const void *const *others)
{
    Attribution attribution = start_attribution(influence.state);
    for (size_t i = 0; attribution.contended && i < count; i++)
        if (buffers[i]->buffer->output_count > 0)
            examine(&attribution, buffers[i], others ? others[i] : NULL);
    /* An element that this run left alone has no label, though a branch or an address decided that. */
    if (attribution.varied && !attribution.blamed)
        attribution.blamed = attribution.contended & attribution.influence->control_dependent;
    if (!others && attribution.blamed & attribution.rounding)
        attribution.blamed &= attribution.rounding;
    report_blamed(&attribution);
}

void sb_blame_contended_sums(SbChecker influence)
{
    Attribution attribution = start_attribution(influence.state);
    attribution.blamed = attribution.rounding;
    report_blamed(&attribution);
}
