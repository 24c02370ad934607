/* A system call that meets a protected page fails with EFAULT instead of raising a signal. So these functions hold the
 * pages of their buffers open, and report the bytes that were transferred. */
#include <errno.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include "program/standin/process/host_access.h"
#include "program/standin/process/interpose.h"
#include "program/standin/process/pages.h"
#include "program/standin/process/watch.h"

#undef fread_unlocked
#undef fwrite_unlocked

enum { READS_MEMORY, WRITES_MEMORY };

static bool hold_if_watched(const struct iovec *parts, int count)
{
    bool watched = false;
    for (int i = 0; i < count && !watched; i++)
        watched = sb_watch_find(sb_bytes_at(parts[i].iov_base, parts[i].iov_len), &(SbWatchedRange){0});
    for (int i = 0; i < count && watched; i++)
        sb_watch_hold(sb_bytes_at(parts[i].iov_base, parts[i].iov_len));
    return watched;
}

static void report_and_release(const struct iovec *parts, int count, size_t transferred, bool writes)
{
    int saved_errno = errno;
    for (int i = 0; i < count; i++) {
        size_t size = transferred < parts[i].iov_len ? transferred : parts[i].iov_len;
        sb_host_access_report(sb_bytes_at(parts[i].iov_base, size), writes);
        sb_watch_release(sb_bytes_at(parts[i].iov_base, parts[i].iov_len));
        transferred -= size;
    }
    errno = saved_errno;
}

/* The function returns how many items of `item_size` bytes it has transferred, or -1. */
#define INTERPOSE(type, name, parameters, arguments, direction, parts, part_count, item_size)              \
    type name parameters;                                                                                  \
    SB_DECLARE_NEXT(name)                                                                                  \
    type name parameters                                                                                   \
    {                                                                                                      \
        const struct iovec *buffers = parts;                                                               \
        bool held = sb_watch_any() && hold_if_watched(buffers, part_count);                                \
        type done = next_##name() arguments; /* NOLINT(bugprone-macro-parentheses) */                      \
        if (held)                                                                                          \
            report_and_release(buffers, part_count, done > 0 ? (size_t)done * (item_size) : 0, direction); \
        return done;                                                                                       \
    }

#define BUFFER(length) (&(struct iovec){(void *)data, length})
#define ON_BYTES(name, parameters, arguments, direction) \
    INTERPOSE(ssize_t, name, parameters, arguments, direction, BUFFER(size), 1, 1)
#define ON_VECTOR(name, parameters, arguments, direction) \
    INTERPOSE(ssize_t, name, parameters, arguments, direction, vector, count, 1)
#define ON_ITEMS(name, parameters, arguments, direction) \
    INTERPOSE(size_t, name, parameters, arguments, direction, BUFFER(size *count), 1, size)

// clang-format off
ON_BYTES(read, (int file, void *data, size_t size), (file, data, size), WRITES_MEMORY)
ON_BYTES(pread, (int file, void *data, size_t size, off_t at), (file, data, size, at), WRITES_MEMORY)
ON_BYTES(pread64, (int file, void *data, size_t size, off64_t at), (file, data, size, at), WRITES_MEMORY)
ON_BYTES(recv, (int file, void *data, size_t size, int flags), (file, data, size, flags), WRITES_MEMORY)
ON_BYTES(__read_chk, (int file, void *data, size_t size, size_t room), (file, data, size, room), WRITES_MEMORY)
ON_BYTES(__pread_chk, (int file, void *data, size_t size, off_t at, size_t room), (file, data, size, at, room),
         WRITES_MEMORY)
ON_BYTES(__pread64_chk, (int file, void *data, size_t size, off64_t at, size_t room), (file, data, size, at, room),
         WRITES_MEMORY)
ON_BYTES(__recv_chk, (int file, void *data, size_t size, size_t room, int flags), (file, data, size, room, flags),
         WRITES_MEMORY)
ON_BYTES(write, (int file, const void *data, size_t size), (file, data, size), READS_MEMORY)
ON_BYTES(pwrite, (int file, const void *data, size_t size, off_t at), (file, data, size, at), READS_MEMORY)
ON_BYTES(pwrite64, (int file, const void *data, size_t size, off64_t at), (file, data, size, at), READS_MEMORY)
ON_BYTES(send, (int file, const void *data, size_t size, int flags), (file, data, size, flags), READS_MEMORY)

ON_VECTOR(readv, (int file, const struct iovec *vector, int count), (file, vector, count), WRITES_MEMORY)
ON_VECTOR(preadv, (int file, const struct iovec *vector, int count, off_t at), (file, vector, count, at), WRITES_MEMORY)
ON_VECTOR(preadv64, (int file, const struct iovec *vector, int count, off64_t at), (file, vector, count, at),
          WRITES_MEMORY)
ON_VECTOR(writev, (int file, const struct iovec *vector, int count), (file, vector, count), READS_MEMORY)
ON_VECTOR(pwritev, (int file, const struct iovec *vector, int count, off_t at), (file, vector, count, at), READS_MEMORY)
ON_VECTOR(pwritev64, (int file, const struct iovec *vector, int count, off64_t at), (file, vector, count, at),
          READS_MEMORY)

ON_ITEMS(fread, (void *data, size_t size, size_t count, FILE *file), (data, size, count, file), WRITES_MEMORY)
ON_ITEMS(fread_unlocked, (void *data, size_t size, size_t count, FILE *file), (data, size, count, file), WRITES_MEMORY)
ON_ITEMS(__fread_chk, (void *data, size_t room, size_t size, size_t count, FILE *file), (data, room, size, count, file),
         WRITES_MEMORY)
ON_ITEMS(__fread_unlocked_chk, (void *data, size_t room, size_t size, size_t count, FILE *file),
         (data, room, size, count, file), WRITES_MEMORY)
ON_ITEMS(fwrite, (const void *data, size_t size, size_t count, FILE *file), (data, size, count, file), READS_MEMORY)
ON_ITEMS(fwrite_unlocked, (const void *data, size_t size, size_t count, FILE *file), (data, size, count, file),
         READS_MEMORY)
// clang-format on
