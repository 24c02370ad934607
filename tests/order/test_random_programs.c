/* Random programs are told both to the order and to its plain model, and every answer is compared. */
#include <glib.h>

#include "plain_order.h"
#include "support/command.h"

enum { PROGRAM_COUNT = 600, DEVICE_COUNT = 2, STREAM_COUNT = 6, EVENT_COUNT = 3, MOST_CALLS = 2, MOST_PER_CALL = 3 };

/* The kinds of answer, each of which must occur. */
enum {
    RACE,
    EARLY_RACE,
    HOST_RACE,
    ATOMIC_RACE,
    DEVICES_RACE,
    REVERSED_RACE,
    WAITED_RACE,
    NO_RACE,
    PRECEDES,
    UNORDERED,
    IDLE,
    READ,
    WRITTEN,
    FORGOTTEN,
    ANSWER_COUNT
};
static unsigned answers[ANSWER_COUNT];

typedef struct {
    SbOrderOp *op; /* NULL once released */
    int calls_left, times_released;
} Op;

typedef struct {
    GRand *random;
    SbOrder *order;
    PlainOrder plain;
    SbOrderStream *streams[STREAM_COUNT];
    PlainStream plain_streams[STREAM_COUNT];
    unsigned stream_ids;
    SbOrderPoint *events[EVENT_COUNT];
    Nodes plain_events[EVENT_COUNT];
    Op ops[MOST_NODES];
    int first_of_call;
    Nodes told[MOST_PER_CALL][BYTE_COUNT]; /* with what precedes them */
} Program;

static int below(Program *program, int count)
{
    return g_rand_int_range(program->random, 0, count);
}

static void release_tag(void *tag)
{
    Op *op = tag;
    g_assert_null(op->op);
    op->times_released++;
}

static void check_conflict(const SbOrderConflict *conflict, void *context)
{
    Program *program = context;
    const PlainOrder *plain = &program->plain;
    const PlainTouch *first = conflict->first_touch.site, *second = conflict->second_touch.site;
    g_assert_true(sb_order_op_tag(conflict->first) == &program->ops[first->node]);
    g_assert_true(sb_order_op_tag(conflict->second) == &program->ops[second->node]);
    g_assert_cmpint(program->ops[first->node].times_released, ==, 0);
    SbTouch told = conflict->first_touch;
    g_assert_true(told.start < told.end && told.start == conflict->second_touch.start &&
                  told.end == conflict->second_touch.end);
    g_assert_true(told.writes == first->touch.writes && told.atomic == first->touch.atomic &&
                  told.early == first->touch.early);
    const PlainNode *a = &plain->nodes[first->node], *b = &plain->nodes[second->node];
    for (uint64_t byte = told.start; byte < told.end; byte++) {
        g_assert_true(plain_races(plain, first, second, byte));
        program->told[second - plain->touches - program->first_of_call][byte] |= a->before | only(first->node);
    }
    answers[RACE]++;
    answers[EARLY_RACE] += has(b->before, first->node);
    answers[HOST_RACE] += a->by_host || b->by_host;
    answers[ATOMIC_RACE] += told.atomic;
    answers[DEVICES_RACE] += !a->by_host && !b->by_host && a->stream.device != b->stream.device;
    answers[REVERSED_RACE] += first->node > second->node;
    answers[WAITED_RACE] += !a->by_host && has(plain->host, first->node);
}

static void check_none_is_missed(const Program *program, const PlainTouch *second, const Nodes *told)
{
    for (uint64_t byte = second->touch.start; byte < second->touch.end; byte++) {
        Nodes racing = 0;
        for (const PlainTouch *first = program->plain.touches; first < second; first++)
            if (first->remembered[byte] && plain_races(&program->plain, first, second, byte))
                racing |= only(first->node);
        g_assert_true((racing & ~told[byte]) == 0);
        answers[NO_RACE] += !racing;
    }
}

static SbTouch random_range(Program *program)
{
    /* Ranges that recur, as buffers do, and ranges that cut them. */
    int step = below(program, 2) ? 8 : 1, start = step * below(program, BYTE_COUNT / step);
    int end = start + step * below(program, 24 / step);
    return (SbTouch){.start = start, .end = MIN(end, BYTE_COUNT)};
}

