#include "judge/combine.h"
#include "judge/judge.h"
#include "judge/statistics.h"
#include "support/command.h"

static SbElement worst = {.got = "1", .want = "2"};
static SbErrors close_by = {.differing = 1, .worst = &worst}, far_off = {.differing = 1, .outside = 1, .worst = &worst};

/* A cell with one output, whose first run has `digest`; its runs differ by `between_runs`, if that is not NULL. */
static SbOutputResult *add_cell(SbPool *pool, SbVariantResult *variant, uint32_t block, const char *arch,
                                uint64_t digest, SbErrors *between_runs)
{
    SbCellResult *cell = SB_APPEND(pool, variant->cells, variant->cell_count);
    *cell = (SbCellResult){.block = {block, 1, 1}, .arch = arch, .device = "GPU", .plain = {.runs = 100}};
    SbSpread *spread = &cell->plain.spread;
    *SB_APPEND(pool, spread->digests, spread->digest_count) = (SbFrequency){{1, digest}, between_runs ? 50 : 100, 0};
    spread->distinct = between_runs ? 2 : 1;
    SbOutputResult *output = SB_APPEND(pool, cell->plain.outputs, cell->plain.output_count);
    *output = (SbOutputResult){"y", SB_F32, 1, .spread = *spread, .between_runs = between_runs};
    return output;
}

static void add_finding(SbPool *pool, SbVariantResult *variant, SbCause cause, int line, const char *evidence)
{
    SbSite site = {.file = "src/k.cu", .line = line};
    sb_variant_add_finding(
        pool, variant,
        &(SbFinding){cause, .sites = &site, .site_count = line > 0, .message = "found", .evidence = evidence});
}

/* "verdict cause... | contracts that hold", after judging twice. */
static const char *judged(SbPool *pool, SbVariantResult *variant)
{
    sb_judge(pool, variant);
    sb_judge(pool, variant);
    GString *text = g_string_new(sb_verdict_names[variant->verdict]);
    for (size_t i = 0; i < variant->cause_count; i++)
        g_string_append_printf(text, " %s", sb_cause_names[variant->causes[i]]);
    g_string_append(text, " |");
    for (SbContract contract = 0; contract < SB_CONTRACT_COUNT; contract++)
        if (variant->contracts[contract])
            g_string_append_printf(text, " %s", sb_contract_names[contract]);
    return sb_pool_own(pool, g_string_free(text, false), g_free);
}

static void each_axis_breaks_its_own_contracts(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    SbVariantResult variant = {0};
    add_cell(pool, &variant, 64, "sm_80", 1, NULL);
    add_cell(pool, &variant, 128, "sm_80", 1, NULL);
    g_assert_cmpstr(judged(pool, &variant), ==,
                    "bitwise-reproducible | bitwise same-architecture run-to-run tolerance");
    add_cell(pool, &variant, 64, "sm_90", 2, NULL);
    g_assert_cmpstr(judged(pool, &variant), ==,
                    "within-tolerance architecture | same-architecture run-to-run tolerance");
    SbOutputResult *output = add_cell(pool, &variant, 128, "sm_90", 3, NULL);
    *SB_APPEND(pool, output->neighbours, output->neighbour_count) = (SbNeighbour){2, far_off};
    g_assert_cmpstr(judged(pool, &variant), ==, "mismatch block-size architecture | run-to-run");
}

static void noise_is_not_blamed_on_the_block_size(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    SbVariantResult variant = {0};
    add_cell(pool, &variant, 64, "sm_80", 1, &close_by);
    add_cell(pool, &variant, 128, "sm_80", 2, &close_by);
    g_assert_cmpstr(judged(pool, &variant), ==, "within-tolerance unexplained | tolerance");
    add_finding(pool, &variant, SB_CAUSE_FLOAT_ATOMIC_ORDER, 9, SB_EVIDENCE_SIMULATOR);
    g_assert_cmpstr(judged(pool, &variant), ==, "within-tolerance float-atomic-order | tolerance");
    add_cell(pool, &variant, 256, "sm_80", 3, &far_off);
    g_assert_cmpstr(judged(pool, &variant), ==, "racy float-atomic-order |");
}

