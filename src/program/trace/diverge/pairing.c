#include "program/trace/diverge/pairing.h"

#include "model/mix.h"

enum { LOOKAHEAD = 64, MOST_CANDIDATES = 64 };

/* The launches of one stream, or of all. */
typedef struct Sequence {
    uint32_t *events;
    size_t count, next;
    struct Sequence *partner;
} Sequence;

typedef struct {
    const SbLog *log;
    bool by_stream;
    bool *ignored; /* by kernel */
    GHashTable *by_number;
    Sequence **sequences; /* in the order of their first launches */
    size_t sequence_count, first_free;
} Side;

const SbLaunchFrame *sb_launch_at(const SbLog *log, uint32_t event)
{
    return event < log->event_count && log->events[event]->kind == SB_FRAME_LAUNCH ? (const void *)log->events[event]
                                                                                   : NULL;
}

const SbCopyFrame *sb_copy_at(const SbLog *log, uint32_t event)
{
    return event < log->event_count && log->events[event]->kind == SB_FRAME_COPY ? (const void *)log->events[event]
                                                                                 : NULL;
}

/* NULL if the event is not a launch that counts. */
static Sequence *sequence_of(SbPool *pool, Side *side, uint32_t event)
{
    const SbLaunchFrame *launch = sb_launch_at(side->log, event);
    if (!launch || side->ignored[launch->kernel])
        return NULL;
    void *number = GUINT_TO_POINTER(side->by_stream ? launch->stream : 0);
    Sequence *sequence = g_hash_table_lookup(side->by_number, number);
    if (!sequence) {
        sequence = *SB_APPEND(pool, side->sequences, side->sequence_count) = SB_NEW(pool, Sequence, 1);
        g_hash_table_insert(side->by_number, number, sequence);
    }
    return sequence;
}

static Side sort_into_sequences(SbPool *pool, const SbLog *log, bool by_stream, const regex_t *ignored,
                                size_t most_events)
{
    Side side = {.log = log, .by_stream = by_stream, .ignored = SB_NEW(pool, bool, log->kernel_count)};
    side.by_number = sb_pool_own(pool, g_hash_table_new(NULL, NULL), (GDestroyNotify)g_hash_table_unref);
    for (SbKernelId id = 1; id < log->kernel_count && ignored; id++)
        side.ignored[id] = regexec(ignored, sb_log_kernel_name(log, id), 0, NULL, 0) == 0;
    for (uint32_t event = 0; event < MIN(log->event_count, most_events); event++) {
        Sequence *sequence = sequence_of(pool, &side, event);
        if (sequence)
            *SB_APPEND(pool, sequence->events, sequence->count) = event;
    }
    return side;
}

static bool same_kernel_and_shape(const SbLog *const logs[2], const SbLaunchFrame *const launches[2])
{
    return launches[0] && launches[1] && memcmp(&launches[0]->shape, &launches[1]->shape, sizeof(SbLaunchShape)) == 0 &&
           strcmp(sb_log_kernel_name(logs[0], launches[0]->kernel), sb_log_kernel_name(logs[1], launches[1]->kernel)) ==
               0;
}

static unsigned match_score(const SbLog *const logs[2], const Sequence *a, const Sequence *b)
{
    unsigned score = 0;
    for (size_t i = 0; i < MIN(MIN(a->count, b->count), LOOKAHEAD); i++) {
        const SbLaunchFrame *launches[] = {sb_launch_at(logs[0], a->events[i]), sb_launch_at(logs[1], b->events[i])};
        if (!same_kernel_and_shape(logs, launches))
            break;
        score += sb_least_similar(launches).similarity == SB_SIMILARITY_SAME ? 2 : 1;
    }
    return score;
}

unsigned sb_process_match_score(const SbLog *const logs[2])
{
    g_autoptr(SbPool) pool = sb_pool_new();
    Side a = sort_into_sequences(pool, logs[0], false, NULL, 16 * LOOKAHEAD),
         b = sort_into_sequences(pool, logs[1], false, NULL, 16 * LOOKAHEAD);
    return a.sequence_count && b.sequence_count ? match_score(logs, a.sequences[0], b.sequences[0]) : 0;
}

/* Streams are numbered in the order of first use, which threads decide by a race. */
static void choose_partner(const SbLog *const logs[2], Sequence *sequence, Side *others)
{
    while (others->first_free < others->sequence_count && others->sequences[others->first_free]->partner)
        others->first_free++;
    unsigned best = 0;
    for (size_t i = others->first_free; i < MIN(others->sequence_count, others->first_free + MOST_CANDIDATES); i++) {
        unsigned score = others->sequences[i]->partner ? 0 : 1 + match_score(logs, sequence, others->sequences[i]);
        if (score > best)
            sequence->partner = others->sequences[i];
        best = MAX(best, score);
    }
    if (sequence->partner)
        sequence->partner->partner = sequence;
}

