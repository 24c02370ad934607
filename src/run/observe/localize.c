/* A disturbance is measured by how many elements it changes in a few runs, and by how much. It matters if either is
 * well above that of undisturbed runs, so a kernel that is noisy, or already fails without help, can still be narrowed
 * down. */
#include "run/observe/localize.h"

enum {
    TRIALS = 8,
    FEW_TRIALS = 2,
    PAIRS = 24,
    MARGIN = 4,
    LEAST_RATIO = 2,
    TRIED_ALONE = 16,
    MOST_NAMED = 4,
    BUDGET_MICROSECONDS = 5 * G_USEC_PER_SEC
};

static const double LONG_SECONDS = 2e-3;

typedef struct {
    uint64_t wrong;
    double squared_error;
} ErrorSize;

typedef struct {
    SbDisturber *disturber;
    const SbOutputTracker *tracker;
    uint64_t run;    /* the worst, whose style the trials keep */
    bool counts_far; /* only elements beyond the tolerance count as wrong */
    int64_t deadline;
    ErrorSize undisturbed;
    bool ok;
    GError **error;
} Search;

static ErrorSize error_size_of_trial(Search *search, unsigned kinds, const bool *sites, uint64_t trial)
{
    const SbOutputTracker *tracker = search->tracker;
    uint32_t buffer = tracker->expectation->buffer;
    SbDisturbRequest request = {.run = search->run, .trial = trial, .kinds = kinds, .sites = sites};
    search->ok =
        search->ok && sb_observer_run(tracker->observer, sb_disturber_batch(search->disturber, request), search->error);
    if (!search->ok || sb_digest_equal(sb_observer_digest(tracker->observer, 0, buffer), tracker->first->digest))
        return (ErrorSize){0};
    g_autoptr(SbSnapshot) got = sb_snapshot_take(tracker->observer, 0, buffer, search->error);
    g_autofree SbTotals *totals = g_new0(SbTotals, 1);
    search->ok = got && sb_compare_snapshots(tracker->buffer, tracker->expectation->tolerance.tolerance, got,
                                             tracker->first, 1, totals, search->error);
    const SbSums *sums = &totals->sums;
    return search->counts_far ? (ErrorSize){sums->outside, sums->squares[SB_ABSOLUTE]}
                              : (ErrorSize){sums->differing, 0};
}

static ErrorSize error_size(Search *search, unsigned kinds, const bool *sites)
{
    ErrorSize total = {0};
    /* A long kernel has so many chances to go wrong in one run that few are needed. */
    uint64_t trials = search->disturber->plain_seconds > LONG_SECONDS ? FEW_TRIALS : TRIALS;
    for (uint64_t trial = 0; trial < trials; trial++) {
        ErrorSize one = error_size_of_trial(search, kinds, sites, trial);
        total = (ErrorSize){total.wrong + one.wrong, total.squared_error + one.squared_error};
    }
    return total;
}

/* This is called a bug, so noise must not pass for it: the poisoned run has to lose every one of many pairs. */
static bool shared_poison_matters(Search *search)
{
    for (int pair = 0; pair < PAIRS; pair++) {
        uint64_t poisoned = error_size_of_trial(search, SB_DISTURB_SHARED, NULL, 0).wrong;
        if (poisoned <= MARGIN * error_size_of_trial(search, 0, NULL, 0).wrong)
            return false;
    }
    return search->ok;
}

/* Larger for a stronger effect; 0 if the setting does not matter, or there was no time to find out. */
static double effect(Search *search, unsigned kinds, const bool *sites)
{
    ErrorSize found = g_get_monotonic_time() < search->deadline ? error_size(search, kinds, sites) : (ErrorSize){0};
    ErrorSize undisturbed = search->undisturbed;
    if (undisturbed.wrong == 0)
        return (double)found.wrong;
    double ratio = fmax((double)found.wrong / (double)undisturbed.wrong,
                        undisturbed.squared_error > 0 ? found.squared_error / undisturbed.squared_error : 0);
    return ratio > LEAST_RATIO ? ratio : 0;
}

static double effect_of_sites(Search *search, size_t first, size_t end)
{
    bool sites[SB_MOST_SITES] = {0};
    memset(sites + first, true, end - first);
    return effect(search, SB_DISTURB_DELAYS, sites);
}

