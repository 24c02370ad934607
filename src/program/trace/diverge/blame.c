/* Goes through both records once, and keeps track of the memory that differs. */
#include "program/trace/diverge/blame.h"

#include "program/trace/diverge/reason.h"

/* To find out whether the host gave a launch other inputs may take a pass over the whole record. */
enum { MOST_SEARCHES = 4096 };

typedef struct {
    SbTaintMap *tainted;
    SbTaintMap *hidden; /* the part of it that was written by way of no argument, and so may be read that way */
    SbTaintMap *tables; /* memory that holds addresses, whether or not it differs */
    uint32_t next;
} Run;

typedef struct {
    const SbPairing *pairing;
    SbPropagation *propagation;
    Run runs[2];
    bool *had_false_positive, *was_blamed;              /* by kernel */
    SbTaintSource unseen;                               /* the latest launch without digests */
    SbTaintSource downloaded_ignored, downloaded_extra; /* the first of each role whose difference the host got */
    bool has_diverged;
    unsigned searches;
} Walk;

static const SbExtent ALL_MEMORY = {0, UINT64_MAX};

static bool exists(SbTaintSource source)
{
    return source.event != SB_NO_EVENT;
}

SbLaunchRole sb_source_role(const SbPairing *pairing, SbTaintSource source)
{
    return exists(source) ? pairing->roles[source.side][source.event] : SB_ROLE_NONE;
}

static void set_taint(Run *run, SbExtent extent, SbTaintSource source, bool is_hidden)
{
    sb_taint_map_set(run->tainted, extent, source);
    sb_taint_map_set(run->hidden, extent, is_hidden ? source : SB_NO_SOURCE);
}

static void follow_copy(Walk *walk, int side, uint32_t event, const SbCopyFrame *copy)
{
    Run *run = &walk->runs[side];
    SbExtent from = {copy->from, copy->from ? copy->size : 0}, to = {copy->to, copy->to ? copy->size : 0};
    SbTaintSource source = sb_taint_map_find(run->tainted, from);
    SbLaunchRole role = sb_source_role(walk->pairing, source);
    SbTaintSource *downloaded = role == SB_ROLE_IGNORED ? &walk->downloaded_ignored : &walk->downloaded_extra;
    if (copy->kind == SB_COPY_DOWNLOAD && role > SB_ROLE_PAIRED && !exists(*downloaded))
        *downloaded = source;
    set_taint(run, to, source, false);
    sb_taint_map_set(run->tables, to,
                     copy->addresses ? (SbTaintSource){.event = event} : sb_taint_map_find(run->tables, from));
}

/* What differs gets `source`. An equal write clears a taint unless it is sparse, and may have left some. */
static void follow_writes(Walk *walk, int side, const SbLaunchFrame *const launches[2], SbTaintSource source)
{
    Run *run = &walk->runs[side];
    for (uint32_t i = 0; i < launches[side]->reach_count; i++) {
        SbReachPair pair = sb_reach_pair(launches, side, i);
        const SbWrite *write = sb_longer_write(pair);
        if (!write)
            continue;
        const SbReach *reach = pair.reaches[side];
        SbExtent extent = sb_written_extent(reach, write);
        if (pair.similarity != SB_SIMILARITY_SAME && exists(source))
            set_taint(run, extent, source, reach->place.argument == SB_NO_ARGUMENT);
        else if (pair.similarity == SB_SIMILARITY_SAME && write->words * sizeof(uint32_t) >= extent.size / 4 * 3)
            set_taint(run, extent, SB_NO_SOURCE, false);
        sb_taint_map_set(run->tables, extent, write->addresses ? (SbTaintSource){0} : SB_NO_SOURCE);
    }
}

/* Of a launch that is not compared. One that is ignored taints only what its twin did not write too. */
static void follow_uncompared(Walk *walk, int side, uint32_t event)
{
    static const SbLaunchFrame nothing;
    const SbPairing *pairing = walk->pairing;
    const SbLaunchFrame *launches[2], *twin = sb_launch_at(pairing->logs[!side], pairing->twins[side][event]);
    launches[side] = sb_launch_at(pairing->logs[side], event);
    launches[!side] = twin && pairing->roles[side][event] == SB_ROLE_IGNORED ? twin : &nothing;
    SbTaintSource source = {.event = event, .side = side};
    if (launches[side]->unobserved)
        walk->unseen = source;
    follow_writes(walk, side, launches, source);
}

