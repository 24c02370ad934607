#include "program/standin/process/watch.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

#include "program/standin/process/pages.h"

/* By default Linux gives a process no more mappings than this, and each range needs one. */
enum { MOST_RANGES = 1 << 16, OPEN = PROT_READ | PROT_WRITE };

static atomic_flag locked = ATOMIC_FLAG_INIT;
static SbWatchedRange watches[MOST_RANGES];
static bool opened[MOST_RANGES]; /* some of that watch's pages are less protected than it says */
static atomic_size_t watch_count;
static SbByteRange holds[MOST_RANGES];
static size_t hold_count;
static _Atomic uint64_t latest_version, changes;

/* Goes past our own sigprocmask, and past any other library's. */
static void set_signal_mask(const sigset_t *mask, sigset_t *saved)
{
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, mask, saved, _NSIG / 8);
}

static void lock(sigset_t *saved)
{
    sigset_t all;
    sigfillset(&all);
    set_signal_mask(&all, saved);
    while (atomic_flag_test_and_set(&locked))
        sched_yield();
}

void sb_watch_lock(sigset_t *saved)
{
    lock(saved);
    changes++;
}

void sb_watch_unlock(const sigset_t *saved)
{
    atomic_flag_clear(&locked);
    set_signal_mask(saved, NULL);
}

/* A program that went on with an access unwatched could pass wrongly. */
static _Noreturn void out_of_mappings(void)
{
    static const char message[] = "samebits: too many ranges of host memory to watch\n";
    syscall(SYS_write, STDERR_FILENO, message, sizeof message - 1);
    abort();
}

/* Leaves out the holds from `first_hold` on. */
static void protect(SbByteRange pages, int protection, size_t first_hold)
{
    if (sb_bytes_empty(pages))
        return;
    for (size_t i = first_hold; protection != OPEN && i < hold_count; i++)
        if (sb_bytes_overlap(holds[i], pages)) {
            protect((SbByteRange){pages.start, holds[i].start}, protection, i + 1);
            protect((SbByteRange){holds[i].end, pages.end}, protection, i + 1);
            return;
        }
    void *start = sb_pointer_at(pages.start);
    size_t size = pages.end - pages.start;
    /* msync fails if the program has unmapped memory that it had registered, which leaves nothing to watch. */
    if (mprotect(start, size, protection) != 0 && msync(start, size, MS_ASYNC) == 0)
        out_of_mappings();
}

static void close_pages(SbWatchedRange watch, SbByteRange pages)
{
    protect(sb_bytes_common(watch.pages, pages), watch.reads_too ? PROT_NONE : PROT_READ, 0);
}

/* The index of the first of the ranges that ends after `address`. */
static size_t first_after(const SbWatchedRange *ranges, size_t count, uint64_t address)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = (low + count) / 2;
        if (ranges[middle].pages.end <= address)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

static void open_all_but(SbByteRange pages, const SbWatchedRange *kept, size_t count)
{
    for (size_t i = first_after(kept, count, pages.start); i < count && kept[i].pages.start < pages.end; i++) {
        protect((SbByteRange){pages.start, kept[i].pages.start}, OPEN, 0);
        pages.start = kept[i].pages.end;
    }
    protect(pages, OPEN, 0);
}

static bool is_in_force(SbWatchedRange range)
{
    size_t i = first_after(watches, watch_count, range.pages.start);
    return i < watch_count && !opened[i] && watches[i].reads_too == range.reads_too &&
           sb_bytes_cover(watches[i].pages, range.pages);
}

void sb_watch_replace(const SbWatchedRange *ranges, size_t count, uint64_t version)
{
    if (count > MOST_RANGES)
        out_of_mappings();
    sigset_t saved;
    sb_watch_lock(&saved);
    if (version >= latest_version) {
        for (size_t i = 0; i < watch_count; i++)
            open_all_but(watches[i].pages, ranges, count);
        for (size_t i = 0; i < count; i++)
            if (!is_in_force(ranges[i]))
                close_pages(ranges[i], ranges[i].pages);
        memcpy(watches, ranges, count * sizeof *ranges);
        memset(opened, 0, count * sizeof *opened);
        watch_count = count;
        latest_version = version;
    }
    sb_watch_unlock(&saved);
}

uint64_t sb_watch_version(void)
{
    return latest_version;
}

uint64_t sb_watch_changes(void)
{
    return changes;
}

bool sb_watch_any(void)
{
    return watch_count > 0;
}

bool sb_watch_find(SbByteRange bytes, SbWatchedRange *found)
{
    sigset_t saved;
    lock(&saved);
    size_t i = first_after(watches, watch_count, bytes.start);
    bool overlaps = i < watch_count && sb_bytes_overlap(watches[i].pages, bytes);
    if (overlaps)
        *found = watches[i];
    sb_watch_unlock(&saved);
    return overlaps;
}

bool sb_watch_open(uint64_t address, bool writes, SbSafeRanges safe, uint64_t version)
{
    SbByteRange byte = {address, address + 1};
    bool passes = false;
    sigset_t saved;
    lock(&saved);
    size_t i = first_after(watches, watch_count, address);
    if (version == latest_version && i < watch_count) {
        SbByteRange readable = watches[i].pages;
        if (watches[i].reads_too)
            readable = sb_bytes_common(readable, sb_pages_within(safe.reads));
        SbByteRange writable = sb_bytes_common(readable, sb_pages_within(safe.writes));
        if (sb_bytes_cover(writable, byte)) {
            protect(writable, OPEN, 0);
            passes = true;
        } else if (!writes && sb_bytes_cover(readable, byte)) {
            protect(readable, PROT_READ, 0);
            passes = true;
        }
        opened[i] |= passes;
    }
    sb_watch_unlock(&saved);
    return passes;
}

void sb_watch_close_opened(void)
{
    sigset_t saved;
    lock(&saved);
    for (size_t i = 0; i < watch_count; i++)
        if (opened[i]) {
            close_pages(watches[i], watches[i].pages);
            opened[i] = false;
        }
    sb_watch_unlock(&saved);
}

void sb_watch_hold(SbByteRange bytes)
{
    SbByteRange pages = sb_pages_around(bytes);
    sigset_t saved;
    lock(&saved);
    if (hold_count == MOST_RANGES)
        out_of_mappings();
    holds[hold_count++] = pages;
    size_t i = first_after(watches, watch_count, pages.start);
    for (; i < watch_count && watches[i].pages.start < pages.end; i++)
        protect(sb_bytes_common(watches[i].pages, pages), OPEN, 0);
    sb_watch_unlock(&saved);
}

void sb_watch_release(SbByteRange bytes)
{
    SbByteRange pages = sb_pages_around(bytes);
    sigset_t saved;
    lock(&saved);
    for (size_t i = hold_count; i-- > 0;)
        if (holds[i].start == pages.start && holds[i].end == pages.end) {
            holds[i] = holds[--hold_count];
            break;
        }
    size_t i = first_after(watches, watch_count, pages.start);
    for (; i < watch_count && watches[i].pages.start < pages.end; i++)
        close_pages(watches[i], pages);
    sb_watch_unlock(&saved);
}

void sb_watch_stop(void)
{
    for (size_t i = 0; i < watch_count; i++)
        protect(watches[i].pages, OPEN, 0);
    watch_count = 0;
    atomic_flag_clear(&locked); /* its owner was a thread of the parent */
}
