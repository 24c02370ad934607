#include "run/drafting/search.h"

#include "model/axis.h"
#include "run/drafting/alternatives.h"

/* Some lines exclude each other, so a guess that runs is not worth the whole budget. */
enum { MOST_TRIES_TO_COVER = 48 };

typedef struct {
    SbPool *pool;
    const SbTrialBudget *budget;
    SbSearch result;
} Searcher;

static bool is_sign_of_wrong_shape(const SbFinding *finding)
{
    if (finding->cause != SB_CAUSE_DATA_RACE)
        return finding->cause == SB_CAUSE_UNINITIALIZED_READ;
    for (size_t i = 0; i < finding->site_count; i++)
        if (!finding->sites[i].role || !g_str_has_prefix(finding->sites[i].role, "write"))
            return false;
    return true;
}

static bool must_be_kept(const SbAttempt *attempt)
{
    for (size_t i = 0; attempt->end == SB_ATTEMPT_ENDED && i < attempt->defects.count; i++)
        if (!is_sign_of_wrong_shape(&attempt->defects.items[i]))
            return true;
    return false;
}

static bool has_wrong_shape(const SbAttempt *attempt)
{
    for (size_t i = 0; i < attempt->defects.count; i++)
        if (is_sign_of_wrong_shape(&attempt->defects.items[i]))
            return true;
    return false;
}

/* Whether `next` still has every defect of `best` that must be kept. */
static bool keeps_defects(const SbAttempt *best, const SbAttempt *next)
{
    g_autoptr(SbPool) scratch = sb_pool_new();
    SbFindings both = {0};
    for (size_t i = 0; i < next->defects.count; i++)
        sb_findings_add(scratch, &both, &next->defects.items[i]);
    size_t count = both.count;
    for (size_t i = 0; i < best->defects.count; i++)
        if (!is_sign_of_wrong_shape(&best->defects.items[i]))
            sb_findings_add(scratch, &both, &best->defects.items[i]);
    return both.count == count;
}

static bool is_clean(const SbAttempt *attempt)
{
    return attempt->end == SB_ATTEMPT_ENDED && attempt->defects.count == 0;
}

static bool lacks_blocks(const SbAttempt *attempt)
{
    return attempt->blocks < 2 && attempt->guess->sketch->block_axes > 0;
}

/* What a run left unexercised: lines, its outputs, and the ordering between blocks. */
static size_t gaps(const SbAttempt *attempt)
{
    return attempt->missed_lines + !attempt->coverage.wrote_output + lacks_blocks(attempt);
}

static bool is_at_missed_line(const SbAttempt *attempt, const SbFinding *finding)
{
    for (size_t i = 0; i < attempt->coverage.line_count; i++) {
        const SbLineCoverage *line = &attempt->coverage.lines[i];
        for (size_t k = 0; !line->ran && k < finding->site_count; k++)
            if (line->line == finding->sites[k].line && strcmp(line->file, finding->sites[k].file) == 0)
                return true;
    }
    return false;
}

/* A change can only have removed a sign of a wrong shape, so that is the defect to name. */
static const SbFinding *telling_defect(const SbAttempt *attempt)
{
    for (size_t i = 0; i < attempt->defects.count; i++)
        if (is_sign_of_wrong_shape(&attempt->defects.items[i]))
            return &attempt->defects.items[i];
    return attempt->defects.items;
}

/* Of the changes that were not made, one is enough. */
static void remember(Searcher *searcher, const SbAttempt *attempt, const char *change, bool before_change)
{
    SbPool *pool = searcher->pool;
    SbSearch *result = &searcher->result;
    for (size_t i = 0; !before_change && i < result->avoided_count; i++)
        if (!result->avoided[i].before_change)
            return;
    bool is_defect = attempt->end == SB_ATTEMPT_ENDED;
    const char *finding =
        is_defect ? sb_attempt_finding_text(pool, telling_defect(attempt)) : sb_pool_strdup(pool, attempt->problem);
    *SB_APPEND(pool, result->avoided, result->avoided_count) = (SbAvoided){finding, change, before_change, is_defect};
}

/* A defect on lines that ran cleanly before is likelier the change's fault than one on the lines that it reached. */
static bool covers_more(Searcher *searcher, const SbAttempt *next, const char *change)
{
    const SbAttempt *best = searcher->result.best;
    if (gaps(next) >= gaps(best))
        return false;
    for (size_t i = 0; !lacks_blocks(best) && i < next->defects.count; i++)
        if (is_at_missed_line(best, &next->defects.items[i]))
            return true;
    if (is_clean(next) || lacks_blocks(best))
        return true;
    remember(searcher, next, change, false);
    return false;
}

static bool is_better(Searcher *searcher, const SbAttempt *next, const char *change, SbAim aim)
{
    const SbAttempt *best = searcher->result.best;
    if (next->end != SB_ATTEMPT_ENDED || aim == SB_AIM_RUN)
        return next->end > best->end;
    if (aim == SB_AIM_COVER)
        return covers_more(searcher, next, change);
    if (gaps(next) > gaps(best) || lacks_blocks(next) > lacks_blocks(best))
        return false;
    if (aim == SB_AIM_NUMBERS)
        return is_clean(next) && !next->has_nan;
    return !has_wrong_shape(next) && keeps_defects(best, next);
}

static void adopt(Searcher *searcher, SbAttempt *next, const char *change)
{
    const SbAttempt *best = searcher->result.best;
    if (best->end != SB_ATTEMPT_REFUSED && !is_clean(best))
        remember(searcher, best, change, true);
    searcher->result.best = sb_pool_own(searcher->pool, next, (GDestroyNotify)sb_attempt_free);
}

