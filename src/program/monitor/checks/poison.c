#include "program/monitor/checks/poison.h"

#include <stdlib.h>

#include "program/injected/program/allocations.h"
#include "program/injected/replay/outputs.h"
#include "program/monitor/calls/memory.h"
#include "program/monitor/checks/run.h"
#include "program/monitor/checks/undefined.h"
#include "program/monitor/code/descriptors.h"

enum {
    POISON = 0xff, /* NaN in every type of float, and -1 */
    MOST_POISONED_INTERVALS = 4096,
    MOST_COMPARED_SPANS = 4096,
    MOST_RETRIES = 4,
    LONGEST_BRIDGE = 256, /* of equal bytes within one tainted interval */
};

static struct {
    const SbCheckedLaunch *checked;
    SbIntervals poisoned;
    uint8_t poison;
    uint64_t *planted_hashes; /* by span */
    SbRunOutcome outcome;
} current;

static void add_block(uint64_t address, void *blocks)
{
    *SB_PUSH((SbIntervals *)blocks) = sb_block_around(address);
}

/* The caller clears them. */
static SbIntervals pointed_blocks(const SbCheckedLaunch *checked)
{
    SbIntervals blocks = {0};
    SB_EACH (pointer, &checked->arguments->pointers)
        add_block(pointer->address, &blocks);
    if (checked->kernel->instructions.traits & SB_IS_TEXTURE_READ)
        sb_each_texture_address(add_block, &blocks);
    sb_intervals_sort(&blocks);
    return blocks;
}

bool sb_poison_wants_snapshot(const SbCheckedLaunch *checked)
{
    SbIntervals blocks = sb_tainted()->count > 0 ? pointed_blocks(checked) : (SbIntervals){0};
    bool is_wanted = checked->is_new || checked->kernel->spent.wants_snapshot;
    SB_EACH (block, &blocks)
        is_wanted |= sb_intervals_find(sb_tainted(), block->start, block->end) != NULL;
    sb_intervals_clear(&blocks);
    return is_wanted;
}

static bool has_unseen(const SbCheckedLaunch *checked, uint32_t traits)
{
    return checked->kernel->instructions.traits & (traits | (sb_patches_see_bulk_copies() ? 0 : SB_IS_BULK_COPY));
}

/* Another process, or a device that is not followed, may have written memory that has been shared since. */
static void drop_shared(SbIntervals *bytes)
{
    size_t kept = 0;
    SB_EACH (interval, bytes) {
        const SbRange *range = sb_ranges_find(sb_allocations(), interval->start);
        if (range && range->kind == SB_RANGE_OWN && !range->unreadable)
            bytes->items[kept++] = *interval;
    }
    bytes->count = kept;
}

SbPoisonPlan sb_poison_plan(const SbCheckedLaunch *checked)
{
    if (!checked->launch->kernel->wanted)
        return (SbPoisonPlan){0};
    bool reads_unseen = has_unseen(checked, SB_IS_TENSOR_READ | SB_IS_TEXTURE_READ) || checked->footprint.is_partial;
    SbIntervals read = reads_unseen && !checked->no_replay ? pointed_blocks(checked) : (SbIntervals){0};
    sb_intervals_add(&read, &checked->footprint.read);
    SbPoisonPlan plan = {sb_intervals_common(sb_unwritten(), &read), sb_intervals_common(sb_tainted(), &read)};
    drop_shared(&plan.unwritten);
    sb_intervals_clear(&read);
    return plan;
}

bool sb_poison_is_needed(const SbPoisonPlan *plan)
{
    return plan->unwritten.count + plan->tainted.count > 0;
}

/* What of `bytes` the snapshot can put back. The caller clears it. */
static SbIntervals restorable(const SbRuns *runs, const SbIntervals *bytes)
{
    SbIntervals kept = {0};
    for (size_t i = 0; i < runs->map.own_count; i++) {
        SbDeviceSpan span = runs->map.spans[i];
        if (runs->before[i].copy != SB_NOT_KEPT && sb_intervals_find(bytes, span.address, span.address + span.size))
            *SB_PUSH(&kept) = (SbInterval){span.address, .end = span.address + span.size};
    }
    sb_intervals_sort(&kept);
    SbIntervals common = sb_intervals_common(bytes, &kept);
    sb_intervals_clear(&kept);
    return common;
}

