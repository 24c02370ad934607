#include "program/trace/diverge/divergence.h"

#include "program/trace/diverge/describe.h"
#include "program/trace/diverge/flow.h"
#include "program/trace/diverge/reason.h"

enum { MOST_CANDIDATES = 64, LOOKBACK = 64 };

static bool has_launches(const SbLog *log)
{
    for (uint32_t event = 0; event < log->event_count; event++)
        if (sb_launch_at(log, event))
            return true;
    return false;
}

/* Processes of one rank are numbered in the order of their first launches, which is a race. */
static const SbLog *take_partner(const SbLog *log, const SbLog **others, size_t count)
{
    const SbLog **best = NULL;
    unsigned best_score = 0, candidates = 0;
    for (const SbLog **other = others; other < others + count && candidates < MOST_CANDIDATES; other++) {
        if (!*other || MAX((*other)->rank, 0) != MAX(log->rank, 0))
            continue;
        candidates++;
        unsigned score = 1 + sb_process_match_score((const SbLog *[]){log, *other});
        best = score > best_score ? other : best;
        best_score = MAX(score, best_score);
    }
    return best ? g_steal_pointer(best) : NULL;
}

static bool follows_ignored(const SbProcessDiff *diff, uint32_t event)
{
    return sb_source_role(&diff->pairing, diff->blames[event].source) == SB_ROLE_IGNORED;
}

static uint32_t first_sure_difference(const SbProcessDiff *diff)
{
    for (uint32_t event = 0; event < diff->pairing.end; event++)
        if (diff->blames[event].kind != SB_BLAME_NOBODY && !follows_ignored(diff, event))
            return event;
    return SB_NO_EVENT;
}

/* Other data gives a ReLU's output other zeros, which over stale data is unclear. But so is a constant that is computed
 * anew, so such a launch is blamed only if the host gave it other inputs. */
static uint32_t first_difference(SbPool *pool, const SbProcessDiff *diff, uint32_t sure)
{
    const SbPairing *pairing = &diff->pairing;
    uint32_t end = MIN(sure, pairing->logs[0]->event_count);
    SbPropagation *propagation = sb_propagation_new(pool, pairing);
    for (uint32_t event = end - MIN(end, LOOKBACK); event < end; event++)
        if (pairing->similarities[event] >= SB_SIMILARITY_UNCLEAR && !follows_ignored(diff, event) &&
            sb_propagates(propagation, event) &&
            (sure == SB_NO_EVENT || sb_reason(pool, pairing, event).read_other_inputs))
            return event;
    return sure;
}

static void diverge_at_unmatched(SbProcessDiff *diff, const uint32_t places[2])
{
    diff->difference = SB_NO_EVENT;
    memcpy(diff->unmatched, places, sizeof diff->unmatched);
}

/* Launches that only one run has are the divergence if another kernel stands in their place, if the first difference
 * comes from them, or if nothing else explains the results. */
static void weigh_extras(SbProcessDiff *diff)
{
    const SbPairing *pairing = &diff->pairing;
    diff->extras = sb_extras_effect(pairing);
    SbBlame blame = diff->blames[MIN(diff->difference, pairing->logs[0]->event_count)];
    bool differs = diff->difference != SB_NO_EVENT || diff->extras == SB_EXTRAS_MATTER;
    if (differs && blame.kind >= SB_BLAME_UNDECIDED && sb_source_role(pairing, blame.source) == SB_ROLE_EXTRA) {
        uint32_t places[2];
        places[blame.source.side] = blame.source.event;
        places[!blame.source.side] = pairing->twins[blame.source.side][blame.source.event];
        diverge_at_unmatched(diff, places);
    }
    bool is_replaced = pairing->replaced[0] != SB_NO_EVENT || pairing->replaced[1] != SB_NO_EVENT;
    if (is_replaced && pairing->replaced[0] <= sb_divergence_event(diff))
        diverge_at_unmatched(diff, pairing->replaced);
    if (!sb_diverges(diff) && diff->extras == SB_EXTRAS_MATTER)
        diverge_at_unmatched(diff, pairing->unmatched);
}