/* Follows what lies between the paired launches. */
static void advance(Walk *walk, int side, uint32_t end)
{
    for (uint32_t *event = &walk->runs[side].next; *event < end; ++*event) {
        const SbCopyFrame *copy = sb_copy_at(walk->pairing->logs[side], *event);
        if (copy)
            follow_copy(walk, side, *event, copy);
        else if (walk->pairing->roles[side][*event] > SB_ROLE_PAIRED)
            follow_uncompared(walk, side, *event);
    }
}

static void consider(SbBlame *strongest, SbBlameKind kind, SbTaintSource source)
{
    kind = source.is_weak ? SB_BLAME_PERHAPS : kind;
    if (exists(source) && kind > strongest->kind)
        *strongest = (SbBlame){kind, source};
}

/* The surest way in which the launch could have read a difference. Memory that proves equal loses its taint. */
static SbBlame exposure_of(Walk *walk, const SbLaunchFrame *const launches[2])
{
    SbBlame blame = {SB_BLAME_ITSELF, SB_NO_SOURCE};
    for (int side = 0; side < 2; side++) {
        Run *run = &walk->runs[side];
        for (uint32_t i = 0; i < launches[side]->reach_count; i++) {
            SbReachPair pair = sb_reach_pair(launches, side, i);
            SbExtent all = {pair.reaches[side]->address, pair.reaches[side]->size}, start = {all.start, 1};
            if (sb_same_before(pair)) {
                set_taint(run, all, SB_NO_SOURCE, false);
            } else {
                consider(&blame, sb_longer_write(pair) ? SB_BLAME_UNDECIDED : SB_BLAME_INPUT,
                         sb_taint_map_find(run->tainted, start));
                consider(&blame, SB_BLAME_PERHAPS, sb_taint_map_find(run->tainted, all));
                consider(&blame, SB_BLAME_PERHAPS, walk->unseen);
            }
            if (exists(sb_taint_map_find(run->tables, start)))
                consider(&blame, SB_BLAME_UNDECIDED, sb_taint_map_find(run->tainted, ALL_MEMORY));
        }
        consider(&blame, SB_BLAME_PERHAPS, sb_taint_map_find(run->hidden, ALL_MEMORY));
    }
    return blame;
}

typedef enum { STALE, PROBABLY_STALE, REAL } Reality;

/* A kernel whose output is known to hold stale data is not blamed when a launch that reads it diverges. */
static Reality reality_of(Walk *walk, uint32_t event, const SbLaunchFrame *const launches[2])
{
    SbSimilarity similarity = walk->pairing->similarities[event];
    SbKernelId kernel = launches[0]->kernel;
    if (similarity == SB_SIMILARITY_DIFFERENT)
        return REAL;
    if (similarity == SB_SIMILARITY_UNCLEAR)
        return walk->has_diverged && sb_propagates(walk->propagation, event) ? PROBABLY_STALE : STALE;
    if (!sb_propagates(walk->propagation, event)) {
        walk->had_false_positive[kernel] = true;
        return STALE;
    }
    bool holds_stale_data =
        walk->had_false_positive[kernel] || sb_stale_bytes(sb_least_similar(launches)) == SB_STALE_BETWEEN;
    return holds_stale_data && !walk->was_blamed[kernel] && sb_differing_reader(walk->pairing, event) != SB_NO_EVENT
               ? PROBABLY_STALE
               : REAL;
}

/* Of a launch that may have read a difference. After an extra launch, one that is unclear may just have found its own
 * result there. */
static Reality reality_downstream(Walk *walk, uint32_t event, const SbLaunchFrame *const launches[2],
                                  SbTaintSource source)
{
    if (walk->pairing->similarities[event] >= SB_SIMILARITY_SUSPECT)
        return walk->has_diverged ? REAL : reality_of(walk, event, launches);
    bool follows_ignored = sb_source_role(walk->pairing, source) == SB_ROLE_IGNORED;
    return follows_ignored && (walk->has_diverged || sb_propagates(walk->propagation, event)) ? REAL : STALE;
}

