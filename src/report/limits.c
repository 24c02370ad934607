#include "report/limits.h"

#include <inttypes.h>

#include "report/finding_groups.h"
#include "report/phrases.h"
#include "report/swept_sms.h"

static const char UNSEEN_ON_GPU[] =
    "On a GPU, most accesses out of bounds are not seen. Unwritten shared memory, divergent "
    "barriers and missing fences need PTX. `--backend sim` looks for all of these";

/* A statement, and the variants that it is true of. */
typedef struct {
    const char *text;
    const SbVariantResult **variants;
    size_t count;
} Limit;

typedef struct {
    SbPool *pool;
    GHashTable *by_text;
    GPtrArray *in_order;
} Limits;

static void state(Limits *limits, const SbVariantResult *variant, const char *text)
{
    Limit *limit = g_hash_table_lookup(limits->by_text, text);
    if (!limit) {
        limit = SB_NEW(limits->pool, Limit, 1);
        limit->text = text;
        g_hash_table_insert(limits->by_text, (char *)text, limit);
        g_ptr_array_add(limits->in_order, limit);
    }
    if (limit->count == 0 || limit->variants[limit->count - 1] != variant)
        *SB_APPEND(limits->pool, limit->variants, limit->count) = variant;
}

static void state_check(Limits *limits, const SbVariantResult *variant, const char *name, SbCheck check,
                        const char *detail)
{
    if (check != SB_CHECK_DONE)
        state(limits, variant,
              sb_pool_printf(limits->pool, "%s %s%s%s", name, sb_check_names[check], detail ? ": " : "",
                             detail ? detail : ""));
}

const char *sb_missed_lines_text(SbPool *pool, const SbVariantResult *variant)
{
    size_t missed = sb_coverage_missed(&variant->coverage);
    if (missed == 0 || variant->verdict == SB_VERDICT_ERROR)
        return NULL;
    bool partial = variant->checks.races == SB_CHECK_REDUCED || variant->checks.races == SB_CHECK_UNSUPPORTED;
    return sb_pool_printf(pool, "%zu of %zu lines that access memory or synchronise never ran%s", missed,
                          variant->coverage.line_count,
                          partial ? " in the reduced race check, though they may in a full run" : "");
}

const char *sb_no_output_text(const SbVariantResult *variant)
{
    if (!sb_variant_wrote_nothing(variant))
        return NULL;
    return g_strcmp0(variant->backend, "gpu") == 0
               ? "No run changed any output, so only their initial contents were compared. Check the launch's sizes "
                 "and arguments."
               : "No run wrote to any output, so only their initial contents were compared. Check the launch's sizes "
                 "and arguments.";
}

const char *const *sb_no_output_warnings(SbPool *pool, const SbResult *result)
{
    const char **sentences = NULL;
    size_t count = 0;
    for (size_t i = 0; i < result->kernel_count; i++) {
        const SbVariantResult *variant = &result->kernels[i];
        if (sb_no_output_text(variant))
            *SB_APPEND(pool, sentences, count) =
                sb_pool_printf(pool, "%s: %s", sb_variant_text(pool, variant), sb_no_output_text(variant));
    }
    *SB_APPEND(pool, sentences, count) = NULL;
    return sentences;
}

static bool is_blackwell(const char *arch)
{
    return arch && g_regex_match_simple("^sm_\\d{3}", arch, 0, 0);
}

/* No such GPU has been at hand to compare the simulator with. */
static bool simulates_blackwell(const SbVariantResult *variant)
{
    bool is_simulated = g_strcmp0(variant->backend, "sim") == 0 || variant->checks.races == SB_CHECK_DONE ||
                        variant->checks.races == SB_CHECK_REDUCED;
    for (const SbCellResult *cell = variant->cells; is_simulated && cell < variant->cells + variant->cell_count; cell++)
        if (!cell->skipped && is_blackwell(cell->arch))
            return true;
    return is_simulated && is_blackwell(variant->kernel.arch);
}

static void state_untested_contracts(Limits *limits, const SbVariantResult *variant)
{
    if (variant->verdict != SB_VERDICT_NO_DEFECT || sb_variant_is_other_operation(variant))
        return;
    for (SbContract contract = 0; contract < SB_CONTRACT_COUNT; contract++)
        if (variant->policy.required[contract])
            state(limits, variant,
                  sb_pool_printf(limits->pool, "Contract %s was not tested, because no launch was repeated",
                                 sb_contract_names[contract]));
}

