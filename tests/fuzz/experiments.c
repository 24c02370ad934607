/* Experiments, and the expressions and arrays in them. */
#include <math.h>

#include "experiment/compile/compile.h"
#include "experiment/plan/inputs.h"
#include "experiment/plan/plan.h"
#include "experiment/spec/array.h"
#include "experiment/spec/variant.h"
#include "fuzz/targets.h"
#include "support/files.h"

static bool look_up(G_GNUC_UNUSED SbScope *scope, const char *name, const SbExpr *user, SbValue *value, GError **error)
{
    *value = *name == 'x' ? sb_value_real(-0.75) : sb_value_integer(*name == 'm' ? INT64_MIN : 1000003);
    return !name[1] || sb_fail(error, user->at, "unknown name");
}

/* Working out its constants first must not change an expression's value. */
bool fuzz_expression(GBytes *input)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    g_autoptr(GError) error = NULL;
    SbScope scope = {look_up};
    const SbExpr *expr = sb_expr_parse(pool, g_bytes_get_data(input, NULL), SB_NOWHERE, &error);
    const SbExpr *bound = expr ? sb_expr_bind(pool, expr, &scope, &error) : NULL;
    if (!bound)
        return fuzz_refused(error);
    sb_expr_leading_name(expr);
    g_free(sb_expr_key(bound));
    SbInitScope element = {7, sb_pool_own(pool, gsl_rng_alloc(gsl_rng_taus2), (GDestroyNotify)gsl_rng_free)};
    SbValue folded, plain;
    bool valid = !sb_expr_eval_element(bound, &element, &folded);
    uint64_t bits;
    for (SbType type = 0; valid && type < SB_TYPE_COUNT; type++)
        sb_value_bits(folded, type, &bits);
    if (sb_expr_varies(bound))
        return valid;
    g_assert_cmpint(sb_expr_eval(expr, &scope, &plain, &error), ==, valid);
    if (!valid)
        return fuzz_refused(error);
    SbValueText texts[] = {sb_value_text(plain), sb_value_text(folded)};
    g_assert_cmpstr(texts[0].text, ==, texts[1].text);
    return true;
}

/* What could be opened can be read. */
bool fuzz_array(GBytes *input)
{
    g_autofree char *path = fuzz_file("array.bin", input);
    g_autoptr(GError) error = NULL;
    SbArrayFile file;
    if (!sb_array_open(&file, path, NULL, SB_NOWHERE, NULL) &&
        !sb_array_open(&file, path, &(SbType){SB_BF16}, SB_NOWHERE, &error))
        return fuzz_refused(error);
    g_autofree void *elements = g_malloc_n(MAX(file.count, 1), sb_type_info(file.type)->size);
    g_assert_true(sb_array_read(&file, elements, NULL));
    return true;
}

/* The files that the seeds name. */
static void lay_out_files(void)
{
    static const char *const files[][2] = {{"tests/fuzz/seeds/arguments.ptx", "k.ptx"},
                                           {"kernels/sum.cu", "k.cu"},
                                           {"tests/experiment/spec/npy/f32.npy", "x.npy"}};
    static bool done;
    for (size_t i = 0; !done && i < G_N_ELEMENTS(files); i++) {
        g_autofree char *path = source_path(files[i][0]);
        g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);
        g_autoptr(GBytes) contents = g_mapped_file_get_bytes(file);
        g_free(fuzz_file(files[i][1], contents));
    }
    done = true;
}

/* No compiler is started: only PTX has its arguments packed. */
static bool prepare(const SbExperiment *experiment, size_t variant, bool simulated)
{
    const SbDevice device = {"device", NULL, simulated, 90, .sm_count = 4, .memory = 1 << 14, .shared_limit = 1 << 16};
    g_autoptr(SbPool) pool = sb_pool_new();
    g_autoptr(GError) error = NULL;
    SbJob *job = sb_plan(pool, experiment, variant, NULL, &device, &error);
    if (job && sb_experiment_variant(experiment, variant)->source_kind == SB_SOURCE_PTX)
        sb_compile_jobs(pool, &job, 1, &device, &error);
    if (!job || error)
        return fuzz_refused(error);
    bool loaded = sb_inputs_load(job, &error);
    sb_inputs_release(job);
    return loaded || fuzz_refused(error);
}

bool fuzz_experiment(GBytes *input)
{
    lay_out_files();
    g_autofree char *path = fuzz_file("e.yaml", input);
    g_autoptr(GError) error = NULL;
    g_autoptr(SbExperiment) experiment = sb_experiment_load(path, &error);
    if (!experiment)
        return fuzz_refused(error);
    bool accepted = true;
    for (size_t i = 0; i < sb_experiment_variant_count(experiment); i++)
        accepted &= prepare(experiment, i, i % 2);
    return accepted;
}
