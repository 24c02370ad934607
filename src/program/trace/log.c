#include "program/trace/log.h"

#include <stdio.h>

#include "base/types.h"

enum { MOST_REACHES = 1 << 16 };

bool sb_is_record(const char *path)
{
    char magic[sizeof SB_RECORD_MAGIC] = "";
    FILE *file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "re") : NULL;
    if (!file)
        return false;
    bool read = fread(magic, sizeof magic - 1, 1, file) == 1;
    fclose(file);
    return read && strcmp(magic, SB_RECORD_MAGIC) == 0;
}

const char *sb_log_kernel_name(const SbLog *log, SbKernelId kernel)
{
    return log->texts[log->kernels[kernel]->name];
}

static bool is_optional_text(const SbLog *log, SbTextId id)
{
    return id < log->text_count;
}

static bool is_text(const SbLog *log, SbTextId id)
{
    return id > 0 && id < log->text_count;
}

static bool is_kernel(const SbLog *log, SbKernelId id)
{
    return id > 0 && id < log->kernel_count;
}

static bool check_text(G_GNUC_UNUSED const SbLog *log, const void *frame)
{
    const SbFrame *head = frame;
    return memchr(head + 1, 0, head->size - sizeof *head);
}

static bool check_kernel(const SbLog *log, const void *frame)
{
    const SbKernelFrame *kernel = frame;
    return is_text(log, kernel->name) && is_optional_text(log, kernel->library);
}

static bool check_skipped(const SbLog *log, const void *frame)
{
    const SbSkippedFrame *skipped = frame;
    return is_kernel(log, skipped->kernel) && is_text(log, skipped->reason);
}

static bool check_problem(const SbLog *log, const void *frame)
{
    return is_text(log, ((const SbProblemFrame *)frame)->message);
}

static bool check_launch(const SbLog *log, const void *frame)
{
    const SbLaunchFrame *launch = frame;
    if (!is_kernel(log, launch->kernel) || !is_optional_text(log, launch->range) ||
        !is_optional_text(log, launch->unobserved) || launch->reach_count > MOST_REACHES ||
        launch->frame.size < sizeof *launch + launch->argument_count * sizeof(SbArgumentDigest) +
                                 launch->reach_count * sizeof(SbReach) + launch->write_count * sizeof(SbWrite))
        return false;
    const SbWrite *writes = sb_launch_writes(launch);
    for (uint32_t i = 0; i < launch->write_count; i++)
        if (writes[i].reach >= launch->reach_count || (i > 0 && writes[i].reach <= writes[i - 1].reach))
            return false;
    return true;
}

static bool check_copy(G_GNUC_UNUSED const SbLog *log, const void *frame)
{
    return ((const SbCopyFrame *)frame)->kind < SB_COPY_KIND_END;
}

static bool check_output(const SbLog *log, const void *frame)
{
    const SbOutputFrame *output = frame;
    const SbSums *sums = &output->totals.sums;
    uint64_t room = output->frame.size - sizeof *output, digests_size = output->runs * sizeof(SbDigest);
    return output->type < SB_TYPE_COUNT && output->typing < SB_TYPED_END && is_optional_text(log, output->name) &&
           (output->name || (output->place.argument != SB_NO_ARGUMENT && !output->place.node)) && output->runs > 0 &&
           digests_size <= room && output->count <= (room - digests_size) / sizeof(uint64_t) * 64 &&
           memchr(output->tolerance.basis, 0, sizeof output->tolerance.basis) &&
           g_utf8_validate(output->tolerance.basis, -1, NULL) && sums->outside <= sums->differing;
}

static bool check_replayed_launch(const SbLog *log, const SbReplayFrame *replay)
{
    return is_kernel(log, replay->kernel) && is_optional_text(log, replay->range) && is_text(log, replay->device);
}

static bool check_replay(const SbLog *log, const void *frame)
{
    const SbReplayFrame *replay = frame;
    return check_replayed_launch(log, replay) && replay->runs > 0 &&
           replay->frame.size >= sizeof *replay + replay->runs * sizeof(SbDigest);
}

static bool check_fault(const SbLog *log, const void *frame)
{
    const SbFaultFrame *fault = frame;
    return check_replayed_launch(log, &fault->replay) && is_text(log, fault->message);
}

static bool check_tuned(const SbLog *log, const void *frame)
{
    return is_kernel(log, ((const SbTunedFrame *)frame)->kernel);
}