static bool plant(SbRuns *runs)
{
    const SbContext *context = runs->map.context;
    SbIntervals tainted = restorable(runs, sb_tainted());
    bool is_planted = true;
    SB_EACH (bytes, &current.poisoned)
        is_planted = is_planted && sb_fill(context, bytes->start, current.poison, bytes->end - bytes->start);
    SB_EACH (bytes, &tainted) {
        void *values = sb_zeroed(bytes->end - bytes->start, 1);
        sb_taint_load(bytes->start, values, bytes->end - bytes->start);
        is_planted = is_planted && sb_upload(context, bytes->start, values, bytes->end - bytes->start);
        free(values);
    }
    sb_intervals_clear(&tainted);
    is_planted = is_planted && sb_memory_map_hash(&runs->map, 0, runs->map.own_count);
    current.planted_hashes = sb_duplicate(runs->map.hashes, runs->map.own_count * sizeof(uint64_t));
    return is_planted;
}

static CUresult run_poisoned(const SbTracedLaunch *launch)
{
    (void)launch;
    SbCheckedLaunch *checked = (SbCheckedLaunch *)current.checked;
    SbRunControl control = checked->footprint.table;
    control.tasks = checked->footprint.is_partial ? 0 : SB_TASK_CONFINE;
    return plant(&checked->runs) ? sb_run_replay(checked, control, &current.outcome) : CUDA_ERROR_UNKNOWN;
}

static bool varies_by_itself(const SbCheckedLaunch *checked)
{
    return sb_runs_varied(&checked->runs) || checked->kernel->instructions.traits & (SB_IS_POLL | SB_IS_ORDERED_UPDATE);
}

/* The NaN that arithmetic gives, in f32 or twice in a 16-bit type. */
static bool is_computed_nan(uint32_t word)
{
    return word == 0x7fffffff || word == 0x7fff7fff;
}

static bool differs_in_nan(const uint8_t *real, const uint8_t *other, uint64_t at, uint64_t size)
{
    uint32_t words[2] = {0};
    if (at / 4 * 4 + 4 <= size) {
        memcpy(&words[0], real + at / 4 * 4, 4);
        memcpy(&words[1], other + at / 4 * 4, 4);
    }
    return is_computed_nan(words[0]) != is_computed_nan(words[1]);
}

typedef struct {
    SbIntervals caused;  /* differences that this launch made */
    bool is_strict;      /* the launch may have made others by itself */
    SbIntervals lasting; /* tainted bytes that it left alone */
} Differences;

static bool has_byte(const SbIntervals *set, uint64_t address)
{
    return sb_intervals_find(set, address, address + 1);
}

static void add_byte(SbIntervals *set, uint64_t address, bool may_bridge)
{
    SbInterval *last = set->count ? &set->items[set->count - 1] : NULL;
    if (last && (last->end == address || (may_bridge && address - last->end < LONGEST_BRIDGE)))
        last->end = address + 1;
    else
        *SB_PUSH(set) = (SbInterval){address, .end = address + 1};
}

/* A launch that varies by itself differs anyway. Then only a NaN counts, or an atomic update of undefined bytes. */
static void compare_span(const SbCheckedLaunch *checked, SbDeviceSpan span, const uint8_t *real, const uint8_t *other,
                         Differences *found)
{
    static uint8_t planted[SB_CHUNK_SIZE];
    bool may_bridge = false, has_caused = false;
    if (sb_intervals_find(sb_tainted(), span.address, span.address + span.size))
        sb_taint_load(span.address, planted, span.size);
    for (uint64_t at = 0, address = span.address; at < span.size; at++, address++) {
        if (real[at] == other[at])
            continue;
        bool was_poisoned = has_byte(&current.poisoned, address), was_tainted = has_byte(sb_tainted(), address);
        bool is_untouched = (was_poisoned || was_tainted) &&
                            other[at] == (was_poisoned ? current.poison : planted[at]) &&
                            !has_byte(&checked->footprint.written, address);
        bool is_caused =
            !is_untouched && (!found->is_strict || differs_in_nan(real, other, at, span.size) ||
                              ((was_poisoned || was_tainted) && has_byte(&checked->footprint.updated, address)));
        if (is_caused)
            add_byte(&found->caused, address, may_bridge);
        else if (is_untouched && was_tainted)
            add_byte(&found->lasting, address, true);
        may_bridge = is_caused;
        has_caused |= is_caused;
    }
    if (has_caused)
        sb_taint_store(span.address, other, span.size);
}

static bool fetch(const SbContext *context, const SbKeptSpan *kept, uint64_t size, uint8_t *bytes)
{
    return kept->copy ? sb_download(context, bytes, kept->copy, size) : memset(bytes, 0, size) != NULL;
}

