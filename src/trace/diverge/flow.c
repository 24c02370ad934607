#include "trace/diverge/flow.h"

/* Events. A result that is used at all is used soon, but for weights, whose difference shows at the next step. */
enum { SUSPECT_LOOKAHEAD = 16384, UNCLEAR_LOOKAHEAD = 64, MOST_PATCHES = 256 };

typedef struct {
    uint64_t start, size;
} Extent;

static bool holds(Extent extent, uint64_t address)
{
    return address - extent.start < extent.size;
}

static bool overlap(Extent a, Extent b)
{
    return a.start && b.start && (holds(a, b.start) || holds(b, a.start));
}

/* From the pointer on, since a store of what was there already may be the first. */
static Extent extent_of(const SbReach *reach, const SbWrite *write)
{
    return (Extent){reach->address + (reach->place.argument == SB_NO_ARGUMENT ? write->first : 0),
                    write->last + 1 - (reach->place.argument == SB_NO_ARGUMENT ? write->first : 0)};
}

/* The part of what the event wrote that overlaps `wanted`, whole; or none. */
static Extent written_over(const SbLog *log, uint32_t event, Extent wanted)
{
    const SbCopyFrame *copy = sb_copy_at(log, event);
    if (copy && overlap((Extent){copy->to, copy->size}, wanted))
        return (Extent){copy->to, copy->size};
    const SbLaunchFrame *launch = sb_launch_at(log, event);
    for (uint32_t i = 0; launch && i < launch->write_count; i++) {
        const SbWrite *write = &sb_launch_writes(launch)[i];
        Extent extent = extent_of(&sb_launch_reaches(launch)[write->reach], write);
        if (overlap(extent, wanted))
            return extent;
    }
    return (Extent){0};
}

static bool points_into(const SbLaunchFrame *launch, Extent extent)
{
    for (uint32_t i = 0; launch && i < launch->reach_count; i++)
        if (holds(extent, sb_launch_reaches(launch)[i].address))
            return true;
    return false;
}

static const SbCopyFrame *next_download(const SbLog *log, uint32_t event, Extent extent, uint32_t lookahead)
{
    for (uint32_t later = event + 1; later < log->event_count && later - event <= lookahead; later++) {
        const SbCopyFrame *copy = sb_copy_at(log, later);
        if (copy && copy->kind == SB_COPY_DOWNLOAD && overlap((Extent){copy->from, copy->size}, extent))
            return copy;
        if (written_over(log, later, extent).size)
            break;
    }
    return NULL;
}

static bool feeds_a_suspect(const SbPairing *pairing, uint32_t event, Extent extent)
{
    const SbLog *log = pairing->logs[0];
    for (uint32_t later = event + 1; later < log->event_count && later - event <= SUSPECT_LOOKAHEAD; later++) {
        if (pairing->likenesses[later] >= SB_LIKENESS_SUSPECT && points_into(sb_launch_at(log, later), extent))
            return true;
        if (written_over(log, later, extent).size)
            break;
    }
    return false;
}

static bool spreads(const SbPairing *pairing, uint32_t event)
{
    const uint32_t events[] = {event, pairing->partners[event]};
    const SbLaunchFrame *launches[] = {sb_launch_at(pairing->logs[0], events[0]), sb_launch_at(pairing->logs[1], events[1])};
    SbReachPair pair = sb_least_alike(launches);
    if (!pair.reaches[0] || !pair.reaches[1])
        return false;
    bool suspect = pair.likeness == SB_LIKENESS_SUSPECT;
    const SbWrite *write = pair.writes[0] ? pair.writes[0] : pair.writes[1];
    const SbCopyFrame *downloads[2];
    for (int side = 0; side < 2; side++)
        downloads[side] = next_download(pairing->logs[side], events[side], extent_of(pair.reaches[side], write),
                                        suspect ? SUSPECT_LOOKAHEAD : UNCLEAR_LOOKAHEAD);
    if (downloads[0] && downloads[1] && downloads[0]->size == downloads[1]->size &&
        downloads[0]->from - pair.reaches[0]->address == downloads[1]->from - pair.reaches[1]->address &&
        downloads[0]->digest != downloads[1]->digest && !write->addresses)
        return true;
    return suspect && feeds_a_suspect(pairing, event, extent_of(pair.reaches[0], write));
}

uint32_t sb_first_difference(const SbPairing *pairing)
{
    for (uint32_t event = 0; event < pairing->logs[0]->event_count; event++) {
        SbLikeness likeness = pairing->likenesses[event];
        if (likeness == SB_LIKENESS_DIFFERENT || (likeness >= SB_LIKENESS_UNCLEAR && spreads(pairing, event)))
            return event;
    }
    return SB_NO_EVENT;
}

/* Goes back to whatever last wrote the array's first byte, through copies within the device. Uploads since then count
 * if they lie within what that wrote: the rest of the reach may be other arrays. */
uint64_t sb_host_data(const SbLog *log, uint32_t event, const SbReach *reach)
{
    const SbCopyFrame *patches[MOST_PATCHES];
    size_t patch_count = 0;
    uint64_t digest = 0;
    for (Extent wanted = {reach->address, reach->size}; event-- > 0;) {
        const SbCopyFrame *copy = sb_copy_at(log, event);
        if (copy && copy->kind == SB_COPY_UPLOAD && patch_count < MOST_PATCHES && overlap((Extent){copy->to, copy->size}, wanted))
            patches[patch_count++] = copy;
        Extent array = written_over(log, event, (Extent){wanted.start, 1});
        if (!array.size)
            continue;
        while (patch_count > 0)
            digest += holds(array, patches[--patch_count]->to) ? patches[patch_count]->digest : 0;
        if (!copy || copy->kind != SB_COPY_WITHIN)
            break;
        wanted = (Extent){copy->from + (wanted.start - copy->to), copy->to + copy->size - wanted.start};
    }
    return digest;
}
