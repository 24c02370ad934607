/* The monitor and its device code, with the simulator as their GPU and a mock as the Sanitizer API. */
#include "program/monitor/findings.h"
#include "run/simulation/simulation.h"
#include "support/built.h"

static Command *run_simulated(const char *const *options, const char *scene, bool is_repaired, bool has_ptx)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autofree char *program =
        built_program(SCENES_FOLDER, "-gencode=arch=compute_90,code=compute_90 -g -DCALLS_PATCHES "
                                     "-I../../../../src -DPATCHES=" SB_PATCHES_DIGEST " scenes.cu");
    g_autofree char *cubin = built_program(SCENES_FOLDER, "-cubin -arch=sm_90 scenes.cu");
    g_autofree char *ptx = built_program(SCENES_FOLDER, "-ptx -arch=sm_90 -lineinfo scenes.cu");
    g_auto(GStrv) environment = g_get_environ();
    environment = g_environ_setenv(environment, "SAMEBITS_SANITIZER_API", SB_MOCK_SANITIZER, true);
    environment = g_environ_setenv(environment, "SAMEBITS_MOCK_CUBIN", cubin, true);
    if (has_ptx)
        environment = g_environ_setenv(environment, "SAMEBITS_MOCK_PTX", ptx, true);
    /* samebits itself gets the stand-in preloaded, ahead of a sanitizer's runtime. */
    g_autofree char *sanitizer_options =
        g_strconcat("verify_asan_link_order=0:", g_environ_getenv(environment, "ASAN_OPTIONS"), NULL);
    environment = g_environ_setenv(environment, "ASAN_OPTIONS", sanitizer_options, true);

    g_auto(GStrv) check = monitor_argv(scratch, options, program, scene, is_repaired);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (const char *const *word =
             (const char *[]){"sh", "-c", "\"$@\" >\"$0/out\" 2>\"$0/err\"", scratch_path(scratch, "."), NULL};
         *word; word++)
        g_strv_builder_add(builder, *word);
    for (char **word = check; *word; word++)
        g_strv_builder_add(builder, *word);
    g_auto(GStrv) argv = g_strv_builder_end(builder);

    SbPool *pool = sb_pool_new();
    SbSimulationRequest request = {argv, environment, {.only_runs = true}, .folder = scratch_path(scratch, ".")};
    g_assert_true(sb_device_facts(90, 1, &request.settings.facts));
    SbSimulation outcome;
    g_assert_true(sb_simulate_program(pool, &request, &outcome, NULL));
    for (size_t i = 0; i < outcome.result.kernel_count; i++)
        if (outcome.result.kernels[i].findings.count > 0)
            g_error("%s: %s", outcome.result.kernels[i].name, outcome.result.kernels[i].findings.items->message);
    char *texts[2];
    g_assert_true(g_file_get_contents(scratch_path(scratch, "out"), &texts[0], NULL, NULL));
    g_assert_true(g_file_get_contents(scratch_path(scratch, "err"), &texts[1], NULL, NULL));
    Command *command = g_new(Command, 1);
    *command = (Command){pool, outcome.status, sb_pool_own(pool, texts[0], g_free),
                         .err = sb_pool_own(pool, texts[1], g_free)};
    g_test_message("%s%s", command->out, command->err);
    return with_result(command, scratch);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add_monitor_tests(run_simulated, false);
    return g_test_run();
}