/* Where the leftovers held a NaN already, another changes nothing, but zeros do. */
static uint8_t choose_poison(const SbRuns *runs)
{
    enum { MOST_SAMPLED_SPANS = 16, WORDS = SB_CHUNK_SIZE / sizeof(uint32_t) };
    static uint32_t before[WORDS], after[WORDS];
    for (size_t i = 0, sampled = 0; i < runs->map.own_count && sampled < MOST_SAMPLED_SPANS; i++) {
        uint64_t size = runs->map.spans[i].size;
        if (runs->after[i].hash == runs->before[i].hash ||
            !fetch(runs->map.context, &runs->before[i], size, (uint8_t *)before) ||
            !fetch(runs->map.context, &runs->after[i], size, (uint8_t *)after))
            continue;
        sampled++;
        for (size_t at = 0; at < size / sizeof *after; at++)
            if (after[at] != before[at] && is_computed_nan(after[at]))
                return 0;
    }
    return POISON;
}

static int by_address(const void *left, const void *right, void *map)
{
    const SbDeviceSpan *spans = ((const SbMemoryMap *)map)->spans;
    uint64_t a = spans[((const SbKeptSpan *)left)->span].address, b = spans[((const SbKeptSpan *)right)->span].address;
    return (a > b) - (a < b);
}

/* False if there are too many. */
static bool compare_run(SbCheckedLaunch *checked, SbRun *run, Differences *found)
{
    static uint8_t real[SB_CHUNK_SIZE], other[SB_CHUNK_SIZE];
    SbRuns *runs = &checked->runs;
    size_t compared = 0;
    if (run->count > 0)
        qsort_r(run->items, run->count, sizeof *run->items, by_address, &runs->map);
    SB_EACH (kept, run) {
        SbDeviceSpan span = runs->map.spans[kept->span];
        uint64_t end = span.address + span.size;
        if (kept->hash == current.planted_hashes[kept->span] &&
            !sb_intervals_find(&checked->footprint.written, span.address, end)) {
            sb_intervals_append(&found->lasting, (SbInterval){span.address, .end = end});
            continue;
        }
        if (compared++ == MOST_COMPARED_SPANS || !fetch(runs->map.context, &runs->after[kept->span], span.size, real) ||
            !fetch(runs->map.context, kept, span.size, other))
            return false;
        compare_span(checked, span, real, other, found);
    }
    return true;
}

/* Where zeros have removed a NaN, the other leftovers may still make one later, as two infinities do in a sum. So every
 * difference is then followed, unless the launch was seen to vary. */
static bool find_differences(SbCheckedLaunch *checked, SbRun *run, Differences *found)
{
    found->is_strict = varies_by_itself(checked);
    if (!compare_run(checked, run, found))
        return false;
    if (!found->is_strict || found->caused.count == 0 || current.poison == POISON || sb_runs_varied(&checked->runs))
        return true;
    found->is_strict = false;
    found->caused.count = found->lasting.count = 0;
    return compare_run(checked, run, found);
}

/* Bytes that the launch also writes are most likely its workspace, so others are blamed first. */
static SbUndefinedRead *blame(const SbCheckedLaunch *checked, const SbPoisonPlan *plan)
{
    if (plan->tainted.count > 0)
        return sb_origin_of(plan->tainted.items);
    const SbInterval *blamed = plan->unwritten.items;
    for (const SbInterval *bytes = blamed + plan->unwritten.count; bytes-- > plan->unwritten.items;)
        if (!has_byte(&checked->footprint.written, bytes->start) || has_byte(&checked->footprint.updated, bytes->start))
            blamed = bytes;
    SbInstructionSpan readers = sb_footprint_instructions(&checked->footprint, blamed->start, false,
                                                          checked->kernel->instructions.texture_reads);
    SbUndefinedRead origin = {checked->kernel->id, sb_request_stack(&checked->request),
                              .read = {SB_SEEN_UNDEFINED_READ, .address = blamed->start,
                                       .undefined = {.instructions = readers, .allocation_stack = blamed->tag}}};
    return sb_duplicate(&origin, sizeof origin);
}

