/* A fatbin is a header and then its images, each with a header of its own, and perhaps compressed. */
#include <elf.h>
#include <lz4.h>
#include <zstd.h>

#include "experiment/compile/binary.h"
#include "experiment/spec/files.h"

#define FATBIN_MAGIC 0xba55ed50u

enum { KIND_PTX = 1, KIND_CUBIN = 2, FLAG_LZ4 = 0x2000, FLAG_ZSTD = 0x8000 };

typedef struct {
    uint32_t magic;
    uint16_t version, header_size;
    uint64_t size;
} FileHeader;

typedef struct {
    uint16_t kind, version;
    uint32_t header_size;
    uint64_t padded_size;
    uint32_t compressed_size, unused[5];
    uint64_t flags, reserved, plain_size;
} ImageHeader;

/* Followed by a NUL, as PTX must be. NULL if it is damaged. */
static GBytes *unpack(const ImageHeader *header, const char *payload)
{
    bool compressed = header->flags & (FLAG_LZ4 | FLAG_ZSTD);
    uint64_t size = compressed ? header->plain_size : header->padded_size;
    g_autofree char *plain = size <= SB_LARGEST_SOURCE ? g_try_malloc0(size + 1) : NULL;
    if (!plain || (compressed && header->compressed_size > header->padded_size))
        return NULL;
    if (!compressed)
        memcpy(plain, payload, size);
    else if (header->flags & FLAG_ZSTD
                 ? ZSTD_isError(ZSTD_decompress(plain, size, payload, header->compressed_size))
                 : LZ4_decompress_safe(payload, plain, (int)header->compressed_size, (int)size) < 0)
        return NULL;
    size = header->kind == KIND_PTX ? strlen(plain) : size;
    return g_bytes_new_take(g_steal_pointer(&plain), size);
}

static bool add_image(SbPool *pool, GBytes *image, bool is_ptx, SbImages *images)
{
    SbCode *code = SB_APPEND(pool, images->items, images->count);
    *code = (SbCode){.image = sb_pool_own_bytes(pool, image), .is_ptx = is_ptx};
    return image && (is_ptx || sb_cubin_describe(pool, code));
}

static bool read_fatbin(SbPool *pool, const char *data, size_t size, SbImages *images)
{
    FileHeader file;
    memcpy(&file, data, sizeof file);
    if (file.header_size > size || file.size > size - file.header_size)
        return false;
    for (size_t at = file.header_size, end = at + file.size; at < end;) {
        ImageHeader header;
        if (end - at < sizeof header)
            return false;
        memcpy(&header, data + at, sizeof header);
        if (header.header_size < sizeof header || header.header_size > end - at ||
            header.padded_size > end - at - header.header_size)
            return false;
        at += header.header_size;
        if ((header.kind == KIND_PTX || header.kind == KIND_CUBIN) &&
            !add_image(pool, unpack(&header, data + at), header.kind == KIND_PTX, images))
            return false;
        at += header.padded_size;
    }
    return true;
}

bool sb_binary_read(SbPool *pool, GBytes *file, const char *path, SbLocation at, SbImages *images, GError **error)
{
    size_t size;
    const char *data = g_bytes_get_data(file, &size);
    if (size >= SELFMAG && memcmp(data, ELFMAG, SELFMAG) == 0)
        return add_image(pool, g_bytes_ref(file), false, images) ||
               sb_fail(error, at, "%s is truncated, or holds host code; `nvcc -cubin` makes a cubin", path);
    if (size < sizeof(FileHeader) || memcmp(data, &(uint32_t){FATBIN_MAGIC}, sizeof(uint32_t)) != 0)
        return sb_fail(error, at, "%s is neither a cubin nor a fatbin", path);
    if (!read_fatbin(pool, data, size, images))
        return sb_fail(error, at, "the fatbin %s is truncated or damaged", path);
    return images->count || sb_fail(error, at, "the fatbin %s holds neither PTX nor a cubin", path);
}
