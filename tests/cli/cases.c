#include "cli/cases.h"

#include <jansson.h>

#include "support/command.h"

/* The large cases need few runs on the simulator, and under AddressSanitizer they are slow. `-m thorough` gives them
 * all their runs and targets. */
#ifdef __SANITIZE_ADDRESS__
#define SIMULATED_RUNS "--runs=3"
#else
#define SIMULATED_RUNS "--runs=5"
#endif

static bool is_among(const char *file, int line, const json_t *lines)
{
    for (size_t i = 0; g_str_has_suffix(file, "/kernel.cu") && i < json_array_size(lines); i++)
        if (line == json_integer_value(json_array_get(lines, i)))
            return true;
    return false;
}

static bool names_one_of(const SbVariantResult *variant, const char *cause, const json_t *lines)
{
    bool named = false;
    for (const SbFinding *finding = variant->findings.items;
         finding < variant->findings.items + variant->findings.count; finding++)
        for (size_t i = 0; strcmp(sb_cause_names[finding->cause], cause) == 0 && i < finding->site_count; i++) {
            const SbSite *site = &finding->sites[i];
            named |= is_among(site->file, site->line, lines);
            for (size_t k = 0; k < site->stack_count; k++)
                named |= is_among(site->stack[k].file, site->stack[k].line, lines);
        }
    return named;
}

static void check_label(const Command *run, const SbVariantResult *variant)
{
    g_autofree char *folder = g_path_get_dirname(variant->provenance.file),
                    *path = g_build_filename(folder, "expected.json", NULL);
    json_t *labels = json_load_file(path, 0, NULL);
    const json_t *label = json_object_get(labels, variant->name), *lines = json_object_get(label, "lines");
    const char *cause = json_string_value(json_object_get(label, "cause"));
    SbCause wanted = SB_CAUSE_UNEXPLAINED;
    bool right =
        g_strcmp0(sb_verdict_names[variant->verdict], json_string_value(json_object_get(label, "verdict"))) == 0;
    if (cause) {
        g_assert_true(sb_cause_parse(cause, &wanted));
        assert_finding(run, variant, cause, 0);
        right &= !lines || names_one_of(variant, cause, lines);
    }
    right &= sb_cause_kind(wanted) == SB_KIND_DEFECT || !sb_findings_have(&variant->findings, SB_KIND_DEFECT);
    if (!right)
        g_error("%s/%s does not match its label:\n%s", variant->experiment, variant->name, run->out);
    json_decref(labels);
}

/* Returns the number of variants. `options` may end early, with NULL. */
static size_t check_run(const char *path, const char *backend, const char *const options[2])
{
    g_autoptr(Command) run = command_run("run", path, "--backend", backend, options[0], options[1], NULL);
    assert_status(run, run->status == 1);
    for (size_t i = 0; i < run->result->kernel_count; i++)
        check_label(run, &run->result->kernels[i]);
    return run->result->kernel_count;
}

static bool mentions(const char *folder, const char *file, const char *word)
{
    g_autofree char *path = g_build_filename(folder, file, NULL), *text = NULL;
    g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
    return strstr(text, word);
}

/* nvcc takes as long over a target as the simulator does, so a case that is the same on both gets one of them.
 * Half of the cases get NVRTC, which is what a user of the wheel has, and starts sooner. */
static size_t check_briefly(const char *cases)
{
    static const char *const targets[] = {"--archs=sm_80", "--archs=sm_90"};
    size_t variant_count = 0;
    g_autoptr(GDir) listing = g_dir_open(cases, 0, NULL);
    for (const char *name; (name = g_dir_read_name(listing));) {
        g_autofree char *folder = g_build_filename(cases, name, NULL);
        bool needs_both =
            mentions(folder, "expected.json", "architecture") || mentions(folder, "kernel.cu", "__CUDA_ARCH__");
        const char *target = needs_both ? NULL : targets[strlen(name) % G_N_ELEMENTS(targets)];
        g_autofree char *nvcc = g_strdup(g_getenv("SAMEBITS_NVCC"));
        if (g_str_hash(name) % 2)
            g_setenv("SAMEBITS_NVCC", "/nonexistent/nvcc", true);
        variant_count += check_run(folder, "sim", (const char *[]){SIMULATED_RUNS, target});
        if (nvcc)
            g_setenv("SAMEBITS_NVCC", nvcc, true);
        else
            g_unsetenv("SAMEBITS_NVCC");
    }
    return variant_count;
}

void check_cases(const char *folder, size_t variant_count, const char *backend)
{
    g_autofree char *cases = source_path(folder);
    bool briefly = strcmp(backend, "sim") == 0 && strcmp(folder, "tests/cases") == 0 && !g_test_thorough();
    size_t checked = briefly ? check_briefly(cases) : check_run(cases, backend, (const char *[]){NULL, NULL});
    g_assert_cmpuint(checked, ==, variant_count);
}