static uint32_t first_left_over(const Side *side)
{
    uint32_t first = SB_NO_EVENT;
    for (size_t i = 0; i < side->sequence_count; i++)
        if (side->sequences[i]->next < side->sequences[i]->count)
            first = MIN(first, side->sequences[i]->events[side->sequences[i]->next]);
    return first;
}

static void pair(SbPairing *pairing, uint32_t event, uint32_t partner)
{
    const SbLaunchFrame *launches[] = {sb_launch_at(pairing->logs[0], event), sb_launch_at(pairing->logs[1], partner)};
    pairing->partners[event] = partner;
    pairing->similarities[event] = sb_least_similar(launches).similarity;
    pairing->roles[0][event] = pairing->roles[1][partner] = SB_ROLE_PAIRED;
    pairing->end = event + 1;
}

static void add_extra(SbPairing *pairing, int side, uint32_t event, uint32_t in_its_place)
{
    pairing->roles[side][event] = SB_ROLE_EXTRA;
    pairing->twins[side][event] = in_its_place;
    if (pairing->extra_counts[0] + pairing->extra_counts[1] == 0) {
        pairing->unmatched[side] = event;
        pairing->unmatched[!side] = in_its_place;
    }
    pairing->extra_counts[side]++;
}

/* Stops at the first launch that has no partner, and returns whether there is one. `places` gets it and its rival. */
static bool pair_one_by_one(SbPool *scratch, SbPairing *pairing, Side sides[2], uint32_t places[2])
{
    const SbLog *const *logs = pairing->logs;
    for (uint32_t event = 0; event < logs[0]->event_count; event++) {
        Sequence *sequence = sequence_of(scratch, &sides[0], event);
        if (!sequence)
            continue;
        if (sequence->next++ == 0)
            choose_partner(logs, sequence, &sides[1]);
        Sequence *other = sequence->partner;
        uint32_t partner = other && other->next < other->count ? other->events[other->next++] : SB_NO_EVENT;
        /* What a record that was cut short lacks may well have run. */
        if (partner == SB_NO_EVENT && !logs[1]->whole)
            continue;
        places[0] = event;
        places[1] = partner;
        if (!same_kernel_and_shape(
                logs, (const SbLaunchFrame *[]){sb_launch_at(logs[0], event), sb_launch_at(logs[1], partner)}))
            return true;
        pair(pairing, event, partner);
    }
    places[0] = SB_NO_EVENT;
    places[1] = logs[0]->whole ? first_left_over(&sides[1]) : SB_NO_EVENT;
    return places[1] != SB_NO_EVENT;
}

static const SbFingerprint *fingerprints_of(SbPool *pool, const SbLog *log, const Sequence *sequence)
{
    uint64_t *names = SB_NEW(pool, uint64_t, log->kernel_count);
    for (SbKernelId id = 1; id < log->kernel_count; id++)
        names[id] = sb_digest(sb_log_kernel_name(log, id), strlen(sb_log_kernel_name(log, id))).low;
    SbFingerprint *prints = SB_NEW(pool, SbFingerprint, sequence->count + 1);
    for (size_t i = 0; i < sequence->count; i++) {
        const SbLaunchFrame *launch = sb_launch_at(log, sequence->events[i]);
        prints[i].kind = prints[i].result = names[launch->kernel] + sb_digest(&launch->shape, sizeof launch->shape).low;
        for (uint32_t j = 0; j < launch->write_count; j++)
            prints[i].result += sb_hash_word(sb_launch_writes(launch)[j].plain_values);
    }
    return prints;
}

static const uint32_t *align(SbPool *pool, const SbLog *const logs[2], const Sequence *const sequences[2])
{
    return sb_align(pool,
                    (const SbFingerprint *[]){fingerprints_of(pool, logs[0], sequences[0]),
                                              fingerprints_of(pool, logs[1], sequences[1])},
                    (size_t[]){sequences[0]->count, sequences[1]->count});
}

