#include "program/trace/diverge/describe.h"

#include <inttypes.h>

#include "base/quote.h"
#include "program/trace/diverge/culprits.h"
#include "program/trace/diverge/reason.h"
#include "program/trace/log_set.h"
#include "program/trace/names.h"

enum { LONGEST_NAME = 100 };

typedef struct {
    SbPool *pool;
    GString *text;
    const SbProcessDiff *diff;
    const SbLog *const *logs;
} Writer;

/* Of the paired launches among some of the first log's events. */
typedef struct {
    uint64_t counts[SB_SIMILARITY_COUNT], total, clipped, foreign;
    uint64_t excused; /* they differ, but perhaps by what an ignored kernel wrote; and are not in `counts` */
    uint32_t last[SB_SIMILARITY_COUNT];
    bool everything; /* was looked at in each */
} Counts;

static bool ends_at_the_limit(const SbLaunchFrame *launch)
{
    for (uint32_t i = 0; i < launch->write_count; i++)
        if (sb_write_may_go_on(&sb_launch_reaches(launch)[sb_launch_writes(launch)[i].reach],
                               &sb_launch_writes(launch)[i]))
            return true;
    return false;
}

static Counts count_values(const SbProcessDiff *diff, uint32_t first, uint32_t end)
{
    const SbPairing *pairing = &diff->pairing;
    Counts counts = {.everything = true};
    for (uint32_t event = first; event < MIN(end, pairing->logs[0]->event_count); event++) {
        if (pairing->partners[event] == SB_NO_EVENT)
            continue;
        const SbLaunchFrame *launch = sb_launch_at(pairing->logs[0], event);
        counts.total++;
        if (event < sb_divergence_event(diff) && diff->blames[event].kind != SB_BLAME_NOBODY) {
            counts.excused++;
            continue;
        }
        counts.counts[pairing->similarities[event]]++;
        counts.last[pairing->similarities[event]] = event;
        counts.everything &= launch->everything || launch->unobserved;
        counts.foreign += launch->foreign;
        counts.clipped += ends_at_the_limit(launch);
    }
    return counts;
}

uint32_t sb_divergence_event(const SbProcessDiff *diff)
{
    return MIN(diff->difference, diff->unmatched[0]);
}

bool sb_diverges(const SbProcessDiff *diff)
{
    const uint32_t *unmatched = diff->unmatched;
    return diff->difference != SB_NO_EVENT || unmatched[0] != SB_NO_EVENT || unmatched[1] != SB_NO_EVENT;
}