static const struct {
    size_t size;
    bool (*check)(const SbLog *log, const void *frame);
} kinds[SB_FRAME_KIND_END] = {
    [SB_FRAME_TEXT] = {sizeof(SbFrame), check_text},
    [SB_FRAME_KERNEL] = {sizeof(SbKernelFrame), check_kernel},
    [SB_FRAME_SKIPPED] = {sizeof(SbSkippedFrame), check_skipped},
    [SB_FRAME_PROBLEM] = {sizeof(SbProblemFrame), check_problem},
    [SB_FRAME_END] = {sizeof(SbFrame), NULL},
    [SB_FRAME_CUT] = {sizeof(SbFrame), NULL},
    [SB_FRAME_LAUNCH] = {sizeof(SbLaunchFrame), check_launch},
    [SB_FRAME_COPY] = {sizeof(SbCopyFrame), check_copy},
    [SB_FRAME_OUTPUT] = {sizeof(SbOutputFrame), check_output},
    [SB_FRAME_REPLAY] = {sizeof(SbReplayFrame), check_replay},
    [SB_FRAME_FAULT] = {sizeof(SbFaultFrame), check_fault},
    [SB_FRAME_SIMULATED] = {sizeof(SbFrame), NULL},
    [SB_FRAME_MARKED] = {sizeof(SbFrame), NULL},
    [SB_FRAME_NODES_VARIED] = {sizeof(SbFrame), NULL},
    [SB_FRAME_WORKSPACE] = {sizeof(SbWorkspaceFrame), NULL},
    [SB_FRAME_TUNED] = {sizeof(SbTunedFrame), check_tuned},
};

static bool is_sound(const SbLog *log, const SbFrame *frame)
{
    return frame->kind > 0 && frame->kind < SB_FRAME_KIND_END && frame->size % SB_LOG_ALIGNMENT == 0 &&
           frame->size >= kinds[frame->kind].size &&
           (!kinds[frame->kind].check || kinds[frame->kind].check(log, frame));
}

static void add_frame(SbPool *pool, SbLog *log, const SbFrame *frame)
{
    const char *text = (const char *)(frame + 1);
    if (frame->kind == SB_FRAME_TEXT)
        *SB_APPEND(pool, log->texts, log->text_count) =
            g_utf8_validate(text, -1, NULL) ? text : sb_pool_own(pool, g_utf8_make_valid(text, -1), g_free);
    else if (frame->kind == SB_FRAME_KERNEL)
        *SB_APPEND(pool, log->kernels, log->kernel_count) = (const SbKernelFrame *)frame;
    else if (frame->kind == SB_FRAME_END)
        log->whole = true;
    else if (frame->kind == SB_FRAME_CUT)
        log->cut = true;
    else if (frame->kind == SB_FRAME_SIMULATED)
        log->is_simulated = true;
    else
        *SB_APPEND(pool, log->events, log->event_count) = frame;
}

static bool read_header(SbLog *log, const SbLogHeader *header, size_t size, GError **error)
{
    SbLocation at = {log->path, 0};
    if (size == 0)
        return sb_fail(error, at, "is empty, and so is not a record; the disk may have been full");
    log->is_record = size >= sizeof *header && memcmp(header->magic, SB_RECORD_MAGIC, sizeof header->magic) == 0;
    if (!log->is_record && (size < sizeof *header || memcmp(header->magic, SB_REPLAY_MAGIC, sizeof header->magic) != 0))
        return sb_fail(error, at, "is not a record; `samebits trace --record FILE` writes one");
    if (header->version != SB_LOG_VERSION)
        return sb_fail(error, at, "is a record of format %u, and this samebits reads format %d", header->version,
                       SB_LOG_VERSION);
    log->rank = header->rank;
    log->size = sizeof *header;
    return true;
}

SbLog *sb_log_parse(SbPool *pool, const char *path, const void *data, size_t size, GError **error)
{
    SbLog *log = SB_NEW(pool, SbLog, 1);
    *log = (SbLog){.path = path, .suffix = ""};
    *SB_APPEND(pool, log->texts, log->text_count) = NULL;
    *SB_APPEND(pool, log->kernels, log->kernel_count) = NULL;
    if (!read_header(log, data, size, error))
        return NULL;
    while (!log->whole && !log->cut && size - log->size >= sizeof(SbFrame)) {
        const SbFrame *frame = (const SbFrame *)((const char *)data + log->size);
        if (frame->size == 0 || frame->size > size - log->size)
            break;
        if (!is_sound(log, frame)) {
            sb_error_set(error, (SbLocation){path, 0}, "is damaged at byte %zu", log->size);
            return NULL;
        }
        add_frame(pool, log, frame);
        log->size += frame->size;
    }
    return log;
}
