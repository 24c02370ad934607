#include "program/trace/diverge/reason.h"

#include <inttypes.h>

#include "program/trace/diverge/flow.h"
#include "program/trace/names.h"

enum { MOST_SENTENCES = 8 };

typedef struct {
    SbPool *pool;
    const SbPairing *pairing;
    uint32_t events[2];
    const SbLaunchFrame *launches[2];
    SbReason reason;
    bool explains_memory;
} Analysis;

static void add_sentence(Analysis *analysis, const char *sentence)
{
    if (analysis->reason.sentence_count < MOST_SENTENCES)
        *SB_APPEND(analysis->pool, analysis->reason.sentences, analysis->reason.sentence_count) = sentence;
}

static const char *name_of(SbPool *pool, const SbReach *reach)
{
    return reach->place.argument == SB_NO_ARGUMENT ? "memory that no argument points to"
                                                   : sb_pointer_name(pool, reach->place);
}

static void describe_writes(Analysis *analysis)
{
    SbReachPair pair = sb_least_similar(analysis->launches);
    const char *changes[2];
    for (int side = 0; side < 2; side++) {
        const SbWrite *write = pair.writes[side];
        changes[side] = write ? sb_pool_printf(analysis->pool, "%" PRIu64 " bytes between %u and %u",
                                               MIN(4 * write->words, (uint64_t)write->last - write->first + 1),
                                               write->first, write->last)
                              : "nothing";
    }
    const char *name = name_of(analysis->pool, pair.reaches[0]);
    add_sentence(
        analysis,
        strcmp(changes[0], changes[1]) == 0
            ? sb_pool_printf(analysis->pool, "In %s, both changed about %s, but to different values.", name, changes[0])
            : sb_pool_printf(analysis->pool, "In %s, the first changed about %s, and the second %s.", name, changes[0],
                             changes[1]));
}

/* Returns whether all the memory that the pointers reach was the same. */
static bool look_at_memory(Analysis *analysis)
{
    const SbLog *const *logs = analysis->pairing->logs;
    bool same = true;
    for (uint32_t i = 0; i < analysis->launches[0]->reach_count && analysis->reason.sentence_count < MOST_SENTENCES;
         i++) {
        SbReachPair pair = sb_reach_pair(analysis->launches, 0, i);
        if (!pair.reaches[1] || sb_same_before(pair))
            continue;
        same = false;
        SbHostData data = sb_host_data(logs[0], analysis->events[0], pair.reaches[0]);
        bool uploaded = data.digest != sb_host_data(logs[1], analysis->events[1], pair.reaches[1]).digest;
        if (!uploaded && !pair.reaches[0]->managed)
            continue;
        bool written = pair.writes[0] || pair.writes[1];
        if (uploaded && written && sb_is_reused_upload(analysis->pairing, data.event, analysis->events[0])) {
            add_sentence(analysis,
                         sb_pool_printf(analysis->pool,
                                        "%s held the rest of an upload that differed, which matters only if the kernel "
                                        "reads it before writing it.",
                                        name_of(analysis->pool, pair.reaches[0])));
            analysis->explains_memory = true;
            continue;
        }
        analysis->reason.inputs_differed = true;
        analysis->reason.read_other_inputs |= !written;
        add_sentence(analysis, sb_pool_printf(analysis->pool, "%s %s.%s", name_of(analysis->pool, pair.reaches[0]),
                                              uploaded ? "held data from the host, which differed"
                                                       : "is managed memory, which the host can write, and it differed",
                                              written ? " If the kernel only writes it, that is not the reason." : ""));
    }
    return same;
}

typedef enum { NEVER_SEEN, ALWAYS_AGREED, DIFFERED_WITHOUT_EFFECT } History;

static History history_of(const Analysis *analysis, uint32_t argument)
{
    const SbPairing *pairing = analysis->pairing;
    History history = NEVER_SEEN;
    for (uint32_t event = 0; event < analysis->events[0]; event++) {
        const SbLaunchFrame *a = sb_launch_at(pairing->logs[0], event),
                            *b = sb_launch_at(pairing->logs[1], pairing->partners[event]);
        if (!a || !b || a->kernel != analysis->launches[0]->kernel ||
            argument >= MIN(a->argument_count, b->argument_count))
            continue;
        if (sb_launch_digests(a)[argument].digest != sb_launch_digests(b)[argument].digest)
            return DIFFERED_WITHOUT_EFFECT;
        history = ALWAYS_AGREED;
    }
    return history;
}

/* A struct's padding holds whatever was on the stack. Returns whether all the arguments were the same. */
static bool look_at_arguments(Analysis *analysis)
{
    const SbLaunchFrame *a = analysis->launches[0], *b = analysis->launches[1];
    bool same = true, is_graph = analysis->pairing->logs[0]->kernels[a->kernel]->code & SB_CODE_GRAPH;
    for (uint32_t i = 0;
         i < MIN(a->argument_count, b->argument_count) && analysis->reason.sentence_count < MOST_SENTENCES; i++) {
        SbArgumentDigest argument = sb_launch_digests(a)[i];
        if (argument.digest == sb_launch_digests(b)[i].digest)
            continue;
        same = false;
        History history = history_of(analysis, i);
        bool counts = history == ALWAYS_AGREED || (history == NEVER_SEEN && argument.size <= sizeof(uint64_t));
        analysis->reason.inputs_differed |= counts;
        analysis->reason.read_other_inputs |= counts;
        add_sentence(analysis, sb_pool_printf(analysis->pool, "The host passed another value as %s%u%s.",
                                              is_graph ? "an argument of node" : "arg", i,
                                              counts                  ? ""
                                              : history == NEVER_SEEN ? ", though that may be only a struct's padding"
                                                                      : ", as it had before without effect"));
    }
    return same;
}

SbReason sb_reason(SbPool *pool, const SbPairing *pairing, uint32_t event)
{
    Analysis analysis = {pool, pairing, .events = {event, pairing->partners[event]}};
    for (int side = 0; side < 2; side++)
        analysis.launches[side] = sb_launch_at(pairing->logs[side], analysis.events[side]);
    describe_writes(&analysis);
    bool same_memory = look_at_memory(&analysis), same_arguments = look_at_arguments(&analysis);
    if (analysis.reason.inputs_differed)
        return analysis.reason;
    if (same_memory && same_arguments)
        add_sentence(&analysis, "Its arguments were the same, and so was all the memory that they point to.");
    else if (!same_memory && !analysis.explains_memory)
        add_sentence(&analysis,
                     "No launch or upload is known to have made its inputs differ. The memory near them did, which "
                     "matters only if it reads that too, such as memory that was never written.");
    if (analysis.launches[0]->foreign)
        add_sentence(&analysis, "But an argument points to host-mapped or shared memory, which is not recorded.");
    return analysis.reason;
}