static void touch(Program *program, int node)
{
    PlainOrder *plain = &program->plain;
    SbTouch touches[MOST_PER_CALL];
    int count = 1 + below(program, MOST_PER_CALL);
    program->first_of_call = plain->touch_count;
    for (int i = 0; i < count; i++) {
        PlainTouch *kept = &plain->touches[plain->touch_count++];
        touches[i] = random_range(program);
        touches[i].writes = below(program, 3) == 0;
        touches[i].atomic = below(program, 3) == 0;
        touches[i].early = below(program, 2);
        touches[i].site = kept;
        *kept = (PlainTouch){.node = node, .touch = touches[i]};
        for (uint64_t byte = touches[i].start; byte < touches[i].end; byte++)
            kept->remembered[byte] = true;
    }
    memset(program->told, 0, sizeof program->told);
    sb_order_touch(program->ops[node].op, touches, count, check_conflict, program);
    program->ops[node].calls_left--;
    for (int i = 0; i < count; i++)
        check_none_is_missed(program, &plain->touches[program->first_of_call + i], program->told[i]);
}

static void finish(Program *program, Nodes nodes)
{
    for (int node = 0; node < program->plain.node_count; node++)
        while (has(nodes, node) && program->ops[node].calls_left > 0)
            touch(program, node);
}

static void release(Program *program, int node)
{
    sb_order_op_release(g_steal_pointer(&program->ops[node].op));
}

static void start(Program *program, int node, SbOrderOp *op)
{
    program->ops[node] = (Op){.op = op, .calls_left = 1 + below(program, MOST_CALLS)};
    const PlainNode *started = &program->plain.nodes[node];
    for (int other = 0; other < node; other++)
        if (program->ops[other].op) {
            g_assert_true(sb_order_precedes(program->ops[other].op, op) == has(started->before, other));
            g_assert_false(sb_order_precedes(op, program->ops[other].op));
            g_assert_true(sb_order_host_knows(program->order, program->ops[other].op) ==
                          has(program->plain.host, other));
            answers[has(started->before, other) ? PRECEDES : UNORDERED]++;
        }
    if (below(program, 3) == 0)
        return;
    finish(program, started->before | only(node));
    if (below(program, 4) > 0)
        release(program, node);
}

static void enqueue(Program *program, int stream)
{
    bool is_launch = below(program, 5) > 0, overlaps = is_launch && below(program, 3) > 0;
    int node = plain_enqueue(&program->plain, program->plain_streams[stream], is_launch, overlaps);
    start(program, node, sb_order_enqueue(program->streams[stream], is_launch, overlaps, &program->ops[node]));
}

static void access_by_host(Program *program, G_GNUC_UNUSED int stream)
{
    int node = plain_host_op(&program->plain);
    start(program, node, sb_order_host_op(program->order, &program->ops[node]));
}

static void trigger_late(Program *program, int stream)
{
    int last = plain_last_op(&program->plain, program->plain_streams[stream]);
    if (last < 0 || !program->ops[last].op || !program->plain.nodes[last].is_launch)
        return;
    program->plain.nodes[last].triggers_late = true;
    sb_order_triggers_late(program->ops[last].op);
}

static void advance_any(Program *program, G_GNUC_UNUSED int stream)
{
    int node = below(program, program->plain.node_count + 1);
    while (node < program->plain.node_count && !program->ops[node].op)
        node++;
    if (node == program->plain.node_count)
        return;
    finish(program, program->plain.nodes[node].before);
    (program->ops[node].calls_left > 0 ? touch : release)(program, node);
}

static void record(Program *program, int stream)
{
    int event = below(program, EVENT_COUNT);
    PlainStream in = program->plain_streams[stream];
    bool whole_device = below(program, 5) == 0;
    sb_order_point_free(program->events[event]);
    program->events[event] =
        whole_device ? sb_order_record_device(program->order, in.device) : sb_order_record(program->streams[stream]);
    program->plain_events[event] =
        whole_device ? plain_device(&program->plain, in.device) : plain_act(&program->plain, in, 0);
    for (int node = 0; node < program->plain.node_count; node++)
        if (program->ops[node].op)
            g_assert_true(sb_order_point_covers(program->events[event], program->ops[node].op) ==
                          has(program->plain_events[event], node));
}

static void wait_in_stream(Program *program, int stream)
{
    int event = below(program, EVENT_COUNT);
    if (!program->events[event])
        return;
    plain_act(&program->plain, program->plain_streams[stream], program->plain_events[event]);
    sb_order_stream_wait(program->streams[stream], program->events[event]);
}

