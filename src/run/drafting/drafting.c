#include "run/drafting/drafting.h"

#include "experiment/draft/text.h"
#include "run/drafting/search.h"
#include "sim/device/policy.h"

/* From SLOW_STEPS on, the usual hundred runs of each block would take the simulator more than a few seconds. */
enum { SLOW_STEPS = 100000, MOST_LINES_NAMED = 8 };

static void append_coverage(SbPool *pool, const SbAttempt *best, GString *text)
{
    size_t lines = best->coverage.line_count;
    g_string_append(text, " On the simulator it stayed in bounds");
    if (lines > 0)
        g_string_append_printf(text, ", and ran %zu of %zu lines", lines - best->missed_lines, lines);
    const char *file = "";
    size_t named = 0;
    for (size_t i = 0; i < best->coverage.line_count && named < MOST_LINES_NAMED; i++) {
        const SbLineCoverage *line = &best->coverage.lines[i];
        if (line->ran)
            continue;
        g_string_append(text, named++ ? ", " : "; not ");
        if (strcmp(file, line->file) != 0)
            g_string_append_printf(text, "%s:", sb_file_name(pool, line->file));
        g_string_append_printf(text, "%d", line->line);
        file = line->file;
    }
    g_string_append(text, named < best->missed_lines ? " and others." : ".");
}

static void append_defect(SbPool *pool, const SbSearch *search, GString *text)
{
    g_string_append_printf(text, "The trial found %s, and left it in the draft.",
                           sb_attempt_finding_text(pool, search->best->defects.items));
    if (search->clean_change)
        g_string_append_printf(text, " It depends on a guess: with %s there was no defect.", search->clean_change);
    else if (search->others_tried)
        g_string_append_printf(text, " Each of %zu other guesses had a defect too.", search->others_tried);
    g_string_append(text, " It is a bug if your program launches the kernel like this, on such inputs.");
}

/* The sentences that the user must not miss; NULL if the trial succeeded. */
static const char *warning_text(SbPool *pool, const SbSearch *search)
{
    const SbAttempt *best = search->best;
    g_autoptr(GString) text = g_string_new(NULL);
    if (best->end == SB_ATTEMPT_IMPOSSIBLE)
        g_string_printf(text, "The trial did not succeed: %s. The guesses are untested.", best->problem);
    else if (best->end != SB_ATTEMPT_ENDED)
        g_string_printf(text,
                        "The trial did not succeed: %s. No other guess that it tried ran to the end. Check the guesses "
                        "before you suspect the kernel.",
                        best->problem);
    else if (best->defects.count > 0)
        append_defect(pool, search, text);
    else if (!best->coverage.wrote_output)
        g_string_assign(text, "The trial did not succeed: the kernel wrote no output, so a run would check nothing.");
    else if (2 * best->missed_lines > best->coverage.line_count)
        g_string_assign(text, "The trial did not succeed: most of the kernel's lines did not run.");
    if (text->len && search->ran_out_of_time)
        g_string_append(text, " Its time ran out; --trial-budget gives it more.");
    return text->len ? sb_pool_strdup(pool, text->str) : NULL;
}

static const char *avoided_text(SbPool *pool, const SbAvoided *avoided)
{
    if (!avoided->before_change)
        return sb_pool_printf(pool, "With %s more lines ran, but that gave %s, so the trial did not take it.",
                              avoided->change, avoided->finding);
    return sb_pool_printf(pool, "The trial took %s, because its earlier guess gave %s.%s", avoided->change,
                          avoided->finding,
                          avoided->is_defect ? " That is a bug only if the earlier guess was right." : "");
}

static const char *outcome_text(SbPool *pool, const SbSearch *search, const char *warning)
{
    const SbAttempt *best = search->best;
    g_autoptr(GString) text = g_string_new(warning);
    if (best->end == SB_ATTEMPT_ENDED)
        append_coverage(pool, best, text);
    if (best->has_nan)
        g_string_append(text, " Its outputs held NaN.");
    for (size_t i = 0; i < search->avoided_count; i++)
        g_string_append_printf(text, " %s", avoided_text(pool, &search->avoided[i]));
    for (size_t i = 0; i < search->dropped_count; i++)
        g_string_append_printf(text, "%s%s%s", i ? ", " : " Blocks left out: ", search->dropped_blocks[i],
                               i + 1 == search->dropped_count ? "." : "");
    return sb_pool_strdup(pool, text->str);
}

/* Once every line has run, what was not written is no output. */
static void settle_outputs(const SbAttempt *best, SbGuess *guess)
{
    for (size_t i = 0; best->missed_lines == 0 && best->coverage.wrote_output && i < best->output_count; i++)
        for (SbBufferGuess *buffer = guess->buffers; buffer < guess->buffers + guess->buffer_count; buffer++)
            if (buffer->use_is_unknown && strcmp(buffer->name, best->outputs[i].name) == 0)
                buffer->is_output &= best->outputs[i].was_written;
}

static const SbGuess *try_guess(SbPool *pool, const SbTrialRequest *request, const SbTrialBudget *budget,
                                const SbGuess *first)
{
    const char *name = first->sketch->short_name;
    request->progress("trying %s on the simulator", name);
    SbSearch search = sb_search(pool, budget, first);
    const char *warning = warning_text(pool, &search);
    if (warning)
        request->message("%s: %s", name, warning);
    for (size_t i = 0; i < search.avoided_count; i++)
        if (search.avoided[i].is_defect)
            request->message("%s: %s", name, avoided_text(pool, &search.avoided[i]));
    SbGuess *guess = sb_guess_copy(pool, search.best->guess);
    if (guess->shared_is_stated && guess->shared_factor > 1)
        request->message("%s: It went past the shared memory that its launch at %s:%d gives it, so the draft has more.",
                         name, sb_file_name(pool, guess->host->at.file), guess->host->at.line);
    settle_outputs(search.best, guess);
    guess->outcome = outcome_text(pool, &search, warning);
    guess->is_slow = search.best->steps >= SLOW_STEPS;
    return guess;
}

void sb_draft_try(SbPool *pool, const SbTrialRequest *request, SbDraftExperiment *draft)
{
    const SbUnit *unit = draft->unit;
    if (!unit->images.count || !unit->images.items[unit->images.count - 1].is_ptx) {
        request->message("the draft was not tried, because %s",
                         unit->images.count ? "the simulator needs PTX" : "the source does not compile by itself");
        return;
    }
    request->progress("compiling");
    sb_attempt_prepare(draft);
    double end = sb_clock_seconds(SB_TRIAL_CLOCK) + request->seconds;
    for (size_t i = 0; i < draft->guess_count; i++) {
        /* Most kernels need little, so one may take twice its share, but half of what is left at most. */
        double now = sb_clock_seconds(SB_TRIAL_CLOCK), left = (double)(draft->guess_count - i);
        SbTrialBudget budget = {draft, now + (end - now) * (left == 1 ? 1 : MIN(0.5, 2 / left))};
        draft->guesses[i] = try_guess(pool, request, &budget, draft->guesses[i]);
    }
}
