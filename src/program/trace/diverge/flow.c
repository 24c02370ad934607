#include "program/trace/diverge/flow.h"

enum {
    LOOKAHEAD = 16384,  /* events: a result is used soon, and a weight by the next step */
    DECISIVE_STEPS = 5, /* launches in a row, each with a difference that feeds the next */
    MOST_DEPTH = 32,
    MOST_PATCHES = 256,
};

static bool holds(SbExtent extent, uint64_t address)
{
    return address - extent.start < extent.size;
}

static bool overlap(SbExtent a, SbExtent b)
{
    return a.start && b.start && (holds(a, b.start) || holds(b, a.start));
}

SbExtent sb_written_extent(const SbReach *reach, const SbWrite *write)
{
    uint64_t first = reach->place.argument == SB_NO_ARGUMENT ? write->first : 0;
    return (SbExtent){reach->address + first, write->last - first + 1};
}

/* The part of what the event wrote that overlaps `wanted`, whole; or none. */
static SbExtent written_over(const SbLog *log, uint32_t event, SbExtent wanted)
{
    const SbCopyFrame *copy = sb_copy_at(log, event);
    if (copy && overlap((SbExtent){copy->to, copy->size}, wanted))
        return (SbExtent){copy->to, copy->size};
    const SbLaunchFrame *launch = sb_launch_at(log, event);
    for (uint32_t i = 0; launch && i < launch->write_count; i++) {
        const SbWrite *write = &sb_launch_writes(launch)[i];
        SbExtent extent = sb_written_extent(&sb_launch_reaches(launch)[write->reach], write);
        if (overlap(extent, wanted))
            return extent;
    }
    return (SbExtent){0};
}

static bool points_into(const SbLaunchFrame *launch, SbExtent extent)
{
    for (uint32_t i = 0; launch && i < launch->reach_count; i++)
        if (holds(extent, sb_launch_reaches(launch)[i].address))
            return true;
    return false;
}

/* Memory that differs between the runs, from these events on. */
typedef struct {
    uint32_t events[2];
    SbExtent extents[2];
} Taint;

struct SbPropagation {
    const SbPairing *pairing;
    uint8_t *fewest_failed_steps; /* by event: a number of steps that its difference does not propagate; or 0 */
};

static bool taint_of(const SbPairing *pairing, uint32_t event, uint32_t reach, Taint *taint)
{
    *taint = (Taint){.events = {event, pairing->partners[event]}};
    const SbLaunchFrame *launches[] = {sb_launch_at(pairing->logs[0], event),
                                       sb_launch_at(pairing->logs[1], taint->events[1])};
    SbReachPair pair = sb_reach_pair(launches, 0, reach);
    if (pair.similarity == SB_SIMILARITY_SAME || !pair.reaches[1])
        return false;
    for (int side = 0; side < 2; side++)
        taint->extents[side] = sb_written_extent(pair.reaches[side], sb_longer_write(pair));
    return true;
}

/* The next copy of this kind that reads the memory in each run, if they read it alike. `taint` moves on to them. */
static bool find_copies(const SbPairing *pairing, Taint *taint, SbCopyKind kind, const SbCopyFrame *copies[2])
{
    for (int side = 0; side < 2; side++) {
        const SbLog *log = pairing->logs[side];
        uint32_t *event = &taint->events[side], end = MIN(log->event_count, (size_t)*event + LOOKAHEAD);
        for (copies[side] = NULL; !copies[side];) {
            if (++*event >= end || written_over(log, *event, taint->extents[side]).size)
                return false;
            const SbCopyFrame *copy = sb_copy_at(log, *event);
            if (copy && copy->kind == kind && overlap((SbExtent){copy->from, copy->size}, taint->extents[side]))
                copies[side] = copy;
        }
    }
    return copies[0]->size == copies[1]->size &&
           copies[0]->from - taint->extents[0].start == copies[1]->from - taint->extents[1].start;
}

static bool reaches_host(const SbPairing *pairing, Taint taint)
{
    const SbCopyFrame *copies[2];
    while (find_copies(pairing, &taint, SB_COPY_DOWNLOAD, copies))
        if (copies[0]->digest != copies[1]->digest)
            return true;
    return false;
}

static bool taint_propagates(SbPropagation *propagation, Taint taint, unsigned steps, unsigned depth);

static bool propagates_by_copy(SbPropagation *propagation, Taint taint, unsigned steps, unsigned depth)
{
    const SbCopyFrame *copies[2];
    if (!find_copies(propagation->pairing, &taint, SB_COPY_WITHIN, copies))
        return false;
    for (int side = 0; side < 2; side++)
        taint.extents[side] = (SbExtent){copies[side]->to, copies[side]->size};
    return taint_propagates(propagation, taint, steps, depth + 1);
}

