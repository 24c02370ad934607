#include <glib/gstdio.h>

#include "experiment/compile/compile.h"
#include "experiment/compile/toolkit.h"
#include "support/trial.h"

static const char program[] =
    "\xef\xbb\xbf#include <cassert>\r\n#include <cstdio>\r\n#include <stdint.h>\r\n"
    "#include \"scale.h\"\r\n"
    "namespace outer { namespace {\r\n"
    "template <class T, int B> __global__ void fill(T *x) { assert(x); *x = scale() * B; }\r\n"
    "} }\r\n"
    "static __global__ void plain(float *x) { *x = uint8_t(VALUE); }\r\n"
    "template <class T> void start(T *x) { plain<<<1, 1>>>(x); }\r\n"
    "template void start<float>(float *);\r\n"
    "int main()\r\n{\r\n#ifdef ANY\r\n    puts(\"}\");\r\n#endif\r\n"
    "    plain<<<1, 1>>>(0);\r\n    return cudaDeviceSynchronize();\r\n}\r\n";

#define OUTPUT "buffers: {x: {type: f32, count: 1, output: true}}\n"
#define TEMPLATE "launch: {kernel: 'outer::fill<float, ${block}>', grid: 1, args: [x]}\n"
#define PLAIN "launch: {kernel: plain, grid: 1, args: [x]}\n"

static Trial *program_trial(void)
{
    Trial *trial = trial_new();
    scratch_write(trial->scratch, "my $(code), é/k.cu", program, -1);
    scratch_write(trial->scratch, "my headers, too/scale.h", "\xef\xbb\xbf__device__ int scale() { return 3; }\n", -1);
    return trial;
}

static const char *experiment(Trial *trial, const char *compiler, const char *rest)
{
    return sb_pool_printf(trial->pool,
                          "source: my $(code), é/k.cu\ninclude: my headers, too\ndefines: {VALUE: 2}\n" OUTPUT
                          "compiler: %s\n%s",
                          compiler, rest);
}

static const char *ptx_of(const SbJob *job)
{
    if (job->failures.count)
        g_error("%s", job->failures.items[0].message);
    return g_bytes_get_data(job->cells[0].code->image, NULL);
}

static void a_whole_program_gives_its_kernels(const void *compiler)
{
    g_autoptr(Trial) trial = program_trial(), elsewhere = program_trial();
    const char *yaml = experiment(trial, compiler, TEMPLATE "setup: {kernel: plain, grid: 1, args: [x]}\n");
    const SbJob *job = must_compile(trial, yaml);
    assert_contains(ptx_of(job), "__assertfail");
    assert_contains(ptx_of(job), ".loc");
    const SbCell *cell = &job->cells[0];
    assert_contains(cell->code->kernels[cell->launches[0].kernel].entry, "4fillIfLi256E");
    g_assert_cmpuint(cell->code->kernel_count, ==, 2);
    g_assert_cmpuint(job->provenance.source_count, ==, 3);
    g_assert_true(g_str_has_suffix(job->provenance.sources[2].name, "/scale.h"));
    g_assert_cmpint(g_ascii_strncasecmp(job->provenance.compiler, compiler, strlen(compiler)), ==, 0);
    g_assert_true(sb_digest_equal(cell->code->digest, must_compile(elsewhere, yaml)->cells[0].code->digest));

    scratch_write(trial->scratch, "my headers, too/scale.h", "__device__ int scale() { return 5; }\n", -1);
    g_assert_false(sb_digest_equal(cell->code->digest, must_compile(trial, yaml)->cells[0].code->digest));
}

static void mistakes_are_the_compilers_words(const void *compiler)
{
    g_autoptr(Trial) trial = program_trial();
    assert_refused(
        trial, trial_compile(trial, experiment(trial, compiler, "launch: {kernel: 'outer::full<int, 1>', grid: 1}\n")),
        "has no kernel outer::full<int, 1>; the kernels are outer::fill<class T, int B>, plain");
    scratch_write(trial->scratch, "my headers, too/scale.h", "\n__device__ int scale() { return oops; }\n", -1);
    const SbJob *job = must_compile(trial, experiment(trial, compiler, PLAIN "archs: [sm_80, sm_90]\n"));
    g_assert_cmpuint(job->failures.count, ==, 1);
    const SbFinding *failure = &job->failures.items[0];
    g_assert_cmpint(failure->cause, ==, SB_CAUSE_COMPILE);
    assert_contains(failure->message, "identifier \"oops\" is undefined");
    g_assert_null(strstr(failure->message, "unit.cu"));
    g_assert_true(g_str_has_suffix(failure->sites[0].file, "/scale.h") && failure->sites[0].line == 2);
}

