/* The cost of a further run, beside the loop that a user would write; the digest's speed, beside a copy's; and what
 * memory the number of runs takes. */
#include <gsl/gsl_statistics_double.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/resource.h>
#include <xxhash.h>

#include "experiment/plan/inputs.h"
#include "gpu/backend/hasher.h"
#include "run/observe/observe.h"
#include "support/trial.h"

enum { REPEATS = 5, BLOCK = 256 };

static SbGpu *gpu;

#define MUST(call) g_assert_true(call)

static double now(void)
{
    return (double)g_get_monotonic_time() / G_USEC_PER_SEC;
}

static SbJob *make_job(Trial *trial, const char *kernel, uint64_t size)
{
    g_autofree char *source = source_path("tests/bench/gpu/stream.cu");
    g_autofree char *yaml =
        g_strdup_printf("source: '%s'\nblocks: [%d]\nparams: {n: %" PRIu64 "}\n"
                        "buffers: {x: {type: f32, count: n, init: uniform}, y: {type: f32, count: n, output: true}}\n"
                        "launch: [{kernel: %s, threads: n // 4, args: [x, y]}]\n",
                        source, BLOCK, size / sizeof(float), kernel);
    trial->device = gpu->device;
    SbJob *job = must_compile(trial, yaml);
    MUST(sb_inputs_load(job, NULL));
    return job;
}

/* Notes the time at two points in the middle of a cell's runs, which leaves out all that is paid once. */
typedef struct {
    uint64_t from, runs[2];
    double times[2];
} Stopwatch;

static void on_progress(void *context, G_GNUC_UNUSED const char *phase, G_GNUC_UNUSED uint32_t cell, uint64_t runs)
{
    Stopwatch *stopwatch = context;
    int point = runs > stopwatch->from;
    stopwatch->runs[point] = runs;
    stopwatch->times[point] = now();
}

static double further_run(SbJob *job, uint64_t runs, uint64_t distinct)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    Stopwatch stopwatch = {.from = runs / 4};
    SbVariantResult record = {0};
    job->runs = runs;
    g_autoptr(GError) error = NULL;
    sb_observe(pool, &(SbRunner){&sb_backend_gpu, gpu, on_progress, &stopwatch, NULL, 0}, job, &record, &error);
    g_assert_no_error(error);
    g_assert_cmpuint(record.cells[0].plain.spread.distinct, ==, distinct);
    return (stopwatch.times[1] - stopwatch.times[0]) / (double)(stopwatch.runs[1] - stopwatch.runs[0]);
}

/* Launch, copy to pinned memory, XXH3 on the host. */
static double users_loop(const SbJob *job, const char *kernel, uint64_t size, uint64_t runs, double *hashing)
{
    CUmodule module;
    CUfunction function;
    SbAddress x, y;
    void *host = sb_gpu_pinned(gpu, size, NULL), *parameters[] = {&x, &y};
    MUST(host && sb_gpu_load_module(gpu, g_bytes_get_data(job->cells[0].code->image, NULL), 0, &module, NULL) &&
         SB_GPU(gpu, NULL, cuModuleGetFunction, &function, module, kernel) &&
         sb_gpu_memory.allocate(gpu, size, &x, NULL) && sb_gpu_memory.allocate(gpu, size, &y, NULL) &&
         sb_gpu_memory.upload(gpu, x, g_bytes_get_data(job->cells[0].buffers[0].data, NULL), size, NULL));
    double start = 0;
    volatile uint64_t hash;
    for (uint64_t run = 0; run <= runs; run++) {
        start = run == 1 ? now() : start;
        MUST(SB_GPU(gpu, NULL, cuLaunchKernel, function, size / 16 / BLOCK, 1, 1, BLOCK, 1, 1, 0, gpu->stream,
                    parameters, NULL) &&
             sb_gpu_memory.download(gpu, host, y, size, NULL));
        double copied = now();
        hash = XXH3_64bits(host, size);
        *hashing = run ? *hashing + (now() - copied) / (double)runs : 0;
    }
    (void)hash;
    double seconds = (now() - start) / (double)runs;
    sb_gpu_memory.release(gpu, x);
    sb_gpu_memory.release(gpu, y);
    SB_GPU_RELEASE(gpu, cuMemFreeHost, host);
    SB_GPU_RELEASE(gpu, cuModuleUnload, module);
    return seconds;
}