/* Halves the sites while one half is enough, then tries those that remain one by one. Strongest first. */
static size_t find_sites(Search *search, SbSite *named)
{
    const SbSurvey *survey = &search->disturber->survey;
    size_t first = 0, end = survey->site_count;
    while (end - first > TRIED_ALONE) {
        size_t middle = (first + end) / 2;
        double early = effect_of_sites(search, first, middle), late = effect_of_sites(search, middle, end);
        if (early == 0 && late == 0)
            break;
        *(early >= late ? &end : &first) = middle;
    }
    double effects[SB_MOST_SITES] = {0};
    for (size_t i = first; i < end; i++)
        effects[i] = effect_of_sites(search, i, i + 1);
    size_t count = 0;
    for (; count < MOST_NAMED; count++) {
        size_t best = first;
        for (size_t i = first; i < end; i++)
            best = effects[i] > effects[best] ? i : best;
        if (effects[best] == 0)
            break;
        effects[best] = 0;
        named[count] =
            (SbSite){survey->sites[best].file, survey->sites[best].line, "a delay here is enough", .source = NULL};
    }
    return count;
}

static void report_shared(const Search *search)
{
    g_autofree char *message =
        g_strdup_printf("%s depends on what shared memory holds when a block starts", search->tracker->buffer->name);
    sb_observer_report(search->tracker->observer,
                       (SbSymptom){SB_SYMPTOM_FOLLOWS_SHARED_POISON, .subject = "shared memory", .message = message});
}

static void report_timing(const Search *search, const char *trigger, SbSite *sites, size_t site_count)
{
    const SbSurvey *survey = &search->disturber->survey;
    g_autofree char *message = g_strdup_printf("%s changes %s", search->tracker->buffer->name, trigger);
    SbSymptom symptom = {SB_SYMPTOM_FOLLOWS_TIMING,
                         .subject = search->tracker->buffer->name,
                         .message = message,
                         .sites = sites,
                         .site_count = site_count,
                         .code_known = survey->module,
                         .sees_order = survey->sees_order};
    size_t suspects = survey->float_atomic_count ? survey->float_atomic_count : survey->atomic_count;
    for (size_t i = 0; site_count == 0 && search->undisturbed.wrong > 0 && i < MIN(suspects, MOST_NAMED); i++)
        sites[symptom.site_count++] = (SbSite){survey->atomics[i].file, survey->atomics[i].line,
                                               "an atomic, suspected but not proven", .source = NULL};
    sb_observer_report(search->tracker->observer, symptom);
}

/* Says in words what makes the output change. */
static const char *find_trigger(Search *search, SbSite *sites, size_t *site_count)
{
    search->undisturbed = error_size(search, 0, NULL);
    if (effect_of_sites(search, 0, search->disturber->survey.site_count) > 0) {
        *site_count = find_sites(search, sites);
        return "when threads are delayed";
    }
    if (search->undisturbed.wrong > 0)
        return "from run to run";
    if (effect(search, SB_DISTURB_SHUFFLE, NULL) > 0)
        return "when blocks run in another order";
    return effect(search, SB_DISTURB_STRESS, NULL) > 0 ? "when the memory system is busy" : "in disturbed runs";
}

bool sb_localize(SbDisturber *disturber, const SbOutputTracker *tracker, const SbErrors *errors, GError **error)
{
    /* An output whose order is free has no worst element if only its order changed. */
    Search search = {disturber,
                     tracker,
                     errors->worst ? errors->worst->run : 1,
                     errors->outside > 0,
                     g_get_monotonic_time() + BUDGET_MICROSECONDS,
                     .undisturbed.wrong = !errors->worst,
                     .ok = true,
                     .error = error};
    if (errors->worst && shared_poison_matters(&search)) {
        report_shared(&search);
        return true;
    }
    SbSite sites[MOST_NAMED];
    size_t site_count = 0;
    const char *trigger = errors->worst ? find_trigger(&search, sites, &site_count) : "its order from run to run";
    if (search.ok)
        report_timing(&search, trigger, sites, site_count);
    return search.ok;
}
