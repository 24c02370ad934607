/* What `trace` does around the tracer, none of which needs a GPU. */
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "program/trace/log_set.h"
#include "program/trace/names.h"
#include "program/trace/program.h"
#include "support/project.h"

static void without_a_gpu_the_program_is_simulated_unless_one_is_demanded(void)
{
    g_autoptr(Project) project = project_new();
    const Command *trace =
        project_spawn(project, "env CUDA_VISIBLE_DEVICES= samebits trace --backend gpu -- touch ran");
    assert_status(trace, 2);
    assert_contains(trace->err, "cannot use a GPU");
    g_assert_false(g_file_test("ran", G_FILE_TEST_EXISTS));

    trace = project_spawn(project, "env CUDA_VISIBLE_DEVICES= samebits trace -- touch ran");
    assert_status(trace, 2);
    assert_contains(trace->err, "so the kernels run on the simulator");
    assert_contains(trace->err, "no kernel launch was seen");
    g_assert_true(g_file_test("ran", G_FILE_TEST_EXISTS));
}

static void mistakes_are_named(void)
{
    static const char *const mistakes[][2] = {
        {"python train.py", "needs a command after --"},
        {"--", "needs a command after --"},
        {"--runs 1 -- true", "at least 2"},
        {"--backend cpu -- true", "give auto, gpu or sim"},
        {"--arch sm_80 -- true", "needs --backend sim"},
        {"--backend sim --arch sm_60 -- true", "give a GPU from sm_75"},
        {"--count 0 -- true", "at least 1"},
        {"--kernel '(' -- true", "not a regular expression"},
        {"--contract exact -- true", "give bitwise"},
        {"--allow unexplained,scan -- true", "a cause, the kernels and a reason"},
        {"--atol -1 -- true", "--atol is"},
        {"--record r --json j -- true", "--json is for a replay"},
        {"--record r --runs 5 -- true", "needs --until-diff"},
        {"--until-diff 1m -- true", "needs --record"},
        {"--json no/such/folder.json -- true", "cannot be written"},
    };
    g_autoptr(Project) project = project_new();
    for (size_t i = 0; i < G_N_ELEMENTS(mistakes); i++)
        assert_contains(samebits(project, 2, "trace %s", mistakes[i][0])->err, mistakes[i][1]);
}

static const char *failure_of(Project *project, const char *script)
{
    const char *failure;
    g_autofree char *folder = g_get_current_dir();
    g_auto(GStrv) environment = g_get_environ();
    g_assert_true(sb_tracer_install(folder, &(SbTracerSettings){0}, &environment, NULL));
    g_assert_true(sb_program_await(project->pool, (char *[]){"sh", "-c", (char *)script, "sh", "a 'b' $c", NULL},
                                   environment, NULL, &failure, NULL));
    return failure;
}

static void the_program_gets_the_tracer_and_its_ending_is_told(void)
{
    g_autoptr(Project) project = project_new();
    g_assert_null(failure_of(project, "test -s \"$CUDA_INJECTION64_PATH\" -a -s \"$" SB_TRACER_VARIABLE
                                      "\" && printf %s \"$1\" >word"));
    g_assert_cmpstr(project_text(project, "word"), ==, "a 'b' $c");
    g_assert_cmpstr(failure_of(project, "exit 3"), ==, "sh failed with exit status 3");
    g_assert_cmpstr(failure_of(project, "kill -KILL $$"), ==, "sh was ended by a signal (Killed)");

    const char *needed = project_spawn(project, "readelf --dynamic --dyn-syms --wide libsamebits-tracer.so")->out;
    assert_contains(needed, "InitializeInjection");
    g_assert_false(g_regex_match_simple("glib|gsl|libcuda|libcupti|asan| sb_| g_", needed, 0, 0));
}

static void only_records_are_replaced(void)
{
    G_GNUC_UNUSED g_autoptr(Project) project = project_new();
    g_assert_true(sb_log_set_seal("run", true, NULL) && sb_log_set_seal("run.rank1", true, NULL) &&
                  sb_log_set_seal("run.2", true, NULL));
    g_assert_true(g_file_set_contents("run.process2", "my notes", -1, NULL));
    g_autoptr(GError) error = NULL;
    g_assert_false(sb_log_set_remove("run", &error));
    assert_contains(error->message, "run.process2: is not a record");
    g_assert_true(sb_is_record("run") && sb_is_record("run.rank1"));

    g_assert_true(g_file_set_contents("run.process2", "", 0, NULL));
    int writer = open("run.rank1", O_RDONLY);
    g_assert_true(flock(writer, LOCK_SH) == 0 && !sb_log_set_remove("run", NULL) && close(writer) == 0);
    g_assert_true(sb_log_set_remove("run", NULL));
    g_assert_false(sb_is_record("run") || sb_is_record("run.rank1"));
    /* That is another command's. */
    g_assert_true(sb_is_record("run.2"));
}

static void a_record_is_whole_only_if_the_command_succeeded(void)
{
    g_autoptr(Project) project = project_new();
    for (int succeeded = 0; succeeded < 2; succeeded++) {
        SbLogSet set;
        g_assert_true(sb_log_set_seal("run", succeeded, NULL) && sb_log_set_read(project->pool, "run", &set, NULL));
        g_assert_cmpint(set.logs[0]->whole, ==, succeeded);
    }
    assert_contains(samebits(project, 2, "diff run run")->out, "Neither record holds a launch");
}

static void names_are_shortened_to_what_tells_them_apart(void)
{
    static const char *const names[][2] = {
        {"triton_scale", "triton_scale"},
        {"(anonymous namespace)::reduce<float, 256>(float const*, int)", "reduce<float, 256>"},
        {"ns::scan<ns::policy<long>::Policy90, (ns::Mode)1>(long*)", "scan<policy<long>, 1>"},
        {"at::native::elementwise_kernel<128, 2, "
         "at::native::gpu_kernel_impl_nocast<at::native::direct_copy_kernel_cuda("
         "at::TensorIteratorBase&)::{lambda()#3}::operator()() "
         "const::{lambda(long)#1}>(at::TensorIteratorBase&)::{lambda(int)#1}>(int)",
         "elementwise_kernel<direct_copy_kernel_cuda>"},
        {"a_very_long_name_that_a_code_generator_made_up_for_one_of_its_many_kernels",
         "a_very_long_name_that_a_code_generator_made_up_for_one_of_its..."},
        {"()", "()"},
    };
    g_autoptr(SbPool) pool = sb_pool_new();
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        g_assert_cmpstr(sb_short_name(pool, names[i][0]), ==, names[i][1]);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(without_a_gpu_the_program_is_simulated_unless_one_is_demanded);
    ADD_TEST(mistakes_are_named);
    ADD_TEST(the_program_gets_the_tracer_and_its_ending_is_told);
    ADD_TEST(only_records_are_replaced);
    ADD_TEST(a_record_is_whole_only_if_the_command_succeeded);
    ADD_TEST(names_are_shortened_to_what_tells_them_apart);
    return g_test_run();
}