static void compare_loops(const char *kernel, uint64_t size, uint64_t runs, int target)
{
    g_autoptr(Trial) trial = trial_new();
    SbJob *job = make_job(trial, kernel, size);
    double ours[REPEATS], theirs[REPEATS], hashing[REPEATS];
    for (int i = 0; i < REPEATS; i++) {
        ours[i] = further_run(job, runs, strcmp(kernel, "steady") == 0 ? 1 : runs);
        theirs[i] = users_loop(job, kernel, size, runs / 20, &hashing[i]);
    }
    sb_inputs_release(job);
    double our_median = gsl_stats_median(ours, 1, REPEATS), their_median = gsl_stats_median(theirs, 1, REPEATS);
    printf("%-9s %7" PRIu64 " KiB  samebits %8.1f us  user's loop %9.1f us (%2.0f%% hashing)  %6.1fx (target %dx)\n",
           kernel, size >> 10, 1e6 * our_median, 1e6 * their_median,
           100 * gsl_stats_median(hashing, 1, REPEATS) / their_median, their_median / our_median, target);
}

static void compare_bandwidths(void)
{
    enum { SIZE = 1 << 30, PASSES = 20 };
    SbAddress from, to;
    g_auto(SbHasher) hasher = {0};
    g_autofree void *data = g_malloc(SIZE);
    sb_pattern_fill((SbPattern){.random_mask = UINT64_MAX}, data, SIZE);
    MUST(sb_gpu_memory.allocate(gpu, SIZE, &from, NULL) && sb_gpu_memory.allocate(gpu, SIZE, &to, NULL) &&
         sb_gpu_memory.upload(gpu, from, data, SIZE, NULL) && sb_hasher_init(&hasher, gpu, from, 0, SIZE, 1, NULL));
    double seconds[2][REPEATS];
    for (int i = 0; i < 2 * REPEATS; i++) {
        double start = now();
        for (int pass = 0; pass < PASSES; pass++)
            MUST(i % 2 ? sb_hasher_enqueue(&hasher, 1, NULL) : sb_gpu_memory.copy(gpu, to, from, SIZE, NULL));
        MUST(SB_GPU(gpu, NULL, cuStreamSynchronize, gpu->stream));
        seconds[i % 2][i / 2] = (now() - start) / PASSES;
    }
    double copy = 2.0 * SIZE / gsl_stats_median(seconds[0], 1, REPEATS),
           digest = SIZE / gsl_stats_median(seconds[1], 1, REPEATS);
    printf("digest of 1 GiB %.2f TB/s, copy %.2f TB/s read plus written: %.0f%% (target 85%%)\n", digest / 1e12,
           copy / 1e12, 100 * digest / copy);
    sb_gpu_memory.release(gpu, from);
    sb_gpu_memory.release(gpu, to);
}

static double peak_memory(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return 1024.0 * (double)usage.ru_maxrss;
}

static void measure_growth(void)
{
    enum { FEW = 2000, MANY = 500000 };
    g_autoptr(Trial) trial = trial_new();
    SbJob *job = make_job(trial, "restless", 64 << 10);
    further_run(job, FEW, FEW);
    double before = peak_memory();
    further_run(job, MANY, MANY);
    printf("peak memory grows by %.0f bytes a run when each of %d runs has a new result\n",
           (peak_memory() - before) / MANY, MANY);
    sb_inputs_release(job);
}

int main(void)
{
    bool absent;
    g_autoptr(GError) error = NULL;
    g_autoptr(SbGpu) opened = gpu = sb_gpu_open(0, &absent, &error);
    if (!opened) {
        fprintf(stderr, "%s\n", error->message);
        return 2;
    }
    printf("%s, driver %s; medians of %d\n", gpu->device.name, gpu->device.driver, REPEATS);
    measure_growth();
    compare_bandwidths();
    compare_loops("steady", 256 << 20, 200, 100);
    compare_loops("steady", 4 << 20, 4000, 15);
    compare_loops("steady", 64 << 10, 20000, 3);
    compare_loops("restless", 256 << 20, 200, 50);
    return 0;
}
