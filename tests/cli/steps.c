#include "cli/steps.h"

#include "support/command.h"

static Command *run_steps(const char *backend, Scratch *scratch, const char *rest)
{
    g_autofree char *source = source_path("tests/cli/steps.cu");
    g_autofree char *yaml = g_strdup_printf(
        "source: '%s'\ncompiler: nvrtc\nruns: 6\nblocks: [32, 64]\narchs: [sm_80]\nparams: {n: 200}\n%s", source, rest);
    return command_run("run", scratch_write(scratch, "e.yaml", yaml, -1), "--backend", backend, NULL);
}

static void fills_and_copies_come_between_launches(const void *backend)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write(scratch, "want.bin", (const float[]){7, 2, 4, 7}, 4 * sizeof(float));
    g_autoptr(Command) run = run_steps(
        backend, scratch,
        "buffers:\n  x: {type: f32, count: n, init: normal}\n  ones: {type: f32, count: 4, init: 1}\n"
        "  work: {type: f32, count: 4}\n  y: {type: f32, count: 4, output: true}\n"
        "variants:\n"
        "  steps:\n    reference: {files: {y: want.bin}}\n    tolerance: {ulp: 0}\n"
        "    launch: [{fill: work}, {kernel: add, grid: 1, repeat: 2, args: [ones, work, 4]},\n"
        "             {fill: y, value: 7}, {copy: work, to: y + 1, count: 1}, {copy: work, to: ones},\n"
        "             {kernel: add, grid: 1, args: [ones, work, 4]}, {copy: work + 3, to: y + 2}]\n"
        "  in_setup:\n    reference: {files: {y: want.bin}}\n"
        "    setup: [{kernel: add, grid: 1, args: [x, ones, 0]}, {fill: work, value: 7}, {fill: work + 1, count: 2, "
        "value: 2},\n"
        "            {fill: work + 2, count: 1, value: 4}]\n"
        "    launch: [{fill: y}, {kernel: add, grid: 1, args: [work, y, 4]}]\n"
        "  atomic:\n    buffers: {y: {count: 1}}\n"
        "    launch: [{fill: work}, {kernel: sum, threads: n, args: [x, work, n]}, {copy: work, to: y, count: 1}]\n"
        "  half_filled:\n"
        "    launch: [{fill: work, count: 2}, {kernel: add, grid: 1, args: [ones, work, 2]},\n"
        "             {copy: work, to: y}]\n");
    assert_verdict(run, "steps", "bitwise-reproducible", NULL);
    assert_verdict(run, "in_setup", "bitwise-reproducible", NULL);
    assert_verdict(run, "atomic", "within-tolerance", "float-atomic-order");
    assert_verdict(run, "half_filled", "racy", "uninitialized-read");
    assert_contains(run->out, "| {copy: work, to: y}]");
}

#define QUEUE                                                                         \
    "buffers:\n  x: {type: f32, count: n, init: normal}\n"                            \
    "  queue: {type: f32, count: n + 1, output: {length: lengths + 1}, order: any}\n" \
    "  lengths: {type: i32, count: 3, init: 0}\nvariants:\n"
#define CLAIM(written, claimed) "launch: {kernel: claim, grid: 1, args: [queue, lengths + 1, " written ", " claimed "]}"