static void an_atomic_is_no_cause_of_a_variation_that_did_not_occur(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    SbVariantResult variant = {0};
    add_cell(pool, &variant, 64, "sm_80", 1, NULL);
    add_finding(pool, &variant, SB_CAUSE_ATOMIC_ORDER, 9, SB_EVIDENCE_SIMULATOR);
    g_assert_true(g_str_has_prefix(judged(pool, &variant), "bitwise-reproducible |"));
}

static void stable_bits_do_not_excuse_a_defect_but_a_waiver_does(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    SbWaiver waiver = {SB_CAUSE_DATA_RACE, "c/k.cu", 7, "benign"};
    SbVariantResult variant = {
        .policy = {.required[SB_CONTRACT_TOLERANCE] = true, .waivers = &waiver, .waiver_count = 1}};
    add_cell(pool, &variant, 64, "sm_80", 1, NULL);
    add_finding(pool, &variant, SB_CAUSE_DATA_RACE, 7, SB_EVIDENCE_SIMULATOR);
    g_assert_cmpstr(judged(pool, &variant), ==, "racy data-race |");
    g_assert_false(variant.passed);
    waiver.file = "k.cu";
    g_assert_true(g_str_has_prefix(judged(pool, &variant), "bitwise-reproducible |"));
    g_assert_true(variant.passed);
    g_assert_cmpstr(variant.findings.items[0].waiver, ==, "benign");
}

static void a_fault_fails_whatever_the_policy(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    SbWaiver waiver = {.cause = SB_CAUSE_ASSERT, .reason = "known"};
    SbVariantResult variant = {.policy = {.waivers = &waiver, .waiver_count = 1}};
    add_finding(pool, &variant, SB_CAUSE_ASSERT, 3, SB_EVIDENCE_PLAIN);
    g_assert_cmpstr(judged(pool, &variant), ==, "error assert |");
    g_assert_false(variant.passed);
}

static void an_exact_finding_replaces_a_vague_one(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    SbVariantResult variant = {0}, simulated = {0};
    add_cell(pool, &variant, 64, "sm_80", 1, &far_off);
    sb_variant_add_symptom(
        pool, &variant,
        (SbSymptom){SB_SYMPTOM_FOLLOWS_SHARED_POISON, .message = "y changes", .evidence = SB_EVIDENCE_DISTURBED});
    add_finding(pool, &simulated, SB_CAUSE_DATA_RACE, 7, SB_EVIDENCE_SIMULATOR);
    sb_combine(pool, &variant, &simulated);
    g_assert_cmpstr(judged(pool, &variant), ==, "racy data-race |");
    g_assert_cmpstr(variant.findings.items[0].evidence, ==, "simulator, disturbed runs");
}

static void only_a_whole_simulation_excuses_the_sanitizers_race(void)
{
    for (SbCheck check = SB_CHECK_DONE; check <= SB_CHECK_REDUCED; check++)
        for (int line = 7; line <= 8; line++) {
            g_autoptr(SbPool) pool = sb_pool_new();
            SbVariantResult variant = {0}, simulated = {.checks.races = check};
            add_finding(pool, &variant, SB_CAUSE_DATA_RACE, line, SB_EVIDENCE_SANITIZER " racecheck");
            SbSite site = variant.findings.items[0].sites[0];
            site.line = 7;
            sb_variant_add_finding(pool, &simulated,
                                   &(SbFinding){SB_CAUSE_DATA_RACE, true, &site, 1, .evidence = SB_EVIDENCE_SIMULATOR});
            sb_combine(pool, &variant, &simulated);
            g_assert_cmpuint(variant.findings.count, ==, check != SB_CHECK_DONE || line != 7);
        }
}

