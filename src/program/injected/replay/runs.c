#include "program/injected/replay/runs.h"

#include <stdlib.h>

#include "program/injected/scratch.h"

/* If the arguments lead to all but this many spans, every run looks at everything. */
enum { FEW_SPANS = 16384 };
/* Host memory is slow to hash, so more than this is looked at only after the first run and the last. */
enum { FEW_WATCHED_SPANS = 256 };

/* Queues a copy of the span as it is now. */
static bool keep(SbSurvey *survey, size_t span, SbKeptSpan *kept)
{
    *kept = (SbKeptSpan){span, survey->hashes[span], 0};
    if (sb_survey_is_zeros(survey, span))
        return true;
    SbSpan place = survey->spans[span];
    kept->copy = sb_scratch_take(survey->context, place.size);
    if (kept->copy)
        *SB_PUSH(&survey->moves) = (SbSpan){kept->copy, place.address, place.size};
    return kept->copy;
}

static SbRunsOutcome finish_keeping(SbSurvey *survey, bool had_room)
{
    if (!had_room)
        survey->moves.count = 0;
    return !had_room ? SB_RUNS_NO_ROOM : sb_survey_move(survey, NULL) ? SB_RUNS_DONE : SB_RUNS_FAILED;
}

/* Of a portion's spans, the end of those that are kept, if each pointer gets `depth`. Variables are small. */
static size_t end_of_kept(const SbSurvey *survey, size_t portion, size_t depth)
{
    size_t first = survey->first_spans[portion], count = survey->first_spans[portion + 1] - first;
    bool wanted = depth == SIZE_MAX || first < survey->pointed_count || survey->portions.items[portion].variable;
    return first + (wanted ? SB_MIN(count, depth) : 0);
}

static uint64_t snapshot_size(const SbSurvey *survey, size_t depth)
{
    uint64_t size = 0;
    for (size_t portion = 0; portion < survey->portions.count; portion++)
        for (size_t i = survey->first_spans[portion], end = end_of_kept(survey, portion, depth); i < end; i++)
            size += sb_survey_is_zeros(survey, i) ? 0 : survey->spans[i].size;
    return size;
}

/* It leaves as much room again for the runs' results. 0 if nothing fits. */
static size_t choose_depth(const SbSurvey *survey)
{
    uint64_t room = sb_scratch_room(survey->context) / 2;
    if (snapshot_size(survey, SIZE_MAX) <= room)
        return SIZE_MAX;
    size_t depth = survey->pointed_count;
    while (depth > 0 && snapshot_size(survey, depth) > room)
        depth /= 2;
    return depth;
}

SbRunsOutcome sb_runs_snapshot(SbRuns *runs)
{
    SbSurvey *survey = &runs->survey;
    /* First, since it waits for other contexts, which may be copying into this one. */
    if (!sb_survey_foreign_digest(survey, &runs->foreign))
        return SB_RUNS_FOREIGN;
    if (!sb_survey_hash(survey, 0, survey->own_count))
        return SB_RUNS_FAILED;
    size_t depth = choose_depth(survey);
    bool room = depth > 0;
    runs->partial = depth != SIZE_MAX;
    sb_scratch_reset(survey->context);
    runs->before = sb_zeroed(survey->own_count, sizeof *runs->before);
    for (size_t portion = 0; portion < survey->portions.count && room; portion++) {
        size_t end = end_of_kept(survey, portion, depth);
        for (size_t i = survey->first_spans[portion]; i < survey->first_spans[portion + 1] && room; i++)
            if (i < end || sb_survey_is_zeros(survey, i))
                room = keep(survey, i, &runs->before[i]);
            else
                runs->before[i] = (SbKeptSpan){i, survey->hashes[i], SB_NOT_KEPT};
    }
    return finish_keeping(survey, room);
}

static bool has_strayed(const SbRuns *runs)
{
    for (size_t i = 0; i < runs->survey.own_count && runs->partial; i++)
        if (runs->before[i].copy == SB_NOT_KEPT && runs->survey.hashes[i] != runs->before[i].hash)
            return true;
    return false;
}

static SbRunsOutcome keep_first_run(SbRuns *runs)
{
    SbSurvey *survey = &runs->survey;
    if (!sb_survey_hash(survey, 0, survey->own_count))
        return SB_RUNS_FAILED;
    runs->after = sb_duplicate(runs->before, survey->own_count * sizeof *runs->before);
    bool room = !has_strayed(runs);
    for (size_t i = 0; i < survey->own_count && room; i++)
        room = survey->hashes[i] == runs->before[i].hash || keep(survey, i, &runs->after[i]);
    return finish_keeping(survey, room);
}

static SbRunsOutcome keep_later_run(SbRuns *runs, size_t scope)
{
    SbSurvey *survey = &runs->survey;
    if (!sb_survey_hash(survey, 0, scope))
        return SB_RUNS_FAILED;
    SbRun run = {0};
    bool room = true, strayed = has_strayed(runs);
    for (size_t i = 0; i < scope && room; i++) {
        if (survey->hashes[i] == runs->after[i].hash)
            continue;
        if (strayed)
            *SB_PUSH(&run) = (SbKeptSpan){i, survey->hashes[i], SB_NOT_KEPT};
        else
            room = keep(survey, i, SB_PUSH(&run));
    }
    if (room)
        *SB_PUSH(&runs->runs) = run;
    else
        free(run.items);
    return strayed ? SB_RUNS_STRAYED : finish_keeping(survey, room);
}