/* The launches of each sequence from `starts` up to `ends` have no partners. */
static void add_gap(SbPairing *pairing, const Sequence *const sequences[2], const size_t starts[2],
                    const size_t ends[2])
{
    uint32_t firsts[2];
    for (int side = 0; side < 2; side++)
        firsts[side] = starts[side] < sequences[side]->count ? sequences[side]->events[starts[side]] : SB_NO_EVENT;
    if (starts[0] < ends[0] && starts[1] < ends[1] && pairing->replaced[0] == SB_NO_EVENT)
        memcpy(pairing->replaced, firsts, sizeof firsts);
    for (int side = 0; side < 2; side++)
        for (size_t i = starts[side]; i < ends[side] && (firsts[!side] != SB_NO_EVENT || pairing->logs[!side]->whole);
             i++) {
            add_extra(pairing, side, sequences[side]->events[i], firsts[!side]);
            pairing->ends_apart |= ends[side] == sequences[side]->count;
        }
}

static void pair_around_extras(SbPool *scratch, SbPairing *pairing, const Side sides[2])
{
    static const Sequence none;
    const Sequence *sequences[2];
    for (int side = 0; side < 2; side++)
        sequences[side] = sides[side].sequence_count ? sides[side].sequences[0] : &none;
    const uint32_t *partners = align(scratch, pairing->logs, sequences);
    size_t starts[2] = {0};
    for (size_t i = 0; i < sequences[0]->count; i++) {
        if (partners[i] == SB_NO_EVENT)
            continue;
        add_gap(pairing, sequences, starts, (size_t[]){i, partners[i]});
        pair(pairing, sequences[0]->events[i], sequences[1]->events[partners[i]]);
        starts[0] = i + 1;
        starts[1] = partners[i] + 1;
    }
    add_gap(pairing, sequences, starts, (size_t[]){sequences[0]->count, sequences[1]->count});
}

static void pair_ignored(SbPool *scratch, SbPairing *pairing, const Side sides[2])
{
    Sequence ignored[2] = {0};
    for (int side = 0; side < 2; side++)
        for (uint32_t event = 0; event < sides[side].log->event_count; event++) {
            const SbLaunchFrame *launch = sb_launch_at(sides[side].log, event);
            if (launch && sides[side].ignored[launch->kernel]) {
                *SB_APPEND(scratch, ignored[side].events, ignored[side].count) = event;
                pairing->roles[side][event] = SB_ROLE_IGNORED;
                pairing->ignores = true;
            }
        }
    const uint32_t *twins = align(scratch, pairing->logs, (const Sequence *[]){&ignored[0], &ignored[1]});
    for (size_t i = 0; i < ignored[0].count; i++)
        if (twins[i] < ignored[1].count) {
            pairing->twins[0][ignored[0].events[i]] = ignored[1].events[twins[i]];
            pairing->twins[1][ignored[1].events[twins[i]]] = ignored[0].events[i];
        }
}

static uint32_t *no_events(SbPool *pool, const SbLog *log)
{
    return memset(SB_NEW(pool, uint32_t, log->event_count + 1), 0xff, log->event_count * sizeof(uint32_t));
}

static SbPairing empty_pairing(SbPool *pool, const SbLog *const logs[2])
{
    return (SbPairing){
        .logs = {logs[0], logs[1]},
        .partners = no_events(pool, logs[0]),
        .similarities = SB_NEW(pool, uint8_t, logs[0]->event_count + 1),
        .roles = {SB_NEW(pool, uint8_t, logs[0]->event_count + 1), SB_NEW(pool, uint8_t, logs[1]->event_count + 1)},
        .twins = {no_events(pool, logs[0]), no_events(pool, logs[1])},
        .unmatched = {SB_NO_EVENT, SB_NO_EVENT},
        .replaced = {SB_NO_EVENT, SB_NO_EVENT},
    };
}

SbPairing sb_pair_launches(SbPool *pool, const SbLog *const logs[2], bool by_stream, const regex_t *ignored)
{
    SbPairing pairing = empty_pairing(pool, logs);
    g_autoptr(SbPool) scratch = sb_pool_new();
    Side sides[] = {sort_into_sequences(scratch, logs[0], by_stream, ignored, SIZE_MAX),
                    sort_into_sequences(scratch, logs[1], by_stream, ignored, SIZE_MAX)};
    uint32_t places[2];
    bool stopped = pair_one_by_one(scratch, &pairing, sides, places);
    if (stopped && by_stream) {
        memcpy(pairing.unmatched, places, sizeof places);
        memcpy(pairing.replaced, places, sizeof places);
        pairing.ends_apart = true;
    } else if (stopped) {
        pairing = empty_pairing(pool, logs);
        pair_around_extras(scratch, &pairing, sides);
    }
    pair_ignored(scratch, &pairing, sides);
    return pairing;
}
