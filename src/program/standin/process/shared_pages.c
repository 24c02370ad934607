#include "program/standin/process/shared_pages.h"

#include <alloca.h>
#include <cuda.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <sys/syscall.h>

#include "program/standin/process/connection.h"
#include "program/standin/process/interpose.h"
#include "program/standin/process/pages.h"
#include "program/standin/process/watch.h"

SB_DECLARE_NEXT(fork)

/* By default Linux gives a process no more mappings than this. */
enum { MOST_RANGES = 1 << 16 };

typedef struct {
    SbByteRange bytes;
    bool beside_thread_data; /* the pages that it does not fill then stay unwatched */
    void *snapshot;          /* of its pages, during a fork */
} SharedRange;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static SharedRange ranges[MOST_RANGES]; /* not on the heap, whose pages may be moving */
static size_t range_count;
static int shared_file = -1;
static uint64_t file_size;

static size_t size_of(SbByteRange bytes)
{
    return bytes.end - bytes.start;
}

/* The pages of `bytes` that no range in the table has. Ranges do not overlap, so others have only the first or last. */
static SbByteRange unshared_pages(SbByteRange bytes)
{
    SbByteRange pages = sb_pages_around(bytes);
    for (size_t i = 0; i < range_count; i++) {
        SbByteRange taken = sb_pages_around(ranges[i].bytes);
        if (!sb_bytes_overlap(taken, pages))
            continue;
        if (ranges[i].bytes.start < bytes.start)
            pages.start = taken.end;
        else
            pages.end = taken.start;
    }
    return pages;
}

/* A page that is shared with a file or another process would lose that tie by the move. */
static int check_mappings(SbByteRange pages)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps)
        return CUDA_ERROR_OPERATING_SYSTEM;
    char *line = NULL;
    bool is_shared = false;
    for (size_t room = 0; !sb_bytes_empty(pages) && getline(&line, &room, maps) > 0;) {
        char *rest; /* of "start-end rwxp" */
        uint64_t start = strtoull(line, &rest, 16), end = strtoull(rest + 1, &rest, 16);
        if (start <= pages.start && pages.start < end && rest[1] == 'r') {
            is_shared |= rest[4] == 's';
            pages.start = end;
        }
    }
    free(line);
    fclose(maps);
    if (!sb_bytes_empty(pages))
        return CUDA_ERROR_INVALID_VALUE;
    return is_shared ? sb_standin_unsupported("cuMemHostRegister of a shared mapping") : CUDA_SUCCESS;
}

static bool put_in_place(void *copy, SbByteRange pages)
{
    size_t size = size_of(pages);
    return mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, sb_pointer_at(pages.start)) != MAP_FAILED;
}

/* Between `memory` and the place of `pages` in the file. Neither the watch nor a sanitizer sees a raw system call. */
static bool transfer(long system_call, void *memory, SbByteRange pages)
{
    for (size_t done = 0; done < size_of(pages);) {
        long size = syscall(system_call, shared_file, (char *)memory + done, size_of(pages) - done, pages.start + done);
        if (size <= 0)
            return false;
        done += (size_t)size;
    }
    return true;
}

/* Another thread that writes to the pages meanwhile faults, and waits for the lock. */
__attribute__((noinline)) static bool copy_and_replace(SbByteRange pages, void *target, bool into_file)
{
    void *start = sb_pointer_at(pages.start);
    sigset_t saved;
    sb_watch_lock(&saved);
    bool moved = mprotect(start, size_of(pages), PROT_READ) == 0 &&
                 (into_file ? transfer(SYS_pwrite64, start, pages) : transfer(SYS_pread64, target, pages)) &&
                 put_in_place(target, pages);
    if (!moved)
        mprotect(start, size_of(pages), PROT_READ | PROT_WRITE);
    sb_watch_unlock(&saved);
    return moved;
}

/* The frames of what the calling function calls next lie on other pages than its callers' variables. */
#define LEAVE_STACK_PAGE()                              \
    volatile char *gap = alloca((size_t)getpagesize()); \
    *gap = 0

static bool move_pages(SbByteRange pages, bool into_file)
{
    LEAVE_STACK_PAGE();
    int flags = into_file ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS;
    void *target = mmap(NULL, size_of(pages), PROT_READ | PROT_WRITE, flags, shared_file, (off_t)pages.start);
    if (target == MAP_FAILED)
        return false;
    bool moved = copy_and_replace(pages, target, into_file);
    if (!moved)
        munmap(target, size_of(pages));
    return moved;
}

static void take_snapshots(void)
{
    pthread_mutex_lock(&mutex);
    for (size_t i = 0; i < range_count; i++) {
        SbByteRange pages = sb_pages_around(ranges[i].bytes);
        ranges[i].snapshot = sb_pages_new(size_of(pages));
        if (!ranges[i].snapshot || !transfer(SYS_pread64, ranges[i].snapshot, pages))
            abort();
    }
}