static bool lacks_lines(const SbFindings *findings)
{
    for (const SbFinding *finding = findings->items; finding < findings->items + findings->count; finding++)
        for (const SbSite *site = finding->sites; site < finding->sites + finding->site_count; site++)
            if (!sb_frame_has_file(sb_leading_frame(finding, site)) ||
                !sb_frame_has_file(sb_site_frame(site, MIN(sb_host_depth(site), site->stack_count))))
                return true;
    return false;
}

/* A `where` over a sweep can skip thousands. */
static void state_skipped(Limits *limits, const SbVariantResult *variant)
{
    enum { MOST_NAMED = 12 };
    size_t count = 0;
    for (const SbCellResult *cell = variant->cells; cell < variant->cells + variant->cell_count; cell++)
        if (cell->skipped && count++ < MOST_NAMED)
            state(limits, variant,
                  sb_pool_printf(limits->pool, "Skipped %s: %s",
                                 sb_cell_text(limits->pool, cell, variant->device_count > 0), cell->skipped));
    if (count > MOST_NAMED)
        state(limits, variant,
              sb_pool_printf(limits->pool, "Skipped %zu more cells, which the JSON result lists", count - MOST_NAMED));
}

static void gather(Limits *limits, const SbVariantResult *variant)
{
    SbPool *pool = limits->pool;
    const SbChecks *checks = &variant->checks;
    state_check(limits, variant, "Race check", checks->races, checks->races_detail);
    if (lacks_lines(&variant->findings))
        state(limits, variant, "For source lines in place of functions, build with `nvcc -lineinfo -g`");
    if (simulates_blackwell(variant))
        state(limits, variant,
              "The simulation of what sm_100 adds rests on the PTX manual alone, and has not been compared with a GPU");
    if (variant->verdict == SB_VERDICT_ERROR)
        return;
    state_untested_contracts(limits, variant);
    const char *missed = sb_missed_lines_text(pool, variant);
    if (missed)
        state(limits, variant, missed);
    if (g_strcmp0(variant->backend, "gpu") == 0 && !variant->kernel.is_checked) {
        state_check(limits, variant, "Plain runs", checks->plain, NULL);
        if (sb_has_matrix(variant))
            state_check(limits, variant, "Disturbed runs", checks->disturbance, checks->disturbance_detail);
    }
    if (checks->inputs != SB_CHECK_OFF)
        state_check(limits, variant, "Search for lost inputs", checks->inputs, checks->inputs_detail);
    if (checks->sanitizer != SB_CHECK_OFF)
        state_check(limits, variant, "compute-sanitizer", checks->sanitizer, checks->sanitizer_detail);
    for (const char *const *sms = sb_swept_sms_texts(pool, variant); *sms; sms++)
        state(limits, variant, *sms);
    state_skipped(limits, variant);
}

static const char *limit_text(SbPool *pool, const Limit *limit, size_t variant_count, size_t most_named)
{
    g_autoptr(GString) names = g_string_new(NULL);
    size_t named = limit->count == variant_count ? 0 : MIN(limit->count, most_named);
    for (size_t i = 0; i < named; i++)
        g_string_append_printf(names, "%s%s/%s", i ? ", " : " (", limit->variants[i]->experiment,
                               sb_variant_short_name(limit->variants[i]));
    if (named > 0 && named < limit->count)
        g_string_append_printf(names, " and %zu more", limit->count - named);
    return sb_pool_printf(pool, "%s%s%s.", limit->text, names->str, named ? ")" : "");
}

/* Of the launches that were left for the same reason as `first`, which is the first of them. */
static const char *unchecked_text(SbPool *pool, const SbUnchecked *first, const SbUnchecked *end, size_t most_named)
{
    g_autoptr(GString) names = g_string_new(NULL);
    size_t kernels = 0;
    uint64_t launches = 0;
    for (const SbUnchecked *left = first; left < end; left++) {
        if (strcmp(left->reason, first->reason) != 0)
            continue;
        if (kernels++ < most_named)
            g_string_append_printf(names, "%s%s/%s", left > first ? ", " : "", left->experiment, left->short_name);
        launches += left->launches;
    }
    if (kernels > most_named)
        g_string_append_printf(names, " and %zu more", kernels - most_named);
    return sb_pool_printf(pool, "Not checked, because %s: %" PRIu64 " launch%s of %s.", first->reason, launches,
                          launches == 1 ? "" : "es", names->str);
}

