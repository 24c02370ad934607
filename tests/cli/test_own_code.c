/* The verdict is on the code that the user's own build would make today. */
#include "support/project.h"

#define RUN "run k.yaml --backend sim"

/* Its kernel races unless SAFE is true. */
static Project *project_with(const char *preamble, const char *settings)
{
    Project *project = project_new();
    scratch_write(project->scratch, "k.cu",
                  sb_pool_printf(project->pool,
                                 "%s\n__global__ void k(int *y) { y[SAFE ? threadIdx.x : 0] = threadIdx.x; }\n",
                                 preamble),
                  -1);
    scratch_write(project->scratch, "k.yaml",
                  sb_pool_printf(project->pool,
                                 "source: k.cu\nruns: 2\nbuffers: {y: {type: i32, count: 64, init: 0, output: true}}\n"
                                 "launch: {kernel: k, grid: 1, block: 64, args: [y]}\n%s\n",
                                 settings),
                  -1);
    return project;
}

static void a_changed_options_file_is_compiled_again(void)
{
    g_autoptr(Project) project = project_with("", "options: [--options-file, flags]");
    scratch_write(project->scratch, "flags", "-DSAFE=1\n", -1);
    samebits(project, 0, RUN);
    project_edit(project, "flags", "1", "0");
    samebits(project, 1, RUN);
}

static void a_header_that_appears_is_compiled(void)
{
    static const char *const compilers[] = {"compiler: nvcc", "compiler: nvrtc"};
    for (size_t i = 0; i < G_N_ELEMENTS(compilers); i++) {
        g_autoptr(Project) project =
            project_with("#if __has_include(\"fast.h\")\n#define SAFE 0\n#else\n#define SAFE 1\n#endif", compilers[i]);
        samebits(project, 0, RUN);
        scratch_write(project->scratch, "fast.h", "", -1);
        samebits(project, 1, RUN);
    }
}

static void the_compilers_environment_is_part_of_the_build(void)
{
    g_autoptr(Project) project = project_with("", "");
    scratch_write(project->scratch, "flags", "-DSAFE=1\n", -1);
    const char *line = "env 'NVCC_APPEND_FLAGS=--options-file flags' samebits " RUN;
    assert_status(project_spawn(project, line), 0);
    project_edit(project, "flags", "1", "0");
    assert_status(project_spawn(project, line), 1);
}

static void the_users_header_comes_before_the_toolkits(void)
{
    g_autoptr(Project) project =
        project_with("#include <cuda_fp16.h>\n#ifndef SAFE\n#define SAFE 1\n#endif", "include: ['my $HOME, #1: `x`']");
    scratch_write(project->scratch, "my $HOME, #1: `x`/cuda_fp16.h", "#define SAFE 0\n", -1);
    samebits(project, 1, RUN);
}

static void an_output_that_no_launch_is_given_is_refused(void)
{
    g_autoptr(Project) project = project_with("#define SAFE 1", "compiler: nvrtc");
    project_edit(project, "k.yaml", "buffers: {", "buffers: {z: {type: i32, count: 4, init: 0, output: true}, ");
    assert_contains(samebits(project, 2, RUN)->err, "k.yaml:3: no launch of the variant default is given the output z");
}

static void a_reference_that_is_given_no_output_is_refused(void)
{
    g_autoptr(Project) project = project_with(
        "#define SAFE 1", "compiler: nvrtc\nreference: {launch: {kernel: k, grid: 1, block: 64, args: [z]}}");
    project_edit(project, "k.yaml", "buffers: {", "buffers: {z: {type: i32, count: 64, init: 0}, ");
    assert_contains(samebits(project, 2, RUN)->err, "the reference is given no output");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(a_changed_options_file_is_compiled_again);
    ADD_TEST(a_header_that_appears_is_compiled);
    ADD_TEST(the_compilers_environment_is_part_of_the_build);
    ADD_TEST(the_users_header_comes_before_the_toolkits);
    ADD_TEST(an_output_that_no_launch_is_given_is_refused);
    ADD_TEST(a_reference_that_is_given_no_output_is_refused);
    return g_test_run();
}