static void wait_on_host(Program *program, G_GNUC_UNUSED int stream)
{
    int event = below(program, EVENT_COUNT);
    if (!program->events[event])
        return;
    finish(program, program->plain_events[event]);
    program->plain.host |= program->plain_events[event];
    sb_order_host_wait(program->order, program->events[event]);
}

/* The first streams are the devices' legacy ones, which stay. */
static void replace_stream(Program *program, int stream)
{
    bool legacy = stream < DEVICE_COUNT;
    if (legacy && program->streams[stream])
        return;
    PlainStream *plain = &program->plain_streams[stream];
    *plain = (PlainStream){program->stream_ids++, stream, SB_STREAM_LEGACY};
    if (!legacy) {
        plain->device = below(program, DEVICE_COUNT);
        plain->kind = below(program, 2) ? SB_STREAM_BLOCKING : SB_STREAM_NON_BLOCKING;
    }
    sb_order_stream_free(program->streams[stream]);
    program->streams[stream] = sb_order_stream_new(program->order, plain->device, plain->kind);
}

static void forget(Program *program, G_GNUC_UNUSED int stream)
{
    SbTouch range = random_range(program);
    sb_order_forget(program->order, range.start, range.end);
    for (int i = 0; i < program->plain.touch_count; i++)
        for (uint64_t byte = range.start; byte < range.end; byte++)
            program->plain.touches[i].remembered[byte] = false;
}

typedef struct {
    int bytes[BYTE_COUNT];
    uint64_t end;
} Pending;

static void note_pending(uint64_t from, uint64_t to, bool written, void *context)
{
    Pending *pending = context;
    g_assert_true(pending->end <= from && from < to && to <= BYTE_COUNT);
    for (pending->end = from; pending->end < to; pending->end++)
        pending->bytes[pending->end] = written ? 2 : 1;
}

static void check_pending(Program *program, G_GNUC_UNUSED int stream)
{
    SbTouch range = below(program, 2) ? random_range(program) : (SbTouch){.end = BYTE_COUNT};
    Pending pending = {0};
    sb_order_each_pending(program->order, range.start, range.end, note_pending, &pending);
    for (uint64_t byte = 0; byte < BYTE_COUNT; byte++) {
        bool inside = byte >= range.start && byte < range.end;
        g_assert_cmpint(pending.bytes[byte], ==, inside ? plain_pending(&program->plain, byte) : 0);
        answers[IDLE + pending.bytes[byte]] += inside;
    }
}

static void run_program(uint32_t seed)
{
    static void (*const calls[])(Program *, int) = {enqueue, access_by_host, trigger_late, advance_any,
                                                    record,  wait_in_stream, wait_on_host, replace_stream,
                                                    forget,  check_pending};
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autofree Program *program = g_new0(Program, 1);
    program->random = random;
    program->order = sb_order_new(release_tag);
    for (int i = 0; i < STREAM_COUNT; i++)
        replace_stream(program, i);
    /* Each program leaves out some kinds of call, so that the others can build long patterns. */
    uint32_t left_out = g_rand_int(random);
    left_out &= g_rand_int(random) & ~1U;
    int length = 8 + below(program, MOST_NODES - 8), stream = 0;
    while (program->plain.node_count < length) {
        int call = below(program, 4) ? below(program, G_N_ELEMENTS(calls)) : 0;
        stream = below(program, 2) ? stream : below(program, STREAM_COUNT);
        if (!(left_out & 1U << call))
            calls[call](program, stream);
    }
    finish(program, ~(Nodes)0);
    for (int node = 0; node < length; node++) {
        answers[FORGOTTEN] += program->ops[node].times_released;
        release(program, node);
    }
    for (int i = 0; i < STREAM_COUNT; i++)
        sb_order_stream_free(program->streams[i]);
    for (int i = 0; i < EVENT_COUNT; i++)
        sb_order_point_free(program->events[i]);
    sb_order_free(program->order);
    for (int node = 0; node < length; node++)
        g_assert_cmpint(program->ops[node].times_released, ==, program->plain.nodes[node].is_op);
}

static void every_answer_is_the_plain_models(void)
{
    uint32_t count = g_test_slow() ? 50 * PROGRAM_COUNT : PROGRAM_COUNT;
    for (uint32_t seed = 0; seed < count; seed++)
        run_program(seed);
    for (int answer = 0; answer < ANSWER_COUNT; answer++)
        g_assert_cmpuint(answers[answer], >, 100);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(every_answer_is_the_plain_models);
    return g_test_run();
}