bool sb_all_same(const SbProcessDiff *diff)
{
    Counts counts = count_values(diff, 0, SB_NO_EVENT);
    return counts.counts[SB_SIMILARITY_SAME] == counts.total;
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

static const char *short_name_at(const Writer *writer, int side, uint32_t event)
{
    const SbLog *log = writer->logs[side];
    return sb_short_name(writer->pool, sb_log_kernel_name(log, sb_launch_at(log, event)->kernel));
}

static void put_fact(const Writer *writer, const char *label, const char *value)
{
    if (value && *value)
        g_string_append_printf(writer->text, "    %-11s %s\n", label, value);
}

static void put_launch(const Writer *writer, int side, uint32_t event, const char *heading)
{
    const SbLog *log = writer->logs[side];
    const SbLaunchFrame *launch = sb_launch_at(log, event);
    if (!launch) {
        g_string_append_printf(writer->text, "  %sno further launch\n", heading);
        return;
    }
    const char *name = sb_log_kernel_name(log, launch->kernel), *short_name = short_name_at(writer, side, event);
    g_string_append_printf(writer->text, "  %s%s, its launch %" PRIu64 "\n", heading, short_name,
                           ordinals_of(log, event).kernel);
    put_fact(writer, "NVTX range", log->texts[launch->range]);
    put_fact(writer, "shape", sb_shape_text(writer->pool, launch->shape));
    put_fact(writer, "library", log->texts[log->kernels[launch->kernel]->library]);
    put_fact(writer, "full name", strcmp(name, short_name) != 0 && strlen(name) <= LONGEST_NAME ? name : NULL);
}

static void put_headline(const Writer *writer, int side, uint32_t event, const char *why)
{
    g_string_append_printf(writer->text, "First divergence at launch %" PRIu64 ": %s.\n",
                           ordinals_of(writer->logs[side], event).all, why);
}

static void describe_unmatched(const Writer *writer)
{
    const uint32_t *unmatched = writer->diff->unmatched;
    const SbLaunchFrame *a = sb_launch_at(writer->logs[0], unmatched[0]),
                        *b = sb_launch_at(writer->logs[1], unmatched[1]);
    bool same_kernel =
        a && b &&
        strcmp(sb_log_kernel_name(writer->logs[0], a->kernel), sb_log_kernel_name(writer->logs[1], b->kernel)) == 0;
    put_headline(writer, !a, unmatched[!a],
                 same_kernel ? "the kernel ran with a different configuration"
                 : a && b    ? "a different kernel ran"
                             : "a kernel ran in only one of them");
    for (int side = 0; side < 2; side++)
        put_launch(writer, side, unmatched[side], sb_pool_printf(writer->pool, "%s: ", writer->logs[side]->path));
}

static void suggest_replay(const Writer *writer, uint32_t event)
{
    const char *name = short_name_at(writer, 0, event);
    g_autofree char *word = g_strndup(name, strcspn(name, "<.([\\^$*+?{|"));
    g_string_append_printf(writer->text,
                           "  To replay it: samebits trace --kernel %s --skip %" PRIu64
                           " --count 1 --runs 1000 -- COMMAND\n",
                           sb_shell_word(writer->pool, word), ordinals_of(writer->logs[0], event).shape);
}

/* Until a kernel has been seen to write the same, nothing shows that its output holds no stale data. */
static void doubt_first_launch(const Writer *writer, uint32_t event)
{
    const SbPairing *pairing = &writer->diff->pairing;
    SbReachPair pair = sb_least_similar((const SbLaunchFrame *[]){
        sb_launch_at(writer->logs[0], event), sb_launch_at(writer->logs[1], pairing->partners[event])});
    uint32_t reader = sb_differing_reader(pairing, event);
    if (ordinals_of(writer->logs[0], event).kernel == 0 && reader != SB_NO_EVENT &&
        sb_stale_bytes(pair) != SB_STALE_NOT_SEEN)
        g_string_append_printf(writer->text,
                               "  If it writes only some bytes of each word, stale data may be all that differs; then "
                               "look at launch %" PRIu64 " (%s).\n",
                               ordinals_of(writer->logs[0], reader).all, short_name_at(writer, 0, reader));
}

static void describe_difference(const Writer *writer)
{
    const SbPairing *pairing = &writer->diff->pairing;
    uint32_t event = writer->diff->difference;
    SbReason reason = sb_reason(writer->pool, pairing, event);
    SbBlame blame = writer->diff->blames[event];
    bool is_exposed = !reason.inputs_differed && blame.source.event != SB_NO_EVENT && !blame.source.is_weak;
    put_headline(writer, 0, event,
                 reason.inputs_differed ? "its inputs already differed (data from the host)"
                 : is_exposed           ? "its outputs differed, and its inputs may have too"
                                        : "the same inputs gave different outputs");
    put_launch(writer, 0, event, "");
    for (size_t i = 0; i < reason.sentence_count; i++)
        g_string_append_printf(writer->text, "  %s\n", reason.sentences[i]);
    if (is_exposed)
        g_string_append_printf(writer->text, "  It may read what %s wrote, which was not compared.\n",
                               short_name_at(writer, blame.source.side, blame.source.event));
    if (!reason.read_other_inputs)
        doubt_first_launch(writer, event);
    const SbLaunchFrame *partner = sb_launch_at(writer->logs[1], pairing->partners[event]);
    const SbKernelFrame *kernel = writer->logs[0]->kernels[sb_launch_at(writer->logs[0], event)->kernel];
    if (kernel->code_hash != writer->logs[1]->kernels[partner->kernel]->code_hash)
        g_string_append(writer->text, "  Its machine code is not the same in the two runs.\n");
    if (!reason.inputs_differed && kernel->code & SB_CODE_FLOAT_ATOMICS)
        g_string_append(writer->text, "  Its code holds floating-point atomics, whose order is free.\n");
    Counts later = count_values(writer->diff, event + 1, SB_NO_EVENT);
    if (later.total > 0)
        g_string_append_printf(
            writer->text, "  Of the %" PRIu64 " launches that follow in both, %" PRIu64 " differ too.\n", later.total,
            later.counts[SB_SIMILARITY_SUSPECT] + later.counts[SB_SIMILARITY_DIFFERENT]);
    if (!reason.inputs_differed)
        suggest_replay(writer, event);
}

static void put_caveat(const Writer *writer, uint64_t count, uint32_t last, const char *what)
{
    if (count > 0)
        g_string_append_printf(
            writer->text, "  Not checked in full: %" PRIu64 " launch%s, the last being launch %" PRIu64 " (%s): %s.\n",
            count, count == 1 ? "" : "es", ordinals_of(writer->logs[0], last).all, short_name_at(writer, 0, last),
            what);
}

static const char *why_unseen(const Writer *writer, uint32_t event)
{
    SbTextId own = sb_launch_at(writer->logs[0], event)->unobserved;
    return own ? writer->logs[0]->texts[own]
               : writer->logs[1]
                     ->texts[sb_launch_at(writer->logs[1], writer->diff->pairing.partners[event])->unobserved];
}

static void describe_extras(const Writer *writer)
{
    const SbPairing *pairing = &writer->diff->pairing;
    for (int side = 0; side < 2; side++) {
        uint64_t count = pairing->extra_counts[side];
        const uint8_t *first = memchr(pairing->roles[side], SB_ROLE_EXTRA, writer->logs[side]->event_count);
        if (first)
            g_string_append_printf(writer->text,
                                   "  Not compared: %" PRIu64 " launch%s that only %s has, as from an autotuner; the "
                                   "first is launch %" PRIu64 " (%s).\n",
                                   count, count == 1 ? "" : "es", writer->logs[side]->path,
                                   ordinals_of(writer->logs[side], first - pairing->roles[side]).all,
                                   short_name_at(writer, side, first - pairing->roles[side]));
    }
}

static void describe_caveats(const Writer *writer, const Counts *counts)
{
    if (counts->counts[SB_SIMILARITY_UNSEEN] > 0)
        put_caveat(writer, counts->counts[SB_SIMILARITY_UNSEEN], counts->last[SB_SIMILARITY_UNSEEN],
                   why_unseen(writer, counts->last[SB_SIMILARITY_UNSEEN]));
    put_caveat(writer, counts->counts[SB_SIMILARITY_UNCLEAR], counts->last[SB_SIMILARITY_UNCLEAR],
               "stale data in its output differed, and hides some of what it wrote");
    put_caveat(writer, counts->counts[SB_SIMILARITY_SUSPECT], counts->last[SB_SIMILARITY_SUSPECT],
               "its output differs, but that may be stale data, and it was not seen to propagate");
    if (counts->clipped > 0)
        g_string_append_printf(writer->text,
                               "  Not checked: what %" PRIu64 " launches wrote beyond the memory that was looked at.\n",
                               counts->clipped);
    if (counts->foreign > 0)
        g_string_append_printf(writer->text,
                               "  Not checked: what %" PRIu64 " launch%s wrote to host-mapped or shared memory.\n",
                               counts->foreign, counts->foreign == 1 ? "" : "es");
    if (!counts->everything)
        g_string_append(
            writer->text,
            "  Not checked, until a launch reads them: stray writes, and those through pointers in device memory.\n");
}

/* Downloads may carry stale data or times, so they are no divergence. But if they differ, the runs are known to agree
 * only if every write was seen. */
static SbAgreement describe_agreement(const Writer *writer, const Counts *counts)
{
    bool whole = writer->logs[0]->whole && writer->logs[1]->whole,
         compared = counts->counts[SB_SIMILARITY_UNSEEN] < counts->total;
    bool other_bytes = whole && !writer->diff->pairing.ignores && sb_downloads_differ(writer->logs);
    bool doubted = other_bytes && (!counts->everything || counts->counts[SB_SIMILARITY_SAME] < counts->total);
    bool is_open = doubted || counts->excused > 0 || writer->diff->extras != SB_EXTRAS_HARMLESS;
    const char *headline = counts->excused ? "No launch is known to differ by itself"
                           : is_open       ? "No launch is known to differ"
                           : whole         ? "The runs agree"
                                           : "The runs agree as far as they go";
    if (compared)
        g_string_append_printf(writer->text, "%s: %" PRIu64 " launch%s compared.\n", headline, counts->total,
                               counts->total == 1 ? "" : "es");
    else
        g_string_append(writer->text, "The records have no launch in common whose writes were digested.\n");
    for (int side = 0; side < 2; side++)
        if (!writer->logs[side]->whole)
            g_string_append_printf(writer->text, "  %s is cut short, so the rest was not compared.\n",
                                   writer->logs[side]->path);
    if (other_bytes)
        g_string_append_printf(writer->text, "  But the bytes copied to the host differ, in what no kernel wrote%s.\n",
                               doubted ? " or in what was not checked" : "");
    if (counts->excused > 0)
        g_string_append_printf(writer->text,
                               "  But what --ignore leaves out does matter: it may have reached %" PRIu64
                               " launch%s whose outputs differ.\n",
                               counts->excused, counts->excused == 1 ? "" : "es");
    if (writer->diff->extras != SB_EXTRAS_HARMLESS)
        g_string_append(writer->text, "  But the copies to the host do not show that the launches below left the "
                                      "results alone.\n");
    return whole && compared && !is_open ? SB_RECORDS_AGREE : SB_RECORDS_INCOMPLETE;
}

SbAgreement sb_process_diff_describe(SbPool *pool, GString *text, const SbProcessDiff *diff)
{
    Writer writer = {pool, text, diff, diff->pairing.logs};
    const char *process = sb_process_text(pool, writer.logs[0]);
    if (*process)
        g_string_append_printf(text, "%s%s:\n", text->len ? "\n" : "", process);
    Counts before = count_values(diff, 0, sb_divergence_event(diff));
    SbAgreement agreement = SB_RECORDS_DIVERGE;
    if (diff->difference != SB_NO_EVENT)
        describe_difference(&writer);
    else if (sb_diverges(diff))
        describe_unmatched(&writer);
    else
        agreement = describe_agreement(&writer, &before);
    if (diff->unmatched[0] == SB_NO_EVENT && diff->unmatched[1] == SB_NO_EVENT)
        describe_extras(&writer);
    describe_caveats(&writer, &before);
    sb_culprits_describe(pool, text, &diff->pairing, diff->blames, diff->difference);
    return agreement;
}
