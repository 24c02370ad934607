#include "run/observe/snapshot.h"

/* NaNs go last whatever their sign, so that they pair up with each other. */
SB_INLINE uint64_t sort_key(SbType type, uint64_t bits)
{
    return sb_is_nan(type, bits) ? UINT64_MAX : sb_rank(type, bits);
}

/* A radix sort, because it runs once per run. Returns whichever of the two arrays ends up holding the result. */
SB_INLINE char *radix_sort(SbType type, char *elements, char *spare, uint64_t count)
{
    size_t size = sb_width(type) / 8;
    for (unsigned shift = 0; shift < 8 * size; shift += 8) {
        uint64_t starts[257] = {0}, bits = 0;
        for (uint64_t i = 0; i < count; i++) {
            memcpy(&bits, elements + i * size, size);
            starts[1 + (uint8_t)(sort_key(type, bits) >> shift)]++;
        }
        for (int digit = 1; digit < 256; digit++)
            starts[digit] += starts[digit - 1];
        for (uint64_t i = 0; i < count; i++) {
            memcpy(&bits, elements + i * size, size);
            memcpy(spare + starts[(uint8_t)(sort_key(type, bits) >> shift)]++ * size, &bits, size);
        }
        char *sorted = spare;
        spare = elements;
        elements = sorted;
    }
    return elements;
}

/* Queues mostly hold 32-bit indices, so those get loops of their own. */
static char *sort(SbType type, char *elements, char *spare, uint64_t count)
{
    if (type == SB_I32)
        return radix_sort(SB_I32, elements, spare, count);
    return type == SB_U32 ? radix_sort(SB_U32, elements, spare, count) : radix_sort(type, elements, spare, count);
}

static bool sort_in_place(const SbObserver *observer, const SbBuffer *buffer, SbAddress address, GError **error)
{
    uint64_t size = sb_output_size(buffer);
    g_autofree char *both = g_try_malloc_n(2, size);
    if (!both)
        return sb_fail(error, buffer->at, "the host has no room to sort %s", buffer->name);
    void *state = observer->runner->state;
    return observer->memory->download(state, both, address, size, error) &&
           observer->memory->upload(state, address, sort(buffer->type, both, both + size, buffer->output_count), size,
                                    error);
}

/* From `data` if there is any, else from `source`. */
static SbSnapshot *make(const SbObserver *observer, const SbBuffer *buffer, SbDigest digest, SbAddress source,
                        const void *data, GError **error)
{
    g_autoptr(SbSnapshot) snapshot = g_atomic_rc_box_new0(SbSnapshot);
    *snapshot = (SbSnapshot){.observer = observer, .count = buffer->output_count, .digest = digest};
    const SbMemory *memory = observer->memory;
    void *state = observer->runner->state;
    uint64_t size = sb_output_size(buffer);
    bool made = memory->allocate(state, size, &snapshot->address, error) &&
                (data ? memory->upload(state, snapshot->address, data, size, error)
                      : memory->copy(state, snapshot->address, source, size, error)) &&
                (!buffer->any_order || sort_in_place(observer, buffer, snapshot->address, error));
    return made ? g_steal_pointer(&snapshot) : NULL;
}

SbSnapshot *sb_snapshot_take(const SbObserver *observer, uint32_t slot, uint32_t buffer, GError **error)
{
    return make(observer, &observer->cell->buffers[buffer], sb_observer_digest(observer, slot, buffer),
                sb_observer_output(observer, slot, buffer), NULL, error);
}

SbSnapshot *sb_snapshot_upload(const SbObserver *observer, const SbBuffer *buffer, GBytes *data, GError **error)
{
    const void *bytes = g_bytes_get_data(data, NULL);
    return make(observer, buffer, sb_digest(bytes, sb_output_size(buffer)), 0, bytes, error);
}

SbSnapshot *sb_snapshot_ref(SbSnapshot *snapshot)
{
    return g_atomic_rc_box_acquire(snapshot);
}

static void clear(void *object)
{
    const SbSnapshot *snapshot = object;
    if (snapshot->address)
        snapshot->observer->memory->release(snapshot->observer->runner->state, snapshot->address);
}

void sb_snapshot_unref(SbSnapshot *snapshot)
{
    g_atomic_rc_box_release_full(snapshot, clear);
}