const char *const *sb_limits(SbPool *pool, const SbResult *result, size_t most_named)
{
    g_autoptr(GHashTable) by_text = g_hash_table_new(g_str_hash, g_str_equal),
                          reasons = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) in_order = g_ptr_array_new();
    Limits limits = {pool, by_text, in_order};
    for (size_t i = 0; i < result->kernel_count; i++)
        gather(&limits, &result->kernels[i]);
    for (const SbVariantResult *variant = result->kernels; variant < result->kernels + result->kernel_count; variant++)
        if (g_strcmp0(variant->backend, "gpu") == 0 && variant->kernel.is_checked)
            state(&limits, variant, UNSEEN_ON_GPU);
    const char **sentences = NULL;
    size_t count = 0;
    for (unsigned i = 0; i < in_order->len; i++)
        *SB_APPEND(pool, sentences, count) = limit_text(pool, in_order->pdata[i], result->kernel_count, most_named);
    for (size_t i = 0; i < result->unchecked_count; i++)
        if (g_hash_table_add(reasons, (char *)result->unchecked[i].reason))
            *SB_APPEND(pool, sentences, count) =
                unchecked_text(pool, &result->unchecked[i], result->unchecked + result->unchecked_count, most_named);
    *SB_APPEND(pool, sentences, count) = NULL;
    return sentences;
}

const char *const *sb_variant_limits(SbPool *pool, const SbVariantResult *variant)
{
    SbVariantResult only = *variant;
    return sb_limits(pool, &(SbResult){.kernels = &only, .kernel_count = 1}, 0);
}

const char *sb_bound_text(SbPool *pool, const SbResult *result)
{
    const SbSeries *weakest = NULL;
    for (const SbVariantResult *variant = result->kernels; variant < result->kernels + result->kernel_count; variant++)
        for (const SbCellResult *cell = variant->cells; cell < variant->cells + variant->cell_count; cell++)
            if (variant->effects.runs == SB_EFFECT_SAME && cell->plain.runs > 0 &&
                (!variant->kernel.is_checked || variant->verdict == SB_VERDICT_BITWISE) &&
                (!weakest || cell->plain.runs < weakest->runs))
                weakest = &cell->plain;
    if (!weakest)
        return NULL;
    bool is_on_gpu = g_strcmp0(result->kernels[0].backend, "gpu") == 0;
    /* A few schedules that we chose are no sample of what a GPU does, so they give no rate. */
    if (sb_is_check(result))
        return sb_pool_printf(
            pool,
            "Bitwise-reproducible: the launches that were repeated gave the same bits %s at least %" PRIu64 " %s.",
            is_on_gpu ? "in" : "under", weakest->runs, is_on_gpu ? "runs, with and without delays" : "schedules");
    return sb_pool_printf(pool,
                          "%s: 0 differences in at least %" PRIu64
                          " runs per %s, a rate below %.2g%% at 95%% confidence, for these inputs.",
                          sb_is_of_programs(result) ? "Bitwise-reproducible" : "Runs \"same\"", weakest->runs,
                          sb_is_of_programs(result) ? "launch" : "cell", 100 * weakest->rate_bound);
}

static const char *waiver_text(SbPool *pool, const SbVariantResult *variant, const SbFindingGroup *group)
{
    const SbFinding *first = group->findings[0];
    const char *lines = sb_lines_text(pool, sb_group_lines(pool, group));
    const char *number = group->count > 1 ? sb_pool_printf(pool, ", %zu findings", group->count) : "";
    return sb_pool_printf(pool, "%s: %s (%s)%s%s%s: %s", sb_variant_text(pool, variant), sb_cause_names[first->cause],
                          sb_cause_nature(variant, first->cause), number, *lines ? " at " : "", lines, first->waiver);
}

const char *const *sb_waivers(SbPool *pool, const SbResult *result)
{
    const char **sentences = NULL;
    size_t count = 0;
    for (size_t i = 0; i < result->kernel_count; i++) {
        const SbVariantResult *variant = &result->kernels[i];
        SbFindingGroups groups = sb_finding_groups(pool, &variant->findings);
        for (size_t j = 0; j < groups.count; j++)
            if (groups.items[j].findings[0]->waiver)
                *SB_APPEND(pool, sentences, count) = waiver_text(pool, variant, &groups.items[j]);
    }
    *SB_APPEND(pool, sentences, count) = NULL;
    return sentences;
}
