#include "sim/flow/garbage.h"

#include <inttypes.h>

size_t sb_report_garbage(SbUndefined *detector, SbOrigin origin, const SbSite *use, const char *what, uint64_t count)
{
    SbMachine *machine = detector->machine;
    const SbFirstRead *read = &g_array_index(detector->reads, SbFirstRead, origin);
    SbSite sites[] = {read->site, use ? *use : read->site};
    SbFinding finding = {.cause = SB_CAUSE_UNINITIALIZED_READ,
                         .sites = sites,
                         .site_count = use ? 2 : 1,
                         .subject = read->subject,
                         .count = count};
    if (read->source == SB_FROM_ABSENT_LANE) {
        finding.message =
            sb_pool_printf(machine->pool, "a shuffle reads a lane that takes no part, and the value reaches %s", what);
        finding.why = "that lane has exited, lies beyond the block, or is not in the mask, so its value is undefined";
        finding.repair = "keep every lane alive with a neutral value, or discard what comes from absent lanes";
    } else {
        finding.message = sb_pool_printf(
            machine->pool, "%s is read before anything has written it, and the value reaches %s", read->element, what);
        finding.why =
            "what was never written holds whatever was there before; multiplying it by 0 does not remove a NaN";
        finding.repair =
            "write it first (for a buffer, perhaps with `init`), or leave the read out with a branch or a select";
    }
    return sb_machine_report(machine, &finding);
}

static void report_unwritten(SbUndefined *detector, const SbRegion *region, uint64_t first, uint64_t count)
{
    SbMachine *machine = detector->machine;
    sb_machine_report(
        machine,
        &(SbFinding){
            .cause = SB_CAUSE_UNWRITTEN_OUTPUT,
            .subject = region->name,
            .message = sb_pool_printf(
                machine->pool, "%" PRIu64 " of %" PRIu64 " elements of %s are never written; the first is %s", count,
                region->buffer->output_count, region->name, sb_element_name(machine, region, (int64_t)first)),
            .why = "they keep whatever the memory held before",
            .repair = "cover every element, the tail included, or give the buffer an `init`",
        });
}

void sb_report_garbage_output(SbUndefined *detector, const SbRegion *region, const SbMarks *shadow)
{
    uint64_t size = sb_type_info(region->buffer->type)->size, end = sb_output_size(region->buffer);
    if (!sb_any_undefined(shadow, 0, end))
        return;
    g_autofree struct Tally {
        uint64_t first, count;
    } *tallies = g_new0(struct Tally, detector->reads->len);
    for (uint64_t offset = 0; offset < end; offset += size) {
        uint64_t byte = offset;
        while (byte < offset + size && shadow->marks[byte] == shadow->base)
            byte++;
        if (byte == offset + size)
            continue;
        struct Tally *tally = &tallies[shadow->origins ? shadow->origins[byte / SB_ORIGIN_WORD] : 0];
        tally->first = tally->count++ ? tally->first : offset;
    }
    if (tallies[0].count > 0)
        report_unwritten(detector, region, tallies[0].first, tallies[0].count);
    for (SbOrigin origin = SB_ORIGIN_UNKNOWN + 1; origin < detector->reads->len; origin++)
        if (tallies[origin].count > 0)
            sb_report_garbage(
                detector, origin, NULL,
                sb_pool_printf(detector->machine->pool, "the output %s",
                               sb_element_name(detector->machine, region, (int64_t)tallies[origin].first)),
                tallies[origin].count);
}
