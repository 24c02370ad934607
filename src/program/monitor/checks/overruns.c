#include "program/monitor/checks/overruns.h"

#include "program/injected/program/allocations.h"

/* Every allocation starts at a multiple of this. */
enum { ALIGNMENT = 256 };

/* The driver also knows what a graph or another process has allocated. */
static bool is_allocated(uint64_t address)
{
    SbRange found;
    return sb_ranges_find(sb_allocations(), address) ||
           (sb_allocations_discover(address, &found) && address < found.end);
}

/* Returns the first byte after the allocation that was written; or 0. Where there is no padding, the driver's own
 * memory may follow, as for a heap, printf or a grid's barrier. So the write must then go on from within, in a kernel
 * with none of those. */
static uint64_t first_beyond(const SbCheckedLaunch *checked, const SbRange *range)
{
    uint64_t end = range->end;
    const SbInterval *written = sb_intervals_find(&checked->footprint.written, end, sb_round_up(end + 1, ALIGNMENT));
    bool is_certain = written && (end % ALIGNMENT != 0 || (written->start < end && !checked->launch->hazards));
    return is_certain ? SB_MAX(written->start, end) : 0;
}

void sb_check_overruns(SbCheckedLaunch *checked)
{
    if (!checked->launch->kernel->wanted)
        return;
    SB_EACH (range, sb_allocations()) {
        /* Variables lie side by side, and the host's own memory may follow what it has pinned. */
        if (range->variable || range->kind == SB_RANGE_HOST)
            continue;
        uint64_t address = first_beyond(checked, range);
        if (!address || is_allocated(address))
            continue;
        checked->has_defect = true;
        /* Those bytes are in no snapshot. */
        checked->no_replay = "it writes outside its allocations";
        SbInstructionSpan writers =
            sb_footprint_instructions(&checked->footprint, address, true, (SbInstructionSpan){0});
        sb_tell_seen(checked->kernel->id, sb_request_stack(&checked->request),
                     (SbObservation){SB_SEEN_OVERRUN, .address = address, .overrun = {range->end, writers}}, NULL);
    }
}
