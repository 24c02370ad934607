#include "program/trace/diverge/telling.h"

#include <inttypes.h>

#include "base/quote.h"
#include "program/trace/diverge/flow.h"
#include "program/trace/diverge/reason.h"
#include "program/trace/log_set.h"
#include "program/trace/names.h"

enum { LONGEST_NAME = 100 };

typedef struct {
    SbPool *pool;
    GString *text;
    const SbParting *parting;
    const SbLog *const *logs;
} Teller;

/* Of the paired launches among some of the first log's events. */
typedef struct {
    uint64_t counts[SB_LIKENESS_COUNT], total, clipped, foreign;
    uint32_t last[SB_LIKENESS_COUNT];
    bool everything; /* was looked at in each */
} Census;

static bool ends_at_the_limit(const SbLaunchFrame *launch)
{
    for (uint32_t i = 0; i < launch->write_count; i++)
        if (sb_write_may_go_on(&sb_launch_reaches(launch)[sb_launch_writes(launch)[i].reach],
                               &sb_launch_writes(launch)[i]))
            return true;
    return false;
}

static Census take_census(const SbPairing *pairing, uint32_t first, uint32_t end)
{
    Census census = {.everything = true};
    for (uint32_t event = first; event < MIN(end, pairing->logs[0]->event_count); event++) {
        if (pairing->partners[event] == SB_NO_EVENT)
            continue;
        const SbLaunchFrame *launch = sb_launch_at(pairing->logs[0], event);
        census.total++;
        census.counts[pairing->likenesses[event]]++;
        census.last[pairing->likenesses[event]] = event;
        census.everything &= launch->everything || launch->unobserved;
        census.foreign += launch->foreign;
        census.clipped += ends_at_the_limit(launch);
    }
    return census;
}

bool sb_parts(const SbParting *parting)
{
    const uint32_t *stray = parting->pairing.stray;
    return parting->difference != SB_NO_EVENT || stray[0] != SB_NO_EVENT || stray[1] != SB_NO_EVENT;
}

bool sb_all_same(const SbParting *parting)
{
    Census census = take_census(&parting->pairing, 0, SB_NO_EVENT);
    return census.counts[SB_LIKENESS_SAME] == census.total;
}

/* How many launches came before this one: of any kernel, of its own, and of its own with its shape. */
typedef struct {
    uint64_t all, kernel, shape;
} Ordinals;

static Ordinals ordinals_of(const SbLog *log, uint32_t event)
{
    const SbLaunchFrame *launch = sb_launch_at(log, event);
    Ordinals ordinals = {0};
    while (event-- > 0) {
        const SbLaunchFrame *earlier = sb_launch_at(log, event);
        bool same_kernel = earlier && earlier->kernel == launch->kernel;
        ordinals.all += earlier != NULL;
        ordinals.kernel += same_kernel;
        ordinals.shape += same_kernel && memcmp(&earlier->shape, &launch->shape, sizeof launch->shape) == 0;
    }
    return ordinals;
}

static const char *short_name_at(const Teller *teller, int side, uint32_t event)
{
    const SbLog *log = teller->logs[side];
    return sb_short_name(teller->pool, sb_log_kernel_name(log, sb_launch_at(log, event)->kernel));
}

static void put_fact(const Teller *teller, const char *label, const char *value)
{
    if (value && *value)
        g_string_append_printf(teller->text, "    %-11s %s\n", label, value);
}

static void put_launch(const Teller *teller, int side, uint32_t event, const char *heading)
{
    const SbLog *log = teller->logs[side];
    const SbLaunchFrame *launch = sb_launch_at(log, event);
    if (!launch) {
        g_string_append_printf(teller->text, "  %sno further launch\n", heading);
        return;
    }
    const char *name = sb_log_kernel_name(log, launch->kernel), *short_name = short_name_at(teller, side, event);
    g_string_append_printf(teller->text, "  %s%s, its launch %" PRIu64 "\n", heading, short_name,
                           ordinals_of(log, event).kernel);
    put_fact(teller, "NVTX range", log->texts[launch->range]);
    put_fact(teller, "shape", sb_shape_text(teller->pool, launch->shape));
    put_fact(teller, "library", log->texts[log->kernels[launch->kernel]->library]);
    put_fact(teller, "full name", strcmp(name, short_name) != 0 && strlen(name) <= LONGEST_NAME ? name : NULL);
}