static void update_taint(SbCheckedLaunch *checked, const SbPoisonPlan *plan, Differences *found)
{
    SbIntervals tainted = sb_intervals_common(sb_tainted(), &found->lasting);
    sb_intervals_remove(&tainted, &checked->footprint.written);
    SbUndefinedRead *origin = found->caused.count > 0 ? blame(checked, plan) : NULL;
    SB_EACH (bytes, &found->caused)
        bytes->tag = (uintptr_t)origin;
    if (origin)
        origin->has_spread |= plan->tainted.count > 0;
    sb_intervals_add(&tainted, &found->caused);
    sb_unwritten_remove(&found->caused);
    sb_taint_replace(tainted);
}

/* Returns whether the taint is then up to date. */
static bool replay(SbCheckedLaunch *checked, const SbPoisonPlan *plan)
{
    SbTracedLaunch poisoned = *checked->launch;
    poisoned.repeat = run_poisoned;
    current.checked = checked;
    current.poisoned = restorable(&checked->runs, &plan->unwritten);
    current.poisoned.count = SB_MIN(current.poisoned.count, MOST_POISONED_INTERVALS);
    current.poison = current.poisoned.count > 0 ? choose_poison(&checked->runs) : POISON;
    SbRun run;
    SbRunsOutcome outcome = sb_runs_once_more(&checked->runs, &poisoned, &run);
    Differences found = {0};
    bool has_strayed = current.outcome.stray_instruction, is_known = false;
    if (outcome == SB_RUNS_FAULTED || outcome == SB_RUNS_OVERDUE || current.outcome.is_overdue)
        sb_taint_tell(blame(checked, plan), SB_UNDEFINED_STOPS_KERNEL, 0);
    else if (has_strayed)
        sb_taint_tell(blame(checked, plan),
                      varies_by_itself(checked) ? SB_UNDEFINED_IS_LOST : SB_UNDEFINED_DECIDES_ADDRESS, 0);
    else if (outcome == SB_RUNS_DONE && (is_known = find_differences(checked, &run, &found)))
        update_taint(checked, plan, &found);
    else
        sb_taint_tell(blame(checked, plan), outcome == SB_RUNS_DONE ? SB_UNDEFINED_IS_LOST : SB_UNDEFINED_IS_UNTESTED,
                      0);
    if (outcome == SB_RUNS_UNRESTORABLE || outcome == SB_RUNS_FOREIGN)
        sb_log_problem("a replay with poison changed memory that could not be put back, so the program's results "
                       "cannot be trusted");
    sb_intervals_clear(&found.caused);
    sb_intervals_clear(&found.lasting);
    sb_intervals_clear(&current.poisoned);
    free(current.planted_hashes);
    free(run.items);
    memset(&current, 0, sizeof current);
    return is_known;
}

/* A later launch gets a snapshot in this one's place. */
static void note_untested(SbCheckedLaunch *checked, SbPoisonPlan *plan)
{
    SbIntervals overwritten = {0};
    sb_intervals_add(&overwritten, &checked->footprint.written);
    sb_intervals_remove(&overwritten, &checked->footprint.updated);
    sb_intervals_remove(&plan->unwritten, &overwritten);
    sb_intervals_clear(&overwritten);
    if (!sb_poison_is_needed(plan))
        return;
    if (checked->wants_snapshot || plan->tainted.count > 0)
        sb_taint_tell(blame(checked, plan), plan->tainted.count > 0 ? SB_UNDEFINED_IS_LOST : SB_UNDEFINED_IS_UNTESTED,
                      0);
    else if (checked->kernel->spent.poison_retries++ < MOST_RETRIES)
        checked->kernel->spent.wants_snapshot = true;
    else
        sb_monitored_skip(checked->kernel,
                          "it reads unwritten memory, and only its first such launches were replayed with poison");
}

void sb_poison_carry_out(SbCheckedLaunch *checked, SbPoisonPlan *plan)
{
    bool is_followed = false;
    checked->kernel->spent.wants_snapshot = false;
    if (sb_poison_is_needed(plan) && checked->no_replay)
        note_untested(checked, plan);
    else if (sb_poison_is_needed(plan))
        is_followed = replay(checked, plan);

    if (is_followed)
        sb_unwritten_remove(&checked->footprint.written);
    else
        sb_undefined_overwrite(&checked->footprint.written);
    if (has_unseen(checked, SB_IS_TENSOR_WRITE) || checked->footprint.is_partial) {
        SbIntervals blocks = is_followed ? (SbIntervals){0} : pointed_blocks(checked);
        sb_undefined_overwrite(&blocks);
        sb_intervals_clear(&blocks);
        sb_undefined_forget_unwritten();
    }
    sb_intervals_clear(&plan->unwritten);
    sb_intervals_clear(&plan->tainted);
}
