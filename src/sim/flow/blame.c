/* Decides which of the labels on the outputs are causes. */
#include <math.h>

#include "sim/flow/labels.h"

/* Rounding moves a sum by far less than this share of its buffer's largest values. */
static const double beyond_rounding = 1.0 / 16;

typedef struct {
    SbInfluence *influence;
    SbLabels contended, rounding; /* `rounding` only of those contended */
    SbLabels blamed;
    const SbRegion *regions[SB_LABEL_BITS]; /* the first output that each label explains */
    uint64_t offsets[SB_LABEL_BITS];
    bool varied;
} Inquiry;

static Inquiry open_inquiry(SbInfluence *influence)
{
    Inquiry inquiry = {.influence = influence};
    for (size_t i = 0; i < influence->labels->len; i++) {
        const SbLabel *label = &g_array_index(influence->labels, SbLabel, i);
        inquiry.contended |= label->role ? sb_label_bit(i) : 0;
        inquiry.rounding |= label->role && label->kind == SB_LABEL_ROUNDING ? sb_label_bit(i) : 0;
    }
    return inquiry;
}

static double value_at(const SbBuffer *buffer, const void *data, uint64_t index)
{
    return sb_element_value(buffer->type, sb_element_get(buffer->type, data, index));
}

static double largest_magnitude(const SbRegion *region)
{
    double largest = 0;
    for (uint64_t i = 0; i < region->buffer->output_count; i++)
        largest = fmax(largest, fabs(value_at(region->buffer, region->data, i)));
    return largest;
}

/* Where rounding explains a change, a ticket or a lock that also touched the element is not blamed. */
static void examine(Inquiry *inquiry, const SbRegion *region, const void *other)
{
    const SbBuffer *buffer = region->buffer;
    const SbWordLabels *words = region->shadows[inquiry->influence->slot];
    uint64_t size = sb_type_info(buffer->type)->size;
    inquiry->varied |= other && memcmp(region->data, other, sb_output_size(buffer)) != 0;
    if (!words || !words->labels)
        return;
    double small = other ? beyond_rounding * largest_magnitude(region) : 0;
    for (uint64_t i = 0; i < buffer->output_count; i++) {
        SbLabels labels = words->labels[i * size / SB_LABEL_WORD] & inquiry->contended;
        if (!(labels & ~inquiry->blamed) ||
            (other && sb_element_get(buffer->type, region->data, i) == sb_element_get(buffer->type, other, i)))
            continue;
        if (labels & inquiry->rounding &&
            (!other || fabs(value_at(buffer, region->data, i) - value_at(buffer, other, i)) <= small))
            labels &= inquiry->rounding;
        SB_EACH_LANE (bit, labels & ~inquiry->blamed) {
            inquiry->regions[bit] = region;
            inquiry->offsets[bit] = i * size;
        }
        inquiry->blamed |= labels;
    }
}

static void report_label(const Inquiry *inquiry, size_t index)
{
    SbMachine *machine = inquiry->influence->machine;
    const SbLabel *label = &g_array_index(inquiry->influence->labels, SbLabel, index);
    const SbRegion *output = inquiry->regions[index % SB_LABEL_BITS];
    const char *effect =
        output ? sb_pool_printf(machine->pool, ", and the output %s depends on it",
                                sb_element_name(machine, output, (int64_t)inquiry->offsets[index % SB_LABEL_BITS]))
               : "";
    SbSite sites[] = {sb_site_at(machine, label->place, label->role),
                      sb_site_at(machine, label->store_place, "writes the output")};
    SbFinding finding = {.sites = sites, .site_count = 1, .subject = label->subject};
    if (label->kind == SB_LABEL_ARRIVAL) {
        finding.cause = SB_CAUSE_ATOMIC_ORDER;
        finding.site_count += label->store_place && label->store_place != label->place;
        finding.message = sb_pool_printf(machine->pool, "threads reach %s in no fixed order%s", label->element, effect);
        finding.why = "which thread comes first is legal to change from run to run";
        finding.repair =
            "derive places and winners from the data or the thread's index, as with a prefix sum, or sort afterwards";
    } else {
        finding.cause = SB_CAUSE_FLOAT_ATOMIC_ORDER;
        finding.message =
            sb_pool_printf(machine->pool, "threads add to %s in no fixed order%s", label->element, effect);
        finding.why = "each floating-point addition rounds, so the order changes the sum";
        finding.repair = "add in a fixed order (a tree, or partial sums and a second launch), or in fixed point with "
                         "integer atomics";
    }
    sb_machine_report(machine, &finding);
}

static void report_blamed(const Inquiry *inquiry)
{
    const GArray *labels = inquiry->influence->labels;
    for (size_t i = 0; i < labels->len; i++)
        if (inquiry->blamed & sb_label_bit(i) && g_array_index(labels, SbLabel, i).role)
            report_label(inquiry, i);
}

void sb_influence_report(SbObserver tracer, const void *const *others)
{
    SbInfluence *influence = tracer.state;
    const SbMachine *machine = influence->machine;
    Inquiry inquiry = open_inquiry(influence);
    for (size_t i = 0; inquiry.contended && i < machine->cell->buffer_count; i++)
        if (machine->cell->buffers[i].output_count > 0)
            examine(&inquiry, machine->buffers[i], others ? others[i] : NULL);
    /* An element that this run left alone has no label, though a branch or an address decided that. */
    if (inquiry.varied && !inquiry.blamed)
        inquiry.blamed = inquiry.contended & influence->steered;
    if (!others && inquiry.blamed & inquiry.rounding)
        inquiry.blamed &= inquiry.rounding;
    report_blamed(&inquiry);
}

void sb_influence_report_contended(SbObserver tracer)
{
    Inquiry inquiry = open_inquiry(tracer.state);
    inquiry.blamed = inquiry.rounding;
    report_blamed(&inquiry);
}