static void toolkit_headers_are_told_from_the_users(const void *compiler)
{
    g_autoptr(Trial) trial = trial_new();
    scratch_write(trial->scratch, "k.cu",
                  "#include <cuda_fp16.h>\n__global__ void plain(float *x) { *x = __float2half(*x); }\n", -1);
    const SbJob *job = must_compile(
        trial, sb_pool_printf(trial->pool, "source: k.cu\ncompiler: %s\n" OUTPUT PLAIN, (const char *)compiler));
    const SbCode *code = job->cells[0].code;
    const char *header = sb_pool_printf(trial->pool, "%s/cuda_fp16.h", code->toolkit_folders[0]);
    g_assert_true(g_file_test(header, G_FILE_TEST_EXISTS));
    /* NVRTC gives no lines for this header. */
    if (strcmp(compiler, "nvcc") == 0)
        assert_contains(ptx_of(job), header);
    g_assert_cmpuint(job->provenance.source_count, ==, 2);
}

static void jobs_and_cells_share_a_build(void)
{
    g_autoptr(Trial) trial = program_trial();
    const char *yaml = experiment(trial, "nvrtc", PLAIN "blocks: [32, 64]\narchs: [sm_80, sm_90]\n");
    SbJob *jobs[] = {must_plan(trial, yaml), must_plan(trial, yaml)};
    GError *errors[2] = {0};
    sb_compile_jobs(trial->pool, jobs, 2, &trial->device, errors);
    g_assert_true(!errors[0] && !errors[1]);
    g_assert_true(jobs[0]->cells[0].code == jobs[1]->cells[2].code);
    g_assert_cmpstr(jobs[0]->cells[0].code->target, ==, "sm_80");
    g_assert_cmpstr(jobs[0]->cells[1].code->target, ==, "sm_90");
}

static const char family[] =
    "template <int N> __global__ void k(float *x) { static_assert(N != 13); assert(x); *x = N; }\n";

/* One job for each of three instances, compiled at once. */
static void compile_instances(Trial *trial, const int *numbers, SbJob **jobs)
{
    GError *errors[3] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(errors); i++)
        jobs[i] = must_plan(trial, sb_pool_printf(trial->pool,
                                                  "source: k.cu\ncompiler: nvrtc\n" OUTPUT
                                                  "launch: {kernel: k<%d>, grid: 1, args: [x]}\n",
                                                  numbers[i]));
    g_setenv("SAMEBITS_THREADS", "1", true);
    sb_compile_jobs(trial->pool, jobs, G_N_ELEMENTS(errors), &trial->device, errors);
    g_unsetenv("SAMEBITS_THREADS");
    g_assert_true(!errors[0] && !errors[1] && !errors[2]);
}

static void templates_share_a_compilation_but_not_a_digest_or_a_mistake(void)
{
    g_autoptr(Trial) trial = trial_new(), other = trial_new();
    scratch_write(trial->scratch, "k.cu", family, -1);
    scratch_write(other->scratch, "k.cu", family, -1);
    SbJob *together[3], *apart[3];
    compile_instances(trial, (int[]){1, 2, 3}, together);
    compile_instances(other, (int[]){13, 3, 4}, apart);
    const SbCell *shared = &together[2]->cells[0], *alone = &apart[1]->cells[0];
    g_assert_cmpuint(shared->code->kernel_count, ==, 3);
    assert_contains(shared->code->kernels[shared->launches[0].kernel].entry, "ILi3E");
    g_assert_cmpuint(apart[0]->failures.count, ==, 1);
    g_assert_cmpuint(alone->code->kernel_count, ==, 1);
    g_assert_true(sb_digest_equal(shared->code->digest, alone->code->digest));
    g_assert_false(sb_digest_equal(shared->code->digest, together[1]->cells[0].code->digest));

    /* The bits of 3.0f and of 2.0f: only the kernel that is launched keeps its body. */
    g_assert_true(g_regex_match_simple("1077936128|0f40400000", ptx_of(together[2]), 0, 0));
    g_assert_false(g_regex_match_simple("1073741824|0f40000000", ptx_of(together[2]), 0, 0));
}