static void only_a_queues_valid_part_counts(const void *backend)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Command) run = run_steps(
        backend, scratch,
        QUEUE "  queue:\n    launch: {kernel: enqueue, threads: n, args: [x, queue, lengths + 1, n, 0]}\n"
              "    reference: {launch: {kernel: in_order, grid: 1, block: 1, args: [x, queue, lengths + 1, n]}}\n"
              "  loses_some:\n    launch: {kernel: enqueue, threads: n, args: [x, queue, lengths + 1, n, 0.5]}\n"
              "    reference: {launch: {kernel: in_order, grid: 1, block: 1, args: [x, queue, lengths + 1, n]}}\n"
              "  exact: {launch: {<<: &claim {kernel: claim, grid: 1}, args: [queue, lengths + 1, 9, 9]}}\n"
              "  hole: {launch: {<<: *claim, args: [queue, lengths + 1, 8, 9]}}\n"
              "  pairs: {buffers: {queue: {output: {length: lengths + 1, each: 2}}},\n"
              "          launch: {<<: *claim, args: [queue, lengths + 1, 9, 5]}}\n"
              "  zeros_differ: {launch: {<<: *claim, args: [queue, lengths + 1, 9, block / 32]}}\n"
              "  too_long: {launch: {<<: *claim, args: [queue, lengths + 1, 9, n + 2]}}\n"
              "  negative: {launch: {<<: *claim, args: [queue, lengths + 1, 9, -1]}}\n");
    g_assert_true(assert_verdict(run, "queue", "within-tolerance", "atomic-order")->passed);
    assert_verdict(run, "loses_some", "mismatch", "reference");
    assert_verdict(run, "exact", "bitwise-reproducible", NULL);
    assert_verdict(run, "hole", "racy", "unwritten-output");
    assert_verdict(run, "pairs", "racy", "unwritten-output");
    assert_verdict(run, "zeros_differ", "mismatch", "block-size");
    assert_verdict(run, "too_long", "error", "illegal-access");
    assert_verdict(run, "negative", "error", "illegal-access");
    assert_contains(run->out, "lengths[1] gives queue a length of 202, but it has room for 201");
    assert_contains(run->out, "a length of -1");
}

static void a_reference_file_gives_a_queue_its_length(const void *backend)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write(scratch, "want.bin", (const float[]){0, 0, 0}, 3 * sizeof(float));
    g_autoptr(Command) run = run_steps(backend, scratch,
                                       "reference: {files: {queue: want.bin}}\n" QUEUE
                                       "  right: {" CLAIM("9", "3") "}\n  longer: {" CLAIM("9", "4") "}\n");
    assert_verdict(run, "right", "bitwise-reproducible", NULL);
    assert_verdict(run, "longer", "mismatch", "reference");
}

static void buffers_hold_pointers_to_others(const void *backend)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write(scratch, "want.bin", (const float[]){0, 2, 3, 0}, 4 * sizeof(float));
    g_autoptr(Command) run =
        run_steps(backend, scratch,
                  "buffers:\n  x: {type: f32, count: 4, init: i}\n  y: {type: f32, count: 4, init: 0, output: true}\n"
                  "  job: {type: u64, count: 3, init: 2, pointers: {0: x + 2, 16: y + 1}}\n"
                  "  jobs: {type: u8, count: 16, pointers: [job, job]}\n"
                  "reference: {files: {y: want.bin}}\n"
                  "variants:\n"
                  "  held: {launch: {kernel: add_held, grid: 1, args: [jobs]}}\n"
                  "  from_data: {buffers: {job: {init: 2 * i}}, launch: {kernel: add_held, grid: 1, args: [jobs]}}\n"
                  "  racing: {launch: {kernel: add_held, grid: 2, args: [jobs]}}\n");
    assert_verdict(run, "held", "bitwise-reproducible", NULL);
    assert_verdict(run, "from_data", "bitwise-reproducible", NULL);
    assert_verdict(run, "racing", "racy", "data-race");
}

void add_step_tests(const char *backend)
{
    g_test_add_data_func("/steps/buffers_hold_pointers_to_others", backend, buffers_hold_pointers_to_others);
    g_test_add_data_func("/steps/fills_and_copies_come_between_launches", backend,
                         fills_and_copies_come_between_launches);
    g_test_add_data_func("/steps/only_a_queues_valid_part_counts", backend, only_a_queues_valid_part_counts);
    g_test_add_data_func("/steps/a_reference_file_gives_a_queue_its_length", backend,
                         a_reference_file_gives_a_queue_its_length);
}