static void a_partial_check_does_not_make_a_large_variation_legal(void)
{
    const char *wanted[] = {
        [SB_CHECK_DONE] = "racy atomic-order |", [SB_CHECK_REDUCED] = "racy atomic-order unexplained |"};
    for (SbCheck check = SB_CHECK_DONE; check <= SB_CHECK_REDUCED; check++) {
        g_autoptr(SbPool) pool = sb_pool_new();
        SbVariantResult variant = {0}, simulated = {.checks.races = check};
        add_cell(pool, &variant, 64, "sm_80", 1, &far_off);
        add_finding(pool, &variant, SB_CAUSE_UNEXPLAINED, 5, SB_EVIDENCE_DISTURBED);
        add_finding(pool, &simulated, SB_CAUSE_ATOMIC_ORDER, 7, SB_EVIDENCE_SIMULATOR);
        sb_combine(pool, &variant, &simulated);
        g_assert_cmpstr(judged(pool, &variant), ==, wanted[check]);
    }
}

static void timing_is_a_race_only_in_code_that_cannot_see_the_order(void)
{
    const struct {
        bool code_known, sees_order;
        const char *wanted;
    } cases[] = {
        {true, false, "racy data-race |"},
        {true, true, "within-tolerance unexplained | tolerance"},
        {false, false, "within-tolerance unexplained | tolerance"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(SbPool) pool = sb_pool_new();
        SbVariantResult variant = {0};
        add_cell(pool, &variant, 64, "sm_80", 1, &close_by);
        sb_variant_add_symptom(pool, &variant,
                               (SbSymptom){SB_SYMPTOM_FOLLOWS_TIMING, .message = "y changes",
                                           .code_known = cases[i].code_known, .sees_order = cases[i].sees_order});
        g_assert_cmpstr(judged(pool, &variant), ==, cases[i].wanted);
        g_assert_cmpuint(variant.findings.count, ==, 1);
        g_assert_cmpuint(variant.findings.items[0].count, ==, 1);
    }
}

static void rate_bounds_are_clopper_pearsons(void)
{
    g_assert_cmpfloat_with_epsilon(sb_rate_bound(0, 100), 0.029513, 1e-6);
    g_assert_cmpfloat_with_epsilon(sb_rate_bound(1, 100), 0.046560, 1e-6);
    g_assert_cmpfloat_with_epsilon(sb_rate_bound(50000000, 100000000), 0.50008, 1e-5);
    g_assert_cmpfloat(sb_rate_bound(9, 9), ==, 1);
}

static void quantiles_come_from_the_histogram(void)
{
    /* 90 errors of 1 ulp and 10 of 4. */
    uint64_t bins[] = {90, 0, 0, 0, 0, 0, 0, 0, 10};
    SbErrors errors = {.ulp = {.sum = 130,
                               .squares = 250,
                               .max = 4,
                               .first_bin = sb_bin(1),
                               .bins = bins,
                               .bin_count = G_N_ELEMENTS(bins)}};
    sb_statistics_complete(&(SbSeries){.outputs = &(SbOutputResult){.between_runs = &errors}, .output_count = 1});
    g_assert_true(errors.ulp.median == 1 && errors.ulp.p99 == 4);
    g_assert_cmpfloat_with_epsilon(errors.ulp.mean, 1.3, 1e-12);
    g_assert_cmpfloat_with_epsilon(errors.ulp.deviation, 0.9, 1e-12);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(each_axis_breaks_its_own_contracts);
    ADD_TEST(noise_is_not_blamed_on_the_block_size);
    ADD_TEST(an_atomic_is_no_cause_of_a_variation_that_did_not_occur);
    ADD_TEST(stable_bits_do_not_excuse_a_defect_but_a_waiver_does);
    ADD_TEST(a_fault_fails_whatever_the_policy);
    ADD_TEST(an_exact_finding_replaces_a_vague_one);
    ADD_TEST(only_a_whole_simulation_excuses_the_sanitizers_race);
    ADD_TEST(a_partial_check_does_not_make_a_large_variation_legal);
    ADD_TEST(timing_is_a_race_only_in_code_that_cannot_see_the_order);
    ADD_TEST(rate_bounds_are_clopper_pearsons);
    ADD_TEST(quantiles_come_from_the_histogram);
    return g_test_run();
}