static size_t file_size(const char *path)
{
    GStatBuf status;
    return g_stat(path, &status) == 0 ? (size_t)status.st_size : 0;
}

static void the_cache_spares_the_compiler_and_never_fails_a_job(void)
{
    g_autoptr(Trial) trial = program_trial();
    const char *calls = scratch_path(trial->scratch, "nvcc.calls"), *cache = scratch_path(trial->scratch, "cache");
    g_autofree char *real = g_shell_quote(sb_toolkit_nvcc(trial->pool).path);
    const char *counter = scratch_write(
        trial->scratch, "nvcc",
        sb_pool_printf(trial->pool, "#!/bin/sh\n[ \"$1\" = --version ] || echo >>\"$0.calls\"\nexec %s \"$@\"\n", real),
        -1);
    g_assert_cmpint(g_chmod(counter, 0700), ==, 0);
    g_setenv("SAMEBITS_NVCC", counter, true);
    g_setenv("SAMEBITS_CACHE", cache, true);
    const char *yaml = experiment(trial, "nvcc", TEMPLATE);

    const char *first = ptx_of(must_compile(trial, yaml));
    g_assert_cmpstr(ptx_of(must_compile(trial, yaml)), ==, first);
    g_assert_cmpuint(file_size(calls), ==, 1);

    g_autoptr(GDir) entries = g_dir_open(cache, 0, NULL);
    scratch_write(trial->scratch, sb_pool_printf(trial->pool, "cache/%s", g_dir_read_name(entries)), first, -1);
    assert_contains(ptx_of(must_compile(trial, yaml)), ".entry");
    g_assert_cmpuint(file_size(calls), ==, 2);

    g_setenv("SAMEBITS_CACHE", scratch_path(trial->scratch, "k.cu/not a folder"), true);
    assert_contains(ptx_of(must_compile(trial, yaml)), ".entry");
    g_setenv("SAMEBITS_CACHE", SB_BINARY_DIR "/cache", true);
    g_unsetenv("SAMEBITS_NVCC");
}

static void without_nvcc_nvrtc_is_used(void)
{
    g_autoptr(Trial) trial = program_trial();
    g_setenv("SAMEBITS_NVCC", scratch_path(trial->scratch, "absent"), true);
    assert_contains(must_compile(trial, experiment(trial, "null", PLAIN))->provenance.compiler, "NVRTC");
    assert_refused(trial, trial_compile(trial, experiment(trial, "nvcc", PLAIN)), "which is not a program");
    g_unsetenv("SAMEBITS_NVCC");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/sources/nvcc/a-whole-program-gives-its-kernels", "nvcc", a_whole_program_gives_its_kernels);
    g_test_add_data_func("/sources/nvrtc/a-whole-program-gives-its-kernels", "nvrtc",
                         a_whole_program_gives_its_kernels);
    g_test_add_data_func("/sources/nvcc/mistakes-are-the-compilers-words", "nvcc", mistakes_are_the_compilers_words);
    g_test_add_data_func("/sources/nvrtc/mistakes-are-the-compilers-words", "nvrtc", mistakes_are_the_compilers_words);
    g_test_add_data_func("/sources/nvcc/toolkit-headers", "nvcc", toolkit_headers_are_told_from_the_users);
    g_test_add_data_func("/sources/nvrtc/toolkit-headers", "nvrtc", toolkit_headers_are_told_from_the_users);
    g_test_add_func("/sources/jobs-and-cells-share-a-build", jobs_and_cells_share_a_build);
    g_test_add_func("/sources/templates-share-a-compilation",
                    templates_share_a_compilation_but_not_a_digest_or_a_mistake);
    g_test_add_func("/sources/the-cache-spares-the-compiler", the_cache_spares_the_compiler_and_never_fails_a_job);
    g_test_add_func("/sources/without-nvcc-nvrtc-is-used", without_nvcc_nvrtc_is_used);
    return g_test_run();
}
