/* Long programs, which must not leave the order holding ever more. With `-m perf` they are a million steps long, and
 * `--verbose` prints what a step costs. */
#include <glib.h>
#include <malloc.h>

#include "order/order.h"
#include "support/command.h"

enum { SLICE = 64, RING_SLICES = 500, STREAM_COUNT = 4 };

typedef struct {
    SbOrder *order;
    SbOrderStream *streams[STREAM_COUNT];
    size_t held, conflicts, pending_runs;
} Program;

static void release_tag(void *tag)
{
    ((Program *)tag)->held--;
}

static void count_conflict(G_GNUC_UNUSED const SbOrderConflict *conflict, void *context)
{
    ((Program *)context)->conflicts++;
}

static void count_run(G_GNUC_UNUSED uint64_t start, G_GNUC_UNUSED uint64_t end, G_GNUC_UNUSED bool written,
                      void *context)
{
    ((Program *)context)->pending_runs++;
}

/* It reads a table that all share, and writes a slice. */
static void launch(Program *program, SbOrderStream *stream, uint64_t slice, bool overlaps)
{
    SbTouch touches[] = {{.end = SLICE, .early = true},
                         {.start = (slice + 1) * SLICE, .end = (slice + 2) * SLICE, .writes = true}};
    SbOrderOp *op = sb_order_enqueue(stream, true, overlaps, program);
    program->held++;
    sb_order_touch(op, touches, G_N_ELEMENTS(touches), count_conflict, program);
    sb_order_op_release(op);
}

/* The host waits if `waiter` is NULL. */
static void wait_for(Program *program, SbOrderStream *waiter, SbOrderStream *stream)
{
    SbOrderPoint *point = sb_order_record(stream);
    if (waiter)
        sb_order_stream_wait(waiter, point);
    else
        sb_order_host_wait(program->order, point);
    sb_order_point_free(point);
}

static void same_bytes(Program *program, uint64_t step)
{
    launch(program, program->streams[step % STREAM_COUNT], step % STREAM_COUNT, false);
}

static void dependent_launches(Program *program, G_GNUC_UNUSED uint64_t step)
{
    launch(program, program->streams[0], 0, true);
}

static void ring_buffer(Program *program, uint64_t step)
{
    launch(program, program->streams[0], step % RING_SLICES, false);
    program->pending_runs = 0;
    sb_order_each_pending(program->order, SLICE, UINT64_MAX, count_run, program);
    g_assert_cmpuint(program->pending_runs, ==, 1);
}

static void new_bytes_and_waits(Program *program, uint64_t step)
{
    launch(program, program->streams[0], step, false);
    wait_for(program, NULL, program->streams[0]);
}

/* As the launches of a graph do. */
static void forked_streams(Program *program, uint64_t step)
{
    SbOrderStream *stream = sb_order_stream_new(program->order, 0, SB_STREAM_NON_BLOCKING);
    wait_for(program, stream, program->streams[0]);
    launch(program, stream, step % RING_SLICES, false);
    wait_for(program, program->streams[0], stream);
    sb_order_stream_free(stream);
}

static void streams_on_freed_memory(Program *program, uint64_t step)
{
    SbOrderStream *stream = sb_order_stream_new(program->order, 0, SB_STREAM_BLOCKING);
    launch(program, stream, step, false);
    sb_order_stream_free(stream);
    sb_order_forget(program->order, 0, UINT64_MAX);
}

typedef struct {
    const char *name;
    void (*step)(Program *program, uint64_t step);
    size_t most_held;
} Pattern;

static const Pattern patterns[] = {
    {"same_bytes", same_bytes, STREAM_COUNT},        {"dependent_launches", dependent_launches, 2},
    {"ring_buffer", ring_buffer, RING_SLICES},       {"new_bytes_and_waits", new_bytes_and_waits, 64},
    {"forked_streams", forked_streams, RING_SLICES}, {"streams_on_freed_memory", streams_on_freed_memory, 0},
};

static uint64_t step_count(void)
{
    return g_test_perf() ? 1000000 : 20000;
}

static void begin(Program *program)
{
    *program = (Program){.order = sb_order_new(release_tag)};
    for (int i = 0; i < STREAM_COUNT; i++)
        program->streams[i] = sb_order_stream_new(program->order, 0, SB_STREAM_NON_BLOCKING);
    g_test_timer_start();
}

static void end(Program *program)
{
    g_test_message("%.2f us per step", g_test_timer_elapsed() * 1e6 / (double)step_count());
    for (int i = 0; i < STREAM_COUNT; i++)
        sb_order_stream_free(program->streams[i]);
    sb_order_free(program->order);
    g_assert_cmpuint(program->held, ==, 0);
}

static size_t allocated(void)
{
    struct mallinfo2 usage = mallinfo2();
    return usage.uordblks + usage.hblkhd;
}

static void stays_bounded(const void *data)
{
    enum { SLACK = 64 * 1024 };
    const Pattern *pattern = data;
    Program program;
    begin(&program);
    size_t warm = 0;
    for (uint64_t step = 0; step < step_count(); step++) {
        pattern->step(&program, step);
        g_assert_cmpuint(program.held, <=, pattern->most_held);
        warm = step == RING_SLICES ? allocated() : warm;
    }
    g_assert_cmpuint(allocated(), <=, warm + SLACK);
    g_assert_cmpuint(program.conflicts, ==, 0);
    end(&program);
}

static void a_launch_with_scattered_ranges_is_remembered_exactly(void)
{
    Program program;
    uint64_t count = step_count();
    g_autofree SbTouch *touches = g_new(SbTouch, count);
    for (uint64_t i = 0; i < count; i++) {
        uint64_t start = i * 7919 % count * 8;
        touches[i] = (SbTouch){.start = start, .end = start + 4, .writes = true};
    }
    begin(&program);
    for (int i = 0; i < 2; i++) {
        SbOrderOp *op = sb_order_enqueue(program.streams[i], true, false, &program);
        program.held++;
        sb_order_touch(op, i ? &(SbTouch){.end = UINT64_MAX} : touches, i ? 1 : count, count_conflict, &program);
        sb_order_op_release(op);
    }
    g_assert_cmpuint(program.conflicts, ==, count);
    wait_for(&program, NULL, program.streams[1]);
    sb_order_each_pending(program.order, 0, UINT64_MAX, count_run, &program);
    g_assert_cmpuint(program.pending_runs, ==, count);
    g_assert_cmpuint(program.held, ==, 1);
    end(&program);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++) {
        g_autofree char *path = g_strconcat("/stays_bounded/", patterns[i].name, NULL);
        g_test_add_data_func(path, &patterns[i], stays_bounded);
    }
    ADD_TEST(a_launch_with_scattered_ranges_is_remembered_exactly);
    return g_test_run();
}
