/* The seed chooses the simulator's schedules. These inputs do not depend on it, so each seed is another night. */
#include "result/diff/diff.h"
#include "result/diff/shift.h"
#include "support/project.h"

static Project *noisy_project(void)
{
    Project *project = project_new();
    project_edit(project, "sum.yaml", "init: normal", "init: sin(i * i)");
    project_edit(project, "sum.cu", "atomicAdd(y, x[i])", "atomicAdd(y + i % WIDTH, x[i])");
    project_edit(project, "sum.yaml", "{n: 512}", "{n: 512, width: 1}\ndefines: {WIDTH: width}");
    return project;
}

static const SbResult *night(Project *project, int seed, int runs, int width)
{
    samebits(project, 0, "run sum.yaml --backend sim --variant atomic --seed %d --runs %d --set width=%d --json n.json",
             seed, runs, width);
    return project_result(project, "n.json");
}

/* The first run of seed 35 lies far out, which makes its errors four times those of seed 1. A thorough pass measures
 * the rate of false alarms, so it draws seeds that the test for a shift was not tuned on. */
static int seed_of(int night)
{
    return g_test_thorough() ? g_test_rand_int_range(1000, INT32_MAX) : night == 0 ? 35 : night;
}

static void add_reference(Project *project)
{
    project_edit(project, "sum.cu", "__global__ void reverse",
                 "__global__ void in_order(const float *x, float *y, int n)\n"
                 "{ for (int i = 0; i < n; i++) y[i % WIDTH] += x[i]; }\n__global__ void reverse");
    project_edit(project, "sum.yaml",
                 "variants:", "reference: {launch: {kernel: in_order, grid: 1, block: 1, args: [x, y, n]}}\nvariants:");
}

/* Compares each night with each other. */
static int count_false_alarms(const SbResult *const *nights, int count)
{
    int alarms = 0;
    for (int pair = 0; pair < count * count; pair++) {
        g_autoptr(SbPool) pool = sb_pool_new();
        SbDiff diff = sb_diff(pool, nights[pair / count], nights[pair % count]);
        g_assert_cmpuint(diff.counts[SB_CHANGE_REGRESSION] + diff.counts[SB_CHANGE_NOTE], ==, 0);
        alarms += diff.counts[SB_CHANGE_SHIFT] + diff.counts[SB_CHANGE_IMPROVEMENT] > 0;
    }
    return alarms;
}

static void atomic_noise_neither_fails_nor_shifts(void)
{
    static const struct {
        int runs, width;
    } settings[] = {{5, 1}, {40, 1}, {40, 16}};
    g_autoptr(Project) project = noisy_project();
    add_reference(project);
    int count = g_test_thorough() ? 200 : 8, pairs = count * (count - 1);
    const SbResult **nights = SB_NEW(project->pool, const SbResult *, count);
    for (size_t k = 0; k < G_N_ELEMENTS(settings); k++) {
        for (int i = 0; i < count; i++) {
            nights[i] = night(project, seed_of(i), settings[k].runs, settings[k].width);
            g_assert_cmpint(nights[i]->kernels[0].effects.runs, ==, SB_EFFECT_CLOSE);
        }
        int alarms = count_false_alarms(nights, count);
        g_test_message("%d runs into %d sums: %d false alarms in %d pairs", settings[k].runs, settings[k].width, alarms,
                       pairs);
        g_assert_cmpfloat(alarms, <=, SB_SHIFT_LEVEL * pairs);
    }
}

static void errors_that_grew_are_flagged_without_failing(void)
{
    g_autoptr(Project) project = noisy_project();
    const char *run = "run sum.yaml --backend sim --variant atomic --runs 40";
    samebits(project, 0, "%s --json old.json", run);
    project_edit(project, "sum.cu", "if (i < n) atomicAdd(y + i % WIDTH, x[i]);",
                 "if (i < n) { atomicAdd(y, x[i] + 2); atomicAdd(y, -2.0f); }");
    project_edit(project, "sum.yaml", "atol: 1e-3", "atol: 1");
    samebits(project, 0, "%s --json new.json", run);
    const Command *diff = samebits(project, 0, "diff old.json new.json");
    assert_contains(diff->out, "errors of y between runs");
    assert_contains(diff->out, "1 shifted");
    assert_contains(samebits(project, 0, "diff new.json old.json")->out, "0 shifted, 1 improved");

    /* The same evidence is too weak among very many cells. */
    SbChanges changes = sb_diff_variants(project->pool, project_variant(project, "old.json", "atomic"),
                                         project_variant(project, "new.json", "atomic"), SIZE_MAX);
    g_assert_cmpint(sb_most_severe_change(&changes), >, SB_CHANGE_SHIFT);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(atomic_noise_neither_fails_nor_shifts);
    ADD_TEST(errors_that_grew_are_flagged_without_failing);
    return g_test_run();
}