static bool has_time(Searcher *searcher)
{
    searcher->result.ran_out_of_time |= sb_trial_is_over(searcher->budget);
    return !searcher->result.ran_out_of_time;
}

/* Takes the first alternative that is better, and returns whether there was one. */
static bool improve(Searcher *searcher, SbAim aim)
{
    SbAlternatives list = sb_alternatives(searcher->pool, searcher->result.best->guess, aim);
    size_t count = aim == SB_AIM_COVER ? MIN(list.count, MOST_TRIES_TO_COVER) : list.count;
    for (size_t i = 0; i < count && has_time(searcher); i++) {
        g_autoptr(SbAttempt) next = sb_attempt(searcher->budget, list.items[i].guess, true);
        if (is_better(searcher, next, list.items[i].change, aim)) {
            adopt(searcher, g_steal_pointer(&next), list.items[i].change);
            return true;
        }
    }
    return false;
}

static bool take_step(Searcher *searcher)
{
    const SbAttempt *best = searcher->result.best;
    if (best->end == SB_ATTEMPT_IMPOSSIBLE)
        return false;
    if (best->end != SB_ATTEMPT_ENDED)
        return improve(searcher, SB_AIM_RUN);
    if (!is_clean(best))
        return has_wrong_shape(best) && improve(searcher, SB_AIM_SEPARATE);
    return (best->has_nan && improve(searcher, SB_AIM_NUMBERS)) || (gaps(best) > 0 && improve(searcher, SB_AIM_COVER));
}

/* Changes nothing, but tells the user whether the defect depends on a guess. */
static void seek_second_opinions(Searcher *searcher)
{
    SbSearch *result = &searcher->result;
    SbAlternatives list = sb_alternatives(searcher->pool, result->best->guess, SB_AIM_COVER);
    for (size_t i = 0;
         i < MIN(list.count, MOST_TRIES_TO_COVER) && !result->clean_change && !sb_trial_is_over(searcher->budget);
         i++) {
        g_autoptr(SbAttempt) other = sb_attempt(searcher->budget, list.items[i].guess, true);
        if (other->end != SB_ATTEMPT_ENDED || gaps(other) > gaps(result->best))
            continue;
        result->others_tried++;
        result->clean_change = is_clean(other) ? list.items[i].change : NULL;
    }
}

/* Why the block does not belong in the draft; NULL if it does. A race counts against the kernel, and the block stays,
 * unless the source says which block the kernel is for. */
static const char *objection(SbPool *pool, const SbAttempt *best, const SbAttempt *other)
{
    if (other->end != SB_ATTEMPT_ENDED)
        return sb_pool_strdup(pool, other->problem);
    if (must_be_kept(other) && !best->guess->block_is_stated)
        return NULL;
    if (!is_clean(other))
        return sb_attempt_finding_text(pool, other->defects.items);
    return sb_attempts_agree(best, other) ? NULL : "the outputs differ";
}

/* Up to the details in brackets. */
static int brief_length(const char *text)
{
    const char *details = strstr(text, " (");
    return (int)(details ? (size_t)(details - text) : strlen(text));
}

/* Beside a defect or a fault only the likeliest block stays, so that no untried one can mask it. */
static void choose_blocks(Searcher *searcher)
{
    SbPool *pool = searcher->pool;
    SbSearch *result = &searcher->result;
    const SbGuess *guess = result->best->guess;
    SbGuess *kept = sb_guess_copy(pool, guess), *single = sb_guess_copy(pool, guess);
    kept->block_count = 0;
    kept->other_blocks_work = true;
    bool is_sound = is_clean(result->best);
    single->block_count = 1;
    for (size_t i = 0; i + 1 < guess->block_count && is_sound && has_time(searcher); i++) {
        single->blocks[0] = guess->blocks[i];
        g_autoptr(SbAttempt) other = sb_attempt(searcher->budget, single, false);
        const char *reason = objection(pool, result->best, other);
        if (reason) {
            *SB_APPEND(pool, result->dropped_blocks, result->dropped_count) =
                sb_pool_printf(pool, "%s (%.*s)", sb_block_text(pool, guess->blocks[i]), brief_length(reason), reason);
            continue;
        }
        kept->blocks[kept->block_count++] = guess->blocks[i];
        if (!is_clean(other)) {
            is_sound = false;
            result->others_tried = 1;
            result->clean_change = sb_pool_printf(pool, "block %s", sb_block_text(pool, sb_guess_block(guess)));
            result->best = sb_pool_own(pool, g_steal_pointer(&other), (GDestroyNotify)sb_attempt_free);
        }
    }
    kept->blocks[kept->block_count++] = sb_guess_block(guess);
    result->best->guess = kept;
}

SbSearch sb_search(SbPool *pool, const SbTrialBudget *budget, const SbGuess *first)
{
    Searcher searcher = {.pool = pool, .budget = budget};
    SbSearch *result = &searcher.result;
    result->best = sb_pool_own(pool, sb_attempt(budget, first, true), (GDestroyNotify)sb_attempt_free);
    while (take_step(&searcher))
        continue;
    if (result->best->end == SB_ATTEMPT_ENDED && !is_clean(result->best))
        seek_second_opinions(&searcher);
    if (result->best->end != SB_ATTEMPT_IMPOSSIBLE)
        choose_blocks(&searcher);
    return searcher.result;
}