static SbBlame ask_about_host(Walk *walk, uint32_t event, const SbLaunchFrame *const launches[2], SbBlame blame)
{
    if (sb_same_inputs(launches))
        return blame;
    if (walk->searches++ >= MOST_SEARCHES)
        return (SbBlame){SB_BLAME_UNDECIDED, blame.source};
    g_autoptr(SbPool) pool = sb_pool_new();
    return sb_reason(pool, walk->pairing, event).inputs_differed ? (SbBlame){SB_BLAME_HOST, walk->downloaded_ignored}
                                                                 : blame;
}

static SbBlame follow_pair(Walk *walk, uint32_t event, bool is_real)
{
    const SbPairing *pairing = walk->pairing;
    const SbLaunchFrame *launches[] = {sb_launch_at(pairing->logs[0], event),
                                       sb_launch_at(pairing->logs[1], pairing->partners[event])};
    SbSimilarity similarity = pairing->similarities[event];
    SbBlame blame = exposure_of(walk, launches);
    if (similarity == SB_SIMILARITY_UNSEEN)
        walk->unseen = (SbTaintSource){.event = event};
    bool follows = blame.kind >= SB_BLAME_UNDECIDED;
    Reality reality = is_real                              ? REAL
                      : similarity < SB_SIMILARITY_UNCLEAR ? STALE
                      : follows                            ? reality_downstream(walk, event, launches, blame.source)
                                                           : reality_of(walk, event, launches);
    if (reality == REAL && !follows)
        blame = ask_about_host(walk, event, launches, blame);

    /* Before the first difference, nothing but stale data can have been within reach. */
    if (!walk->has_diverged && blame.source.is_weak)
        blame = (SbBlame){blame.kind == SB_BLAME_PERHAPS ? SB_BLAME_ITSELF : blame.kind, SB_NO_SOURCE};

    SbTaintSource own = {.event = event, .is_weak = reality == PROBABLY_STALE};
    bool passes_on = follows || (reality == REAL && sb_source_role(pairing, blame.source) == SB_ROLE_IGNORED);
    for (int side = 0; side < 2; side++)
        follow_writes(walk, side, launches, passes_on ? blame.source : reality == STALE ? SB_NO_SOURCE : own);
    walk->has_diverged |= reality == REAL;
    walk->was_blamed[launches[0]->kernel] |= reality == REAL && blame.kind <= SB_BLAME_PERHAPS;
    return (SbBlame){reality == REAL ? blame.kind : SB_BLAME_NOBODY,
                     passes_on || reality == REAL ? blame.source : SB_NO_SOURCE};
}

SbBlame *sb_blame(SbPool *pool, const SbPairing *pairing, uint32_t real)
{
    const SbLog *log = pairing->logs[0];
    g_autoptr(SbPool) scratch = sb_pool_new();
    Walk walk = {
        .pairing = pairing,
        .propagation = sb_propagation_new(scratch, pairing),
        .had_false_positive = SB_NEW(scratch, bool, log->kernel_count),
        .was_blamed = SB_NEW(scratch, bool, log->kernel_count),
        .unseen = SB_NO_SOURCE,
        .downloaded_ignored = SB_NO_SOURCE,
        .downloaded_extra = SB_NO_SOURCE,
    };
    for (int side = 0; side < 2; side++)
        walk.runs[side] = (Run){sb_taint_map_new(scratch), sb_taint_map_new(scratch), sb_taint_map_new(scratch), 0};
    SbBlame *blames = SB_NEW(pool, SbBlame, log->event_count + 1);
    for (uint32_t event = 0; event < log->event_count; event++) {
        blames[event].source = SB_NO_SOURCE;
        if (pairing->partners[event] == SB_NO_EVENT)
            continue;
        advance(&walk, 0, event);
        advance(&walk, 1, pairing->partners[event]);
        blames[event] = follow_pair(&walk, event, event == real);
    }
    for (int side = 0; side < 2; side++)
        advance(&walk, side, pairing->logs[side]->event_count);
    blames[log->event_count] = (SbBlame){SB_BLAME_INPUT, walk.downloaded_extra};
    return blames;
}
