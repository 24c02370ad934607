#include "program/trace/diverge/pairing.h"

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

SbPairing sb_pair_launches(SbPool *pool, const SbLog *const logs[2], bool by_stream, const regex_t *ignored)
{
    size_t count = logs[0]->event_count;
    SbPairing pairing = {
        .logs = {logs[0], logs[1]},
        .partners = SB_NEW(pool, uint32_t, count + 1),
        .similarities = SB_NEW(pool, uint8_t, count + 1),
        .unmatched = {SB_NO_EVENT, SB_NO_EVENT},
    };
    memset(pairing.partners, 0xff, count * sizeof *pairing.partners);
    g_autoptr(SbPool) scratch = sb_pool_new();
    Side first = sort_into_sequences(scratch, logs[0], by_stream, ignored, SIZE_MAX);
    Side second = sort_into_sequences(scratch, logs[1], by_stream, ignored, SIZE_MAX);
    pairing.ignores =
        memchr(first.ignored, true, logs[0]->kernel_count) || memchr(second.ignored, true, logs[1]->kernel_count);
    for (uint32_t event = 0; event < count; event++) {
        Sequence *sequence = sequence_of(scratch, &first, event);
        if (!sequence)
            continue;
        if (sequence->next++ == 0)
            choose_partner(logs, sequence, &second);
        Sequence *other = sequence->partner;
        uint32_t partner = other && other->next < other->count ? other->events[other->next++] : SB_NO_EVENT;
        /* What a record that was cut short lacks may well have run. */
        if (partner == SB_NO_EVENT && !logs[1]->whole)
            continue;
        const SbLaunchFrame *launches[] = {sb_launch_at(logs[0], event), sb_launch_at(logs[1], partner)};
        if (!same_kernel_and_shape(logs, launches)) {
            pairing.unmatched[0] = event;
            pairing.unmatched[1] = partner;
            return pairing;
        }
        pairing.partners[event] = partner;
        pairing.similarities[event] = sb_least_similar(launches).similarity;
        pairing.end = event + 1;
    }
    if (logs[0]->whole)
        pairing.unmatched[1] = first_left_over(&second);
    return pairing;
}
