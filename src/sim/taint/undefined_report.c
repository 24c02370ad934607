#include "sim/taint/undefined_report.h"

#include <inttypes.h>

/* After an undefined value has decided a branch, a loop may have billions of iterations to go. */
enum { STEPS_AFTER_UNDEFINED_USE = 1 << 24, MOST_USES_OF_ONE_READ = 1 << 18 };

SbFinding sb_describe_undefined(SbPool *pool, const SbFirstRead *read, const SbSite *use, const char *what)
{
    SbFinding finding = {.cause = SB_CAUSE_UNINITIALIZED_READ,
                         .sites = SB_NEW(pool, SbSite, 2),
                         .site_count = use ? 2 : 1,
                         .subject = read->subject};
    finding.sites[0] = read->site;
    finding.sites[1] = use ? *use : read->site;
    if (read->source == SB_FROM_ABSENT_LANE) {
        finding.message =
            sb_pool_printf(pool, "a shuffle reads a lane that takes no part, and the value reaches %s", what);
        finding.why = "that lane has exited, lies beyond the block, or is not in the mask, so its value is undefined";
        finding.repair = "keep every lane alive with a neutral value, or discard what comes from absent lanes";
    } else {
        finding.message = sb_pool_printf(pool, "%s is read before anything has written it, and the value reaches %s",
                                         read->element, what);
        finding.why =
            "what was never written holds whatever was there before; multiplying it by 0 does not remove a NaN";
        finding.repair = "write it first, or leave the read out with a branch or a select";
    }
    return finding;
}

size_t sb_report_undefined(SbUndefined *checker, SbTaintOrigin origin, const SbSite *use, const char *what,
                           uint64_t count)
{
    g_autoptr(SbPool) scratch = sb_pool_new();
    SbFinding finding = sb_describe_undefined(scratch, &g_array_index(checker->reads, SbFirstRead, origin), use, what);
    finding.count = count;
    return sb_state_report(&checker->device->state, &finding);
}

static void report_unwritten(SbUndefined *checker, const SbRegion *region, uint64_t first, uint64_t count,
                             uint64_t valid)
{
    SbSimDevice *device = checker->device;
    sb_state_report(
        &device->state,
        &(SbFinding){
            .cause = SB_CAUSE_UNWRITTEN_OUTPUT,
            .subject = region->buffer->name,
            .message = sb_pool_printf(
                device->state.pool, "%" PRIu64 " of %" PRIu64 " elements of %s are never written; the first is %s",
                count, valid, region->buffer->name, sb_element_name(device, region, (int64_t)first)),
            .why = "they keep whatever the memory held before",
            .repair = "cover every element, the tail included, or give the buffer an `init`",
        });
}

void sb_report_undefined_output(SbUndefined *checker, const SbRegion *region, uint64_t valid,
                                const SbUndefinedShadow *shadow)
{
    uint64_t size = sb_type_info(region->buffer->type)->size, start = sb_output_start(region->buffer);
    uint64_t end = start + valid * size;
    if (!sb_any_undefined(shadow, start, end - start))
        return;
    g_autofree struct Tally {
        uint64_t first, count;
    } *tallies = g_new0(struct Tally, checker->reads->len);
    for (uint64_t offset = start; offset < end; offset += size) {
        uint64_t byte = offset;
        while (byte < offset + size && shadow->marks[byte] == shadow->base)
            byte++;
        if (byte == offset + size)
            continue;
        struct Tally *tally = &tallies[shadow->origins ? shadow->origins[byte / SB_ORIGIN_WORD] : 0];
        tally->first = tally->count++ ? tally->first : offset;
    }
    if (tallies[0].count > 0)
        report_unwritten(checker, region, tallies[0].first, tallies[0].count, valid);
    for (SbTaintOrigin origin = SB_ORIGIN_UNKNOWN + 1; origin < checker->reads->len; origin++)
        if (tallies[origin].count > 0)
            sb_report_undefined(
                checker, origin, NULL,
                sb_pool_printf(checker->device->state.pool, "the output %s",
                               sb_element_name(checker->device, region, (int64_t)tallies[origin].first)),
                tallies[origin].count);
}

void sb_report_undefined_use(SbUndefined *checker, SbTaintOrigin origin, const SbWarp *warp, unsigned lane,
                             const SbOp *op, const char *what)
{
    SbSimDevice *device = checker->device;
    if (origin == SB_ORIGIN_UNKNOWN) {
        sb_state_abandon(&device->state);
        return;
    }
    SbFirstRead *read = &g_array_index(checker->reads, SbFirstRead, origin);
    if (read->source == SB_FROM_RACE)
        return sb_note_racing_use(checker, origin);
    if (read->last_use == op->place) {
        if (++device->state.findings.items[read->finding].count > MOST_USES_OF_ONE_READ && !device->policy.has_waivers)
            sb_state_abandon(&device->state);
        return;
    }
    SbSite use = sb_site_of(warp, lane, op, "use");
    read->last_use = op->place;
    read->finding = sb_report_undefined(checker, origin, &use, what, 1);
    if (device->policy.has_waivers)
        return;
    device->state.used_undefined = true;
    device->state.step_limit = MIN(device->state.step_limit, device->state.steps + STEPS_AFTER_UNDEFINED_USE);
}
