/* A setting's harm is how many elements it spoils in a few runs, and by how much. It matters if either is well above
 * that of runs left in peace, so a kernel that is noisy, or already fails without help, can still be narrowed down. */
#include "run/observe/shrink.h"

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
    uint64_t spoiled;
    double squared_error;
} Harm;

typedef struct {
    SbDisturber *disturber;
    const SbWatch *watch;
    uint64_t run;    /* the worst, whose style the trials keep */
    bool counts_far; /* only elements beyond the tolerance are spoiled */
    int64_t deadline;
    Harm peace;
    bool going;
    GError **error;
} Search;

static Harm harm_of_trial(Search *search, unsigned kinds, const bool *sites, uint64_t trial)
{
    const SbWatch *watch = search->watch;
    uint32_t buffer = watch->standard->buffer;
    SbDisturbRequest request = {.run = search->run, .trial = trial, .kinds = kinds, .sites = sites};
    search->going = search->going &&
                    sb_observer_run(watch->observer, sb_disturber_batch(search->disturber, request), search->error);
    if (!search->going || sb_digest_equal(sb_observer_digest(watch->observer, 0, buffer), watch->first->digest))
        return (Harm){0};
    g_autoptr(SbSnapshot) got = sb_snapshot_take(watch->observer, 0, buffer, search->error);
    g_autofree SbTotals *totals = g_new0(SbTotals, 1);
    search->going = got && sb_compare_snapshots(watch->buffer, watch->standard->tolerance.tolerance, got, watch->first,
                                                1, totals, search->error);
    const SbSums *sums = &totals->sums;
    return search->counts_far ? (Harm){sums->outside, sums->squares[SB_ABSOLUTE]} : (Harm){sums->differing, 0};
}

static Harm harm(Search *search, unsigned kinds, const bool *sites)
{
    Harm total = {0};
    /* A long kernel has so many chances to go wrong in one run that few are needed. */
    uint64_t trials = search->disturber->plain_seconds > LONG_SECONDS ? FEW_TRIALS : TRIALS;
    for (uint64_t trial = 0; trial < trials; trial++) {
        Harm one = harm_of_trial(search, kinds, sites, trial);
        total = (Harm){total.spoiled + one.spoiled, total.squared_error + one.squared_error};
    }
    return total;
}

/* This is called a bug, so noise must not pass for it: the poisoned run has to lose every one of many pairs. */
static bool shared_poison_matters(Search *search)
{
    for (int pair = 0; pair < PAIRS; pair++) {
        uint64_t poisoned = harm_of_trial(search, SB_DISTURB_SHARED, NULL, 0).spoiled;
        if (poisoned <= MARGIN * harm_of_trial(search, 0, NULL, 0).spoiled)
            return false;
    }
    return search->going;
}

/* Larger for a stronger effect; 0 if the setting does not matter, or there was no time to find out. */
static double effect(Search *search, unsigned kinds, const bool *sites)
{
    Harm found = g_get_monotonic_time() < search->deadline ? harm(search, kinds, sites) : (Harm){0};
    Harm peace = search->peace;
    if (peace.spoiled == 0)
        return (double)found.spoiled;
    double ratio = fmax((double)found.spoiled / (double)peace.spoiled,
                        peace.squared_error > 0 ? found.squared_error / peace.squared_error : 0);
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
        named[count] = (SbSite){survey->sites[best].file, survey->sites[best].line, "a delay here is enough", NULL};
    }
    return count;
}

static void report_shared(const Search *search)
{
    g_autofree char *message =
        g_strdup_printf("%s depends on what shared memory holds when a block starts", search->watch->buffer->name);
    sb_observer_report(search->watch->observer,
                       (SbSymptom){SB_SYMPTOM_FOLLOWS_SHARED_POISON, .subject = "shared memory", .message = message});
}

static void report_timing(const Search *search, const char *trigger, SbSite *sites, size_t site_count)
{
    const SbSurvey *survey = &search->disturber->survey;
    g_autofree char *message = g_strdup_printf("%s changes %s", search->watch->buffer->name, trigger);
    SbSymptom symptom = {SB_SYMPTOM_FOLLOWS_TIMING,
                         .subject = search->watch->buffer->name,
                         .message = message,
                         .sites = sites,
                         .site_count = site_count,
                         .code_known = survey->module,
                         .sees_order = survey->sees_order};
    size_t suspects = survey->float_atomic_count ? survey->float_atomic_count : survey->atomic_count;
    for (size_t i = 0; site_count == 0 && search->peace.spoiled > 0 && i < MIN(suspects, MOST_NAMED); i++)
        sites[symptom.site_count++] =
            (SbSite){survey->atomics[i].file, survey->atomics[i].line, "an atomic, suspected but not proven", NULL};
    sb_observer_report(search->watch->observer, symptom);
}

/* Says in words what sets the output off. */
static const char *find_trigger(Search *search, SbSite *sites, size_t *site_count)
{
    search->peace = harm(search, 0, NULL);
    if (effect_of_sites(search, 0, search->disturber->survey.site_count) > 0) {
        *site_count = find_sites(search, sites);
        return "when threads are delayed";
    }
    if (search->peace.spoiled > 0)
        return "from run to run";
    if (effect(search, SB_DISTURB_SHUFFLE, NULL) > 0)
        return "when blocks run in another order";
    return effect(search, SB_DISTURB_STRESS, NULL) > 0 ? "when the memory system is busy" : "in disturbed runs";
}

bool sb_shrink(SbDisturber *disturber, const SbWatch *watch, const SbErrors *errors, GError **error)
{
    /* An output whose order is free has no worst element if only its order changed. */
    Search search = {disturber,
                     watch,
                     errors->worst ? errors->worst->run : 1,
                     errors->outside > 0,
                     g_get_monotonic_time() + BUDGET_MICROSECONDS,
                     .peace.spoiled = !errors->worst,
                     .going = true,
                     .error = error};
    if (errors->worst && shared_poison_matters(&search)) {
        report_shared(&search);
        return true;
    }
    SbSite sites[MOST_NAMED];
    size_t site_count = 0;
    const char *trigger = errors->worst ? find_trigger(&search, sites, &site_count) : "its order from run to run";
    if (search.going)
        report_timing(&search, trigger, sites, site_count);
    return search.going;
}
