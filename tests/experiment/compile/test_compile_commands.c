#include "experiment/plan/request.h"
#include "experiment/spec/compile_commands.h"
#include "support/project.h"
#include "support/trial.h"

#define REST "buffers: {x: {type: f32, count: 1, output: true}}\nlaunch: {kernel: k, grid: 1, block: 1, args: [x]}\n"
#define ENTRY(file, command) "{\"directory\": \".\", \"file\": \"../" file "\", \"command\": \"" command "\"}"

static void write_commands(Trial *trial, const char *entries)
{
    scratch_write(trial->scratch, "build/compile_commands.json", sb_pool_printf(trial->pool, "[%s]", entries), -1);
}

static SbJob *plan_with(Trial *trial, const char *source, const char *more)
{
    return trial_plan(trial, sb_pool_printf(trial->pool, "source: %s\ncompile_commands: %s\n" REST, source, more));
}

/* The options, and then the last name of each include folder. */
static const char *flags_of(Trial *trial, const SbJob *job)
{
    const SbBuild *build = ((const SbJob *)trial_expect(trial, job))->cells[0].build;
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < build->option_count; i++)
        g_string_append_printf(text, " %s", build->options[i]);
    for (size_t i = 0; i < build->include_count; i++)
        g_string_append_printf(text, " %s", strrchr(build->include[i], '/'));
    return sb_pool_strdup(trial->pool, g_strchug(text->str));
}

static void only_flags_for_the_device_are_taken(void)
{
    static const char *const cases[][2] = {
        {"/cuda/bin/nvcc -forward-unknown-to-host-compiler -DA=1 -O3 -g -Wall -fPIC -march=native -std=c++17 "
         "--generate-code=arch=compute_80,code=[sm_80] -MD -MT k.o -MF k.d -x cu -rdc=true -c ../k.cu -o k.o",
         "-DA=1 -std=c++17 -rdc=true"},
        {"CCACHE_DIR=/c ccache nvcc -arch sm_80 -gencode arch=compute_80,code=sm_80 -t4 --threads 2 -lcuda -L /l "
         "-lineinfo --fmad false -ftz=true -maxrregcount 64 -Xptxas -O1 -D B -UC -dc ../k.cu && strip -DX k.o",
         "-fmad=false -ftz=true -maxrregcount=64 -Xptxas=-O1 -DB -UC -rdc=true"},
        {"nvcc -isystem=../last -I../a,../b --include-path ../c -Xcompiler -fPIC,-DH=2,-ffast-math,-I../d "
         "-Werror all-warnings -ccbin /no/such/g++ -include pre.h ../k.cu",
         "-DH=2 -include=pre.h /a /b /c /d /last"},
        {"nvcc -forward-unknown-to-host-compiler --newer-flag ../k.cu",
         "--newer-flag -forward-unknown-to-host-compiler"},
        {"nvcc --options-file o.rsp ../k.cu", "-DS=\"a b\" -DDEEP /my é"},
        {"sccache clang++ --cuda-gpu-arch=sm_80 -std=gnu++2a -ffp-contract=off -Xarch_host -DHOST -Xarch_device -DDEV "
         "-DP=a,b -isystem../s @deep.rsp -x cuda -c ../k.cu",
         "-std=c++20 -fmad=false -DDEV -DP=a\\,b -DDEEP --expt-relaxed-constexpr --extended-lambda /s"},
    };
    g_autoptr(Trial) trial = trial_new();
    scratch_write(trial->scratch, "build/o.rsp", "\xef\xbb\xbf-I\"../my é\"\r\n'-DS=\"a b\"' -optf=deep.rsp\r\n", -1);
    scratch_write(trial->scratch, "build/deep.rsp", "-DDEEP", -1);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        write_commands(trial, sb_pool_printf(trial->pool, ENTRY("k.cu", "%s"), cases[i][0]));
        g_assert_cmpstr(flags_of(trial, plan_with(trial, "k.cu", "build")), ==, cases[i][1]);
    }
}

static void the_experiments_own_options_win(void)
{
    g_autoptr(Trial) trial = trial_new();
    write_commands(trial, "{\"directory\": \"..\", \"file\": \"k.cu\", \"arguments\": "
                          "[\"nvcc\", \"-DN=1\", \"-DM=a b\", \"-fmad=true\", \"-Xptxas=-O1\", \"-Itheirs\"]}");
    const char *own = "build\ndefines: {N: 2}\noptions: --fmad=false -Xptxas=-v\ninclude: build";
    g_assert_cmpstr(flags_of(trial, plan_with(trial, "k.cu", own)), ==,
                    "-DM=a b -Xptxas=-O1 --fmad=false -Xptxas=-v -DN=2 /build /theirs");
}

static Trial *library_trial(void)
{
    static const char *const files[][2] = {
        {"a.cu", "#include <all.h>\n#include <config.h>\n"},
        {"b.cu", "#include \"inc/config.h\"\n"},
        {"inc/all.h", "#include \"all.h\"\n # include \"kernels.cuh\"\n"},
        {"inc/kernels.cuh", "__global__ void k(float *);\n"},
        {"inc/config.h", ""},
        {"wraps_header.cu", "#include <kernels.cuh>\n"},
        {"wraps_source.cu", "#include \"b.cu\"\n"},
        {"stranger.cu", "#include <config.h>\n"},
        {"main.cpp", "#include <all.h>\n"},
    };
    Trial *trial = trial_new();
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        scratch_write(trial->scratch, files[i][0], files[i][1], -1);
    write_commands(
        trial,
        ENTRY("a.cu", "nvcc -DA -I../inc") "," ENTRY("a.cu", "nvcc -DA -I../inc -arch=sm_90") "," ENTRY(
            "a.cu",
            "gcc "
            "-E "
            "-D__"
            "CUDA_"
            "ARCH__"
            "=520 "
            "../"
            "a.cu") "," ENTRY("main.cpp",
                              "c++ -DHOST -I../inc") "," ENTRY("b.cu",
                                                               "nvcc -DSLOW -o slow.dir/b.o") "," ENTRY("b.cu",
                                                                                                        "nvcc -DFAST "
                                                                                                        "-o "
                                                                                                        "fast.dir/"
                                                                                                        "b.o"));
    return trial;
}