static void put_headline(const Teller *teller, int side, uint32_t event, const char *why)
{
    g_string_append_printf(teller->text, "The runs part at launch %" PRIu64 ": %s.\n",
                           ordinals_of(teller->logs[side], event).all, why);
}

static void tell_stray(const Teller *teller)
{
    const uint32_t *stray = teller->parting->pairing.stray;
    const SbLaunchFrame *a = sb_launch_at(teller->logs[0], stray[0]), *b = sb_launch_at(teller->logs[1], stray[1]);
    bool same_kernel =
        a && b &&
        strcmp(sb_log_kernel_name(teller->logs[0], a->kernel), sb_log_kernel_name(teller->logs[1], b->kernel)) == 0;
    put_headline(teller, !a, stray[!a],
                 same_kernel ? "the kernel ran with a different configuration"
                 : a && b    ? "a different kernel ran"
                             : "a kernel ran in only one of them");
    for (int side = 0; side < 2; side++)
        put_launch(teller, side, stray[side], sb_pool_printf(teller->pool, "%s: ", teller->logs[side]->path));
}

static void suggest_replay(const Teller *teller, uint32_t event)
{
    const char *name = short_name_at(teller, 0, event);
    g_autofree char *word = g_strndup(name, strcspn(name, "<.([\\^$*+?{|"));
    g_string_append_printf(teller->text,
                           "  To replay it: samebits trace --kernel %s --skip %" PRIu64
                           " --count 1 --runs 1000 -- COMMAND\n",
                           sb_shell_word(teller->pool, word), ordinals_of(teller->logs[0], event).shape);
}

static void tell_difference(const Teller *teller)
{
    const SbPairing *pairing = &teller->parting->pairing;
    uint32_t event = teller->parting->difference;
    SbReason reason = sb_reason(teller->pool, pairing, event);
    put_headline(teller, 0, event,
                 reason.inputs_differed ? "its inputs already differed (data from the host)"
                                        : "the same inputs gave different outputs");
    put_launch(teller, 0, event, "");
    for (size_t i = 0; i < reason.sentence_count; i++)
        g_string_append_printf(teller->text, "  %s\n", reason.sentences[i]);
    const SbLaunchFrame *partner = sb_launch_at(teller->logs[1], pairing->partners[event]);
    const SbKernelFrame *kernel = teller->logs[0]->kernels[sb_launch_at(teller->logs[0], event)->kernel];
    if (kernel->code_hash != teller->logs[1]->kernels[partner->kernel]->code_hash)
        g_string_append(teller->text, "  Its machine code is not the same in the two runs.\n");
    if (!reason.inputs_differed && kernel->code & SB_CODE_FLOAT_ATOMICS)
        g_string_append(teller->text, "  Its code holds floating-point atomics, whose order is free.\n");
    Census later = take_census(pairing, event + 1, SB_NO_EVENT);
    if (later.total > 0)
        g_string_append_printf(teller->text,
                               "  Of the %" PRIu64 " launches that follow in both, %" PRIu64 " differ too.\n",
                               later.total, later.counts[SB_LIKENESS_SUSPECT] + later.counts[SB_LIKENESS_DIFFERENT]);
    if (!reason.inputs_differed)
        suggest_replay(teller, event);
}

static void put_caveat(const Teller *teller, uint64_t count, uint32_t last, const char *what)
{
    if (count > 0)
        g_string_append_printf(
            teller->text, "  Not checked in full: %" PRIu64 " launch%s, the last being launch %" PRIu64 " (%s): %s.\n",
            count, count == 1 ? "" : "es", ordinals_of(teller->logs[0], last).all, short_name_at(teller, 0, last),
            what);
}