/* Through the launch's writes outside `source`. If it also differs within it, `source` moves on to the launch. */
static bool propagates_by_launch(SbPropagation *propagation, uint32_t event, Taint *source, unsigned steps,
                                 unsigned depth)
{
    const SbPairing *pairing = propagation->pairing;
    uint8_t *failed_steps = &propagation->fewest_failed_steps[event];
    if (*failed_steps && *failed_steps <= steps)
        return false;
    /* Launches that are only unclear may be alike, so they pass a difference on, but are no sign of one. */
    unsigned left = steps - (pairing->similarities[event] >= SB_SIMILARITY_SUSPECT);
    SbExtent within = source->extents[0];
    for (uint32_t i = 0; i < sb_launch_at(pairing->logs[0], event)->reach_count; i++) {
        Taint taint;
        if (!taint_of(pairing, event, i, &taint))
            continue;
        if (overlap(taint.extents[0], within))
            *source = taint;
        else if (left == 0 || taint_propagates(propagation, taint, left, depth + 1))
            return true;
    }
    *failed_steps = steps;
    return false;
}

/* A run may crash, or take another path, soon after it diverges. Then two steps must do. */
static bool was_interrupted(const SbPairing *pairing, unsigned steps_left)
{
    bool ended_early = !pairing->logs[0]->whole || !pairing->logs[1]->whole || pairing->ends_apart;
    return ended_early && DECISIVE_STEPS - steps_left >= 2;
}

static bool taint_propagates(SbPropagation *propagation, Taint taint, unsigned steps, unsigned depth)
{
    const SbLog *log = propagation->pairing->logs[0];
    /* Once for each launch that updates it in place. */
    for (uint32_t since = SB_NO_EVENT; taint.events[0] != since && depth < MOST_DEPTH;) {
        since = taint.events[0];
        if (reaches_host(propagation->pairing, taint) || propagates_by_copy(propagation, taint, steps, depth))
            return true;
        bool read_without_effect = false;
        for (uint32_t later = since + 1; later - since < LOOKAHEAD; later++) {
            if (later >= propagation->pairing->end)
                return !read_without_effect && was_interrupted(propagation->pairing, steps);
            bool reads = points_into(sb_launch_at(log, later), taint.extents[0]);
            bool differs = propagation->pairing->similarities[later] >= SB_SIMILARITY_UNCLEAR;
            if (reads && differs && propagates_by_launch(propagation, later, &taint, steps, depth))
                return true;
            read_without_effect |= reads && !differs;
            if (taint.events[0] != since || written_over(log, later, taint.extents[0]).size)
                break;
        }
        /* What was read to no effect, and then differs anew, is a buffer with stale data that is used again. */
        if (read_without_effect)
            return false;
    }
    return false;
}

SbPropagation *sb_propagation_new(SbPool *pool, const SbPairing *pairing)
{
    SbPropagation *propagation = SB_NEW(pool, SbPropagation, 1);
    *propagation = (SbPropagation){pairing, SB_NEW(pool, uint8_t, pairing->logs[0]->event_count + 1)};
    return propagation;
}

bool sb_propagates(SbPropagation *propagation, uint32_t event)
{
    return propagates_by_launch(propagation, event, &(Taint){0}, DECISIVE_STEPS, 0);
}

uint32_t sb_differing_reader(const SbPairing *pairing, uint32_t event)
{
    const SbLog *log = pairing->logs[0];
    Taint taint;
    for (uint32_t i = 0; i < sb_launch_at(log, event)->reach_count; i++) {
        if (!taint_of(pairing, event, i, &taint))
            continue;
        for (uint32_t later = event + 1; later < log->event_count && later - event < LOOKAHEAD; later++) {
            if (written_over(log, later, taint.extents[0]).size)
                break;
            if (pairing->similarities[later] >= SB_SIMILARITY_SUSPECT &&
                points_into(sb_launch_at(log, later), taint.extents[0]))
                return later;
        }
    }
    return SB_NO_EVENT;
}

/* Goes back to whatever last wrote the array's first byte, through copies within the device. Uploads since then count
 * if they lie within what that wrote: the rest of the reach may be other arrays. */
SbHostData sb_host_data(const SbLog *log, uint32_t event, const SbReach *reach)
{
    const SbCopyFrame *patches[MOST_PATCHES];
    size_t patch_count = 0;
    SbHostData data = {.event = SB_NO_EVENT};
    for (SbExtent wanted = {reach->address, reach->size}; event-- > 0;) {
        const SbCopyFrame *copy = sb_copy_at(log, event);
        if (copy && (copy->kind == SB_COPY_UPLOAD || copy->kind == SB_COPY_FILL) && patch_count < MOST_PATCHES &&
            overlap((SbExtent){copy->to, copy->size}, wanted))
            patches[patch_count++] = copy;
        SbExtent array = written_over(log, event, (SbExtent){wanted.start, 1});
        if (!array.size)
            continue;
        while (patch_count > 0)
            data.digest += holds(array, patches[--patch_count]->to) ? patches[patch_count]->digest : 0;
        data.event = event;
        if (!copy || copy->kind != SB_COPY_WITHIN)
            break;
        wanted = (SbExtent){copy->from + (wanted.start - copy->to), copy->to + copy->size - wanted.start};
    }
    return data;
}

bool sb_is_reused_upload(const SbPairing *pairing, uint32_t upload, uint32_t event)
{
    const SbCopyFrame *copy = sb_copy_at(pairing->logs[0], upload);
    for (uint32_t later = upload + 1; copy && later < event; later++)
        if (pairing->partners[later] != SB_NO_EVENT && pairing->similarities[later] == SB_SIMILARITY_SAME &&
            written_over(pairing->logs[0], later, (SbExtent){copy->to, copy->size}).size)
            return true;
    return false;
}