static void headers_and_wrappers_take_a_related_files_flags(void)
{
    static const char *const cases[][3] = {
        {"a.cu", "build", "-DA /inc"},
        {"main.cpp", "build", "-DHOST /inc"},
        {"inc/kernels.cuh", "build", "-DA /inc"},
        {"wraps_header.cu", "build", "-DA /inc"},
        {"wraps_source.cu", "{file: build, output: fast.dir}", "-DFAST"},
        {"stranger.cu", "{file: build, like: b.cu, output: slow}", "-DSLOW"},
    };
    g_autoptr(Trial) trial = library_trial();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_assert_cmpstr(flags_of(trial, plan_with(trial, cases[i][0], cases[i][1])), ==, cases[i][2]);
}

static void a_missing_or_ambiguous_source_is_refused(void)
{
    static const char *const cases[][3] = {
        {"stranger.cu", "build", "has no command for"},
        {"b.cu", "build", "has 2 commands with different flags"},
        {"b.cu", "build", "fast.dir/b.o"},
        {"inc/config.h", "build", "like: FILE"},
        {"b.cu", "{file: build, output: debug}", "with 'debug' in its output's path"},
        {"a.cu", "inc", "e.yaml:2: cannot read"},
        {"a.cu", "a.cu", "a.cu:1: this is no JSON list"},
        {"a.cu", "{like: b.cu}", "e.yaml:2: compile_commands needs a file"},
    };
    g_autoptr(Trial) trial = library_trial();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_refused(trial, plan_with(trial, cases[i][0], cases[i][1]), cases[i][2]);

    static const char *const broken[][2] = {
        {ENTRY("moved/k.cu", "nvcc"), "which does not exist, so generate it again"},
        {"{\"file\": \"k.cu\"}", "entry 1 of"},
        {ENTRY("k.cu", "nvcc '-DA"), "cannot be split into words"},
        {ENTRY("k.cu", "nvcc -optf gone.rsp"), "gone.rsp: No such file"},
        {ENTRY("k.cu", "nvcc @loop.rsp"), "name each other more than 16 deep"},
    };
    scratch_write(trial->scratch, "build/loop.rsp", "@loop.rsp", -1);
    for (size_t i = 0; i < G_N_ELEMENTS(broken); i++) {
        write_commands(trial, broken[i][0]);
        assert_refused(trial, plan_with(trial, "k.cu", "build"), broken[i][1]);
    }
}

static void the_file_is_found_from_the_source(void)
{
    g_autoptr(Trial) trial = library_trial();
    scratch_write(trial->scratch, "inc/compile_commands.json", "[]", -1);
    SbCommandChoice choice;
    g_assert_true(sb_compile_commands_find(trial->pool, scratch_path(trial->scratch, "inc/kernels.cuh"), &choice));
    g_assert_true(g_str_has_suffix(choice.file.path, "build/compile_commands.json"));
    g_assert_true(!choice.like && !choice.output);
    g_assert_true(sb_compile_commands_find(trial->pool, scratch_path(trial->scratch, "wraps_source.cu"), &choice));
    g_assert_true(g_str_has_suffix(choice.like, "b.cu"));
    g_assert_cmpstr(choice.output, ==, "slow.dir/b.o");
    g_assert_false(sb_compile_commands_find(trial->pool, scratch_path(trial->scratch, "stranger.cu"), &choice));
    g_assert_null(choice.file.path);
}

static void changed_flags_change_the_code_and_no_report_overwrites_them(void)
{
    g_autoptr(Project) project = project_new();
    scratch_write(project->scratch, "k.cu", "__global__ void k(float *x) { if (WRITES) *x = 1; }\n", -1);
    scratch_write(project->scratch, "e.yaml", "source: k.cu\ncompiler: nvrtc\ncompile_commands: build\n" REST, -1);
    scratch_write(project->scratch, "build/compile_commands.json", "[" ENTRY("k.cu", "nvcc -optf o.rsp") "]", -1);
    scratch_write(project->scratch, "build/o.rsp", "-DWRITES=1", -1);
    samebits(project, 0, "run e.yaml --backend sim --runs 2 --json r.json");
    assert_contains(project_text(project, "r.json"), "build/o.rsp");
    project_edit(project, "build/o.rsp", "=1", "=0");
    assert_contains(samebits(project, 1, "run e.yaml --backend sim --runs 2")->out, "unwritten-output");
    samebits(project, 2, "run e.yaml --backend sim --runs 2 --json build/compile_commands.json");
    assert_contains(project_text(project, "build/compile_commands.json"), "-optf");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(only_flags_for_the_device_are_taken);
    ADD_TEST(the_experiments_own_options_win);
    ADD_TEST(headers_and_wrappers_take_a_related_files_flags);
    ADD_TEST(a_missing_or_ambiguous_source_is_refused);
    ADD_TEST(the_file_is_found_from_the_source);
    ADD_TEST(changed_flags_change_the_code_and_no_report_overwrites_them);
    return g_test_run();
}