static SbProcessDiff find_divergence(SbPool *pool, const SbLog *const logs[2], bool by_stream, const regex_t *ignored)
{
    SbProcessDiff diff = {.pairing = sb_pair_launches(pool, logs, by_stream, ignored),
                          .unmatched = {SB_NO_EVENT, SB_NO_EVENT}};
    diff.blames = sb_blame(pool, &diff.pairing, SB_NO_EVENT);
    uint32_t sure = first_sure_difference(&diff);
    diff.difference = first_difference(pool, &diff, sure);
    if (diff.difference != sure)
        diff.blames = sb_blame(pool, &diff.pairing, diff.difference);
    weigh_extras(&diff);
    for (uint32_t event = 0; event < MIN(sb_divergence_event(&diff), logs[0]->event_count); event++)
        diff.agreed += diff.pairing.partners[event] != SB_NO_EVENT;
    return diff;
}

static bool pairs_all(const SbProcessDiff *diff)
{
    return diff->pairing.unmatched[0] == SB_NO_EVENT && diff->pairing.unmatched[1] == SB_NO_EVENT;
}

/* A program may give its work to any free stream in a fixed order, or to fixed streams in any order. Whichever reading
 * agrees for longer is the true one. */
static SbProcessDiff latest_divergence(SbPool *pool, const SbLog *const logs[2], const regex_t *ignored)
{
    SbProcessDiff in_order = find_divergence(pool, logs, false, ignored);
    if (!sb_diverges(&in_order) && pairs_all(&in_order) && in_order.pairing.end > 0 && sb_all_same(&in_order))
        return in_order;
    SbProcessDiff by_stream = find_divergence(pool, logs, true, ignored);
    if (pairs_all(&by_stream) && !pairs_all(&in_order) && logs[0]->whole && logs[1]->whole)
        return by_stream;
    return sb_diverges(&by_stream) && (!sb_diverges(&in_order) || in_order.agreed >= by_stream.agreed) ? in_order
                                                                                                       : by_stream;
}

static SbAgreement describe_lone(SbPool *pool, GString *text, const SbLog *log, const SbLogSet *other)
{
    const char *process = sb_process_text(pool, log);
    g_string_append_printf(text, "%s%s%s has launches, but %s has no process to match it.\n", process,
                           *process ? ": " : "", log->path, other->path);
    return SB_RECORDS_INCOMPLETE;
}

static bool ran_on(const SbLogSet *set, bool simulator)
{
    for (size_t i = 0; i < set->count; i++)
        if (has_launches(set->logs[i]) && set->logs[i]->is_simulated == simulator)
            return true;
    return false;
}

SbDivergence sb_divergence(SbPool *pool, const SbLogSet *first, const SbLogSet *second, const regex_t *ignored)
{
    if ((ran_on(first, true) && ran_on(second, false)) || (ran_on(first, false) && ran_on(second, true)))
        return (SbDivergence){
            SB_RECORDS_INCOMPLETE,
            "One record is from a GPU and the other from the simulator, so their digests cannot be compared.\n"};
    g_autoptr(GString) text = g_string_new(NULL);
    SbAgreement agreement = SB_RECORDS_AGREE;
    const SbLog **others = SB_NEW(pool, const SbLog *, second->count + 1);
    for (size_t i = 0; i < second->count; i++)
        others[i] = has_launches(second->logs[i]) ? second->logs[i] : NULL;
    for (size_t i = 0; i < first->count; i++) {
        if (!has_launches(first->logs[i]))
            continue;
        const SbLog *logs[] = {first->logs[i], take_partner(first->logs[i], others, second->count)};
        SbAgreement here =
            logs[1] ? sb_process_diff_describe(pool, text, (SbProcessDiff[]){latest_divergence(pool, logs, ignored)})
                    : describe_lone(pool, text, logs[0], second);
        agreement = MAX(agreement, here);
    }
    for (size_t i = 0; i < second->count; i++)
        if (others[i]) {
            SbAgreement here = describe_lone(pool, text, others[i], first);
            agreement = MAX(agreement, here);
        }
    if (text->len == 0)
        return (SbDivergence){SB_RECORDS_INCOMPLETE, "Neither record holds a launch.\n"};
    if (agreement == SB_RECORDS_AGREE)
        g_string_append(text,
                        "Not looked for: stream races, which recording hides; `samebits check` looks for them.\n");
    return (SbDivergence){agreement, sb_pool_strdup(pool, text->str)};
}