static const char *why_unseen(const Teller *teller, uint32_t event)
{
    SbTextId own = sb_launch_at(teller->logs[0], event)->unobserved;
    return own ? teller->logs[0]->texts[own]
               : teller->logs[1]
                     ->texts[sb_launch_at(teller->logs[1], teller->parting->pairing.partners[event])->unobserved];
}

static void tell_caveats(const Teller *teller, const Census *census)
{
    if (census->counts[SB_LIKENESS_UNSEEN] > 0)
        put_caveat(teller, census->counts[SB_LIKENESS_UNSEEN], census->last[SB_LIKENESS_UNSEEN],
                   why_unseen(teller, census->last[SB_LIKENESS_UNSEEN]));
    put_caveat(teller, census->counts[SB_LIKENESS_UNCLEAR], census->last[SB_LIKENESS_UNCLEAR],
               "leftovers in its output differed, and hide some of what it wrote");
    put_caveat(teller, census->counts[SB_LIKENESS_SUSPECT], census->last[SB_LIKENESS_SUSPECT],
               "its output differs, but that may be leftovers, and it was not seen to spread");
    if (census->clipped > 0)
        g_string_append_printf(teller->text,
                               "  Not checked: what %" PRIu64 " launches wrote beyond the memory that was looked at.\n",
                               census->clipped);
    if (census->foreign > 0)
        g_string_append_printf(teller->text,
                               "  Not checked: what %" PRIu64 " launch%s wrote to host-mapped or shared memory.\n",
                               census->foreign, census->foreign == 1 ? "" : "es");
    if (!census->everything)
        g_string_append(
            teller->text,
            "  Not checked, until a launch reads them: stray writes, and those through pointers in device memory.\n");
}

/* Downloads may carry leftovers or times, so they do not part the runs. But if they differ, the runs are known to agree
 * only if every write was seen. */
static SbAgreement tell_agreement(const Teller *teller, const Census *census)
{
    bool whole = teller->logs[0]->whole && teller->logs[1]->whole,
         compared = census->counts[SB_LIKENESS_UNSEEN] < census->total;
    bool other_bytes = whole && !teller->parting->pairing.ignores && sb_downloads_differ(teller->logs);
    bool doubted = other_bytes && (!census->everything || census->counts[SB_LIKENESS_SAME] < census->total);
    const char *headline = doubted ? "No launch is known to differ"
                           : whole ? "The runs agree"
                                   : "The runs agree as far as they go";
    if (compared)
        g_string_append_printf(teller->text, "%s: %" PRIu64 " launch%s compared.\n", headline, census->total,
                               census->total == 1 ? "" : "es");
    else
        g_string_append(teller->text, "The records have no launch in common whose writes were digested.\n");
    for (int side = 0; side < 2; side++)
        if (!teller->logs[side]->whole)
            g_string_append_printf(teller->text, "  %s is cut short, so the rest was not compared.\n",
                                   teller->logs[side]->path);
    if (other_bytes)
        g_string_append_printf(teller->text, "  But the bytes copied to the host differ, in what no kernel wrote%s.\n",
                               doubted ? " or in what was not checked" : "");
    return whole && compared && !doubted ? SB_RECORDS_AGREE : SB_RECORDS_INCOMPLETE;
}

SbAgreement sb_parting_tell(SbPool *pool, GString *text, const SbParting *parting)
{
    Teller teller = {pool, text, parting, parting->pairing.logs};
    const char *process = sb_process_text(pool, teller.logs[0]);
    if (*process)
        g_string_append_printf(text, "%s%s:\n", text->len ? "\n" : "", process);
    Census before = take_census(&parting->pairing, 0, parting->difference);
    SbAgreement agreement = SB_RECORDS_DIVERGE;
    if (parting->difference != SB_NO_EVENT)
        tell_difference(&teller);
    else if (sb_parts(parting))
        tell_stray(&teller);
    else
        agreement = tell_agreement(&teller, &before);
    tell_caveats(&teller, &before);
    return agreement;
}