static void drop_snapshots(void)
{
    for (size_t i = 0; i < range_count; i++)
        munmap(ranges[i].snapshot, size_of(sb_pages_around(ranges[i].bytes)));
    pthread_mutex_unlock(&mutex);
}

static void adopt_snapshots(void)
{
    for (size_t i = 0; i < range_count; i++)
        if (!put_in_place(ranges[i].snapshot, sb_pages_around(ranges[i].bytes)))
            abort();
    range_count = 0;
    pthread_mutex_unlock(&mutex);
}

/* Until the child has its own copies, the two processes must not run on a shared page of the stack. */
pid_t fork(void)
{
    LEAVE_STACK_PAGE();
    pid_t child = next_fork()();
    *gap = 0; /* rules out a tail call */
    return child;
}

static bool make_room_in_file(uint64_t size)
{
    if (shared_file < 0) {
        shared_file = memfd_create("samebits-registered", MFD_CLOEXEC);
        if (shared_file < 0 || pthread_atfork(take_snapshots, drop_snapshots, adopt_snapshots) != 0)
            return false;
    }
    if (size > file_size && ftruncate(shared_file, (off_t)size) != 0)
        return false;
    file_size = size > file_size ? size : file_size;
    return true;
}

static bool is_on_stack(SbByteRange bytes)
{
    /* libc finds the main thread's stack by its mapping, which a move splits. */
    static _Thread_local SbByteRange stack;
    pthread_attr_t attributes;
    if (sb_bytes_empty(stack) && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        void *start;
        size_t size;
        pthread_attr_getstack(&attributes, &start, &size);
        pthread_attr_destroy(&attributes);
        stack = sb_bytes_at(start, size);
    }
    return sb_bytes_overlap(stack, bytes);
}

/* The fault handler runs on the thread's stack, and uses its thread-local variables, which lie between libc's and the
 * thread's descriptor. */
static bool is_beside_thread_data(SbByteRange bytes)
{
    uint64_t a = (uintptr_t)&errno, b = (uintptr_t)pthread_self();
    SbByteRange locals = {a < b ? a : b, (a < b ? b : a) + (uint64_t)getpagesize()};
    return is_on_stack(bytes) || sb_bytes_overlap(sb_pages_around(bytes), locals);
}

static void for_partial_pages(SbByteRange bytes, void (*apply)(SbByteRange))
{
    SbByteRange whole = sb_pages_within(bytes);
    if (bytes.start != whole.start)
        apply((SbByteRange){bytes.start, bytes.start + 1});
    if (bytes.end != whole.end)
        apply((SbByteRange){bytes.end - 1, bytes.end});
}

/* stdio takes its buffers from the heap, and writes them out by system calls that we cannot interpose. */
static void move_stdout_buffer(void)
{
    static char buffer[BUFSIZ];
    size_t size = __fbufsize(stdout);
    bool by_line = __flbf(stdout) || (size == 0 && isatty(STDOUT_FILENO));
    if (size != 1) /* unbuffered */
        setvbuf(stdout, buffer, by_line ? _IOLBF : _IOFBF, sizeof buffer);
}

static int add_range(SharedRange range)
{
    for (size_t i = 0; i < range_count; i++)
        if (sb_bytes_overlap(ranges[i].bytes, range.bytes))
            return CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED;
    SbByteRange pages = unshared_pages(range.bytes);
    int status = check_mappings(pages);
    if (status != CUDA_SUCCESS)
        return status;
    if (range_count == MOST_RANGES || !make_room_in_file(pages.end) ||
        (!sb_bytes_empty(pages) && !move_pages(pages, true)))
        return CUDA_ERROR_OUT_OF_MEMORY;
    if (range.beside_thread_data)
        for_partial_pages(range.bytes, sb_watch_hold);
    ranges[range_count++] = range;
    return CUDA_SUCCESS;
}

int sb_shared_pages_add(SbByteRange bytes, int *file)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (sb_bytes_empty(bytes) || sb_bytes_empty(sb_pages_around(bytes)))
        return CUDA_ERROR_INVALID_VALUE;
    pthread_once(&once, move_stdout_buffer);
    pthread_mutex_lock(&mutex);
    int status = add_range((SharedRange){.bytes = bytes, .beside_thread_data = is_beside_thread_data(bytes)});
    *file = shared_file;
    pthread_mutex_unlock(&mutex);
    return status;
}

void sb_shared_pages_remove(SbByteRange bytes)
{
    pthread_mutex_lock(&mutex);
    for (size_t i = 0; i < range_count; i++)
        if (ranges[i].bytes.start == bytes.start) {
            if (ranges[i].beside_thread_data)
                for_partial_pages(bytes, sb_watch_release);
            ranges[i] = ranges[--range_count];
            break;
        }
    SbByteRange pages = unshared_pages(bytes);
    if (!sb_bytes_empty(pages) && move_pages(pages, false))
        fallocate(shared_file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)pages.start, (off_t)size_of(pages));
    pthread_mutex_unlock(&mutex);
}