/* Puts back the first `scope` spans, where their hashes say that they differ, and checks what arrived. */
static bool restore(SbSurvey *survey, const SbKeptSpan *image, size_t scope)
{
    for (size_t i = 0; i < scope; i++)
        if (survey->hashes[i] != image[i].hash)
            *SB_PUSH(&survey->moves) = (SbSpan){survey->spans[i].address, image[i].copy, survey->spans[i].size};
    const uint64_t *arrived;
    if (!sb_survey_move(survey, &arrived))
        return false;
    bool restored = true;
    for (size_t i = 0; i < scope; i++)
        if (survey->hashes[i] != image[i].hash) {
            survey->hashes[i] = *arrived++;
            restored &= survey->hashes[i] == image[i].hash;
        }
    if (!restored)
        sb_log_problem("memory could not be put back after a replay, so the program's results cannot be trusted");
    return restored;
}

static bool differs(const SbSurvey *survey, const SbKeptSpan *image, size_t first, size_t end)
{
    while (first < end && survey->hashes[first] == image[first].hash)
        first++;
    return first < end;
}

static void forget_runs(SbRuns *runs)
{
    SB_EACH (run, &runs->runs)
        free(run->items);
    runs->runs.count = 0;
}

static bool foreign_is_unchanged(SbRuns *runs)
{
    SbDigest now;
    return sb_survey_foreign_digest(&runs->survey, &now) && memcmp(&now, &runs->foreign, sizeof now) == 0;
}

static SbRunsOutcome await_run(SbRuns *runs)
{
    SbSurvey *survey = &runs->survey;
    SbSettling settling = sb_context_settle(survey->context, &runs->fault);
    if (settling != SB_SETTLED)
        return settling == SB_FAULTED ? SB_RUNS_FAULTED : SB_RUNS_OVERDUE;
    bool quick = survey->count - survey->own_count <= FEW_WATCHED_SPANS && !sb_contexts->next;
    return !quick || foreign_is_unchanged(runs) ? SB_RUNS_DONE : SB_RUNS_FOREIGN;
}

static bool leaves_last_run(SbRunsOutcome outcome)
{
    return outcome == SB_RUNS_STRAYED || outcome == SB_RUNS_FOREIGN || outcome == SB_RUNS_OVERDUE ||
           outcome == SB_RUNS_FAULTED;
}

/* Each run looks at the first `scope` spans. At the end all are hashed. */
static SbRunsOutcome repeat_within(SbRuns *runs, const SbLaunch *launch, size_t scope)
{
    SbSurvey *survey = &runs->survey;
    forget_runs(runs);
    *SB_PUSH(&runs->runs) = (SbRun){0};
    SbRunsOutcome outcome = SB_RUNS_DONE;
    while (runs->runs.count < sb_settings.runs && outcome == SB_RUNS_DONE) {
        if (!restore(survey, runs->before, scope))
            return SB_RUNS_FAILED;
        outcome = sb_cuda_check(launch->repeat(launch), "repetition of a launch") ? await_run(runs) : SB_RUNS_FAILED;
        if (outcome == SB_RUNS_DONE)
            outcome = keep_later_run(runs, scope);
    }
    if (leaves_last_run(outcome))
        return outcome;
    return scope == survey->own_count || sb_survey_hash(survey, 0, survey->own_count) ? outcome : SB_RUNS_FAILED;
}

SbRunsOutcome sb_runs_repeat(SbRuns *runs, const SbLaunch *launch)
{
    SbSurvey *survey = &runs->survey;
    SbRunsOutcome outcome = foreign_is_unchanged(runs) ? keep_first_run(runs) : SB_RUNS_FOREIGN;
    if (outcome != SB_RUNS_DONE)
        return outcome;
    /* Most launches write only where their arguments point, and the rest of memory is then looked at once. */
    size_t all = survey->own_count, pointed = survey->pointed_count;
    bool narrow = !runs->partial && all - pointed > FEW_SPANS && differs(survey, runs->before, 0, pointed) &&
                  !differs(survey, runs->before, pointed, all);
    outcome = repeat_within(runs, launch, narrow ? pointed : all);
    if (narrow && outcome == SB_RUNS_DONE && differs(survey, runs->after, pointed, all))
        outcome = repeat_within(runs, launch, all);
    if (outcome != SB_RUNS_FAILED && !leaves_last_run(outcome) && !foreign_is_unchanged(runs))
        outcome = SB_RUNS_FOREIGN;
    if (leaves_last_run(outcome))
        return outcome;
    return restore(survey, runs->after, all) ? outcome : SB_RUNS_FAILED;
}

void sb_runs_clear(SbRuns *runs)
{
    forget_runs(runs);
    free(runs->runs.items);
    free(runs->before);
    free(runs->after);
    sb_survey_clear(&runs->survey);
    *runs = (SbRuns){0};
}
