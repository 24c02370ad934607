#include "program/injected/log.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include "program/injected/tracer.h"

enum { GROWTH = 1 << 20, MOST_PROCESSES = 100000 };
#define LARGEST_LOG ((size_t)1 << 38)

static struct {
    bool opened, closed, unfinished;
    int file;
    char *start;
    size_t size, allotted;
    SbTextId text_count;
    SbMap texts;
} log_file;

static int32_t find_rank(void)
{
    static const char *const names[] = {"RANK", "OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"};
    for (size_t i = 0; i < SB_LENGTH(names); i++) {
        const char *text = getenv(names[i]);
        char *end;
        long rank = text ? strtol(text, &end, 10) : -1;
        if (rank >= 0 && rank <= INT32_MAX && *text && !*end)
            return (int32_t)rank;
    }
    return SB_NO_RANK;
}

/* F, F.process2 and so on, in the order in which processes get here; from rank 1 on, F.rank1, F.rank1.process2. */
static int create_file(int32_t rank)
{
    for (int number = 1; number <= MOST_PROCESSES; number++) {
        char path[PATH_MAX + 64];
        int length = snprintf(path, sizeof path, "%s", sb_settings.log);
        if (rank > 0)
            length += sprintf(path + length, ".rank%d", rank);
        if (number > 1)
            sprintf(path + length, ".process%d", number);
        int file = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (file >= 0 || errno != EEXIST)
            return file;
    }
    return -1;
}

/* Blocks are allotted before they are touched, or a full disk would be a SIGBUS in the user's program. */
static bool make_room(size_t size)
{
    size_t needed = sb_round_up(log_file.size + size, GROWTH);
    if (needed <= log_file.allotted)
        return true;
    if (needed > LARGEST_LOG ||
        posix_fallocate(log_file.file, (off_t)log_file.allotted, (off_t)(needed - log_file.allotted)) != 0)
        return false;
    /* The pages stay in the file, but no longer count as the program's memory. */
    madvise(log_file.start, log_file.allotted, MADV_DONTNEED);
    log_file.allotted = needed;
    return true;
}

static bool open_log(void)
{
    SbLogHeader header = {.version = SB_LOG_VERSION, .rank = find_rank()};
    memcpy(header.magic, sb_settings.records ? SB_RECORD_MAGIC : SB_REPLAY_MAGIC, sizeof header.magic);
    log_file.file = create_file(header.rank);
    log_file.start = mmap(NULL, LARGEST_LOG, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, log_file.file, 0);
    if (log_file.start == MAP_FAILED || !make_room(sizeof header))
        return false;
    /* So that nobody trims the file while it is mapped. */
    flock(log_file.file, LOCK_SH);
    memcpy(log_file.start, &header, sizeof header);
    log_file.size = sizeof header;
    if (sb_settings.is_simulated)
        sb_log_commit(log_file.start + log_file.size, SB_FRAME_SIMULATED, sizeof(SbFrame));
    return true;
}

/* It stands where the next frame will. */
static void stamp_end(bool cut)
{
    if (log_file.opened && !log_file.closed)
        *(SbFrame *)(log_file.start + log_file.size) = cut ? (SbFrame){sizeof(SbFrame), SB_FRAME_CUT} : (SbFrame){0};
}

void sb_log_mark_unfinished(bool unfinished)
{
    log_file.unfinished = unfinished;
    stamp_end(unfinished);
}

void *sb_log_reserve(size_t size)
{
    if (!log_file.opened && !log_file.closed) {
        log_file.opened = true;
        log_file.closed = !open_log();
    }
    /* There is always room for the last frame. */
    size_t padded = size + SB_LOG_ALIGNMENT + sizeof(SbFrame);
    if (!log_file.closed && (padded > UINT32_MAX || !make_room(padded)))
        sb_log_close(false);
    stamp_end(false);
    return log_file.closed ? sb_zeroed(1, size) : log_file.start + log_file.size;
}

void sb_log_commit(void *frame, SbFrameKind kind, size_t size)
{
    SbFrame *head = frame;
    if (log_file.closed) {
        bool counted_in_place = kind == SB_FRAME_KERNEL || kind == SB_FRAME_SKIPPED || kind == SB_FRAME_WORKSPACE;
        if (!counted_in_place)
            free(frame);
        return;
    }
    size = sb_round_up(size, SB_LOG_ALIGNMENT);
    head->kind = kind;
    __atomic_store_n(&head->size, size, __ATOMIC_RELEASE);
    log_file.size += size;
    if (log_file.unfinished)
        stamp_end(true);
}

void *sb_log_add(const void *frame, SbFrameKind kind, size_t size)
{
    char *copy = sb_log_reserve(size);
    memcpy(copy + sizeof(SbFrame), (const char *)frame + sizeof(SbFrame), size - sizeof(SbFrame));
    sb_log_commit(copy, kind, size);
    return copy;
}

SbTextId sb_log_passing_text(const char *text)
{
    size_t length = strlen(text) + 1;
    SbFrame *frame = sb_log_reserve(sizeof *frame + length);
    memcpy(frame + 1, text, length);
    sb_log_commit(frame, SB_FRAME_TEXT, sizeof *frame + length);
    return ++log_file.text_count;
}

SbTextId sb_log_text(const char *text)
{
    if (!text)
        return 0;
    SbTextId *id = sb_map_get(&log_file.texts, text, strlen(text), sizeof *id);
    if (!*id)
        *id = sb_log_passing_text(text);
    return *id;
}

void sb_log_problem(const char *format, ...)
{
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    SbTextId known = log_file.text_count;
    SbProblemFrame frame = {.message = sb_log_text(message)};
    if (frame.message > known)
        sb_log_add(&frame, SB_FRAME_PROBLEM, sizeof frame);
}

void sb_log_close(bool whole)
{
    log_file.unfinished = false;
    if (log_file.opened && !log_file.closed)
        sb_log_commit(log_file.start + log_file.size, whole ? SB_FRAME_END : SB_FRAME_CUT, sizeof(SbFrame));
    log_file.closed = true;
}
