/* SbMemory for outputs that lie in this process. */
#include "run/observe/observer.h"

#include "model/host_compare.h"

static void *at(SbAddress address)
{
    return (void *)(uintptr_t)address;
}

static bool allocate(G_GNUC_UNUSED void *state, uint64_t size, SbAddress *address, GError **error)
{
    *address = (uintptr_t)g_try_malloc0(size + 16);
    if (*address)
        return true;
    g_autofree char *amount = g_format_size_full(size, G_FORMAT_SIZE_IEC_UNITS);
    return sb_fail(error, SB_NOWHERE, "the host has no room for another %s", amount);
}

static void release(G_GNUC_UNUSED void *state, SbAddress address)
{
    g_free(at(address));
}

static bool upload(G_GNUC_UNUSED void *state, SbAddress to, const void *from, uint64_t size,
                   G_GNUC_UNUSED GError **error)
{
    if (size)
        memcpy(at(to), from, size);
    return true;
}

static bool copy(void *state, SbAddress to, SbAddress from, uint64_t size, GError **error)
{
    return upload(state, to, at(from), size, error);
}

static bool download(void *state, void *to, SbAddress from, uint64_t size, GError **error)
{
    return copy(state, (uintptr_t)to, from, size, error);
}

static bool compare(G_GNUC_UNUSED void *state, const SbComparison *comparison, G_GNUC_UNUSED GError **error)
{
    sb_host_compare(comparison);
    return true;
}

const SbMemory sb_host_memory = {allocate, release, copy, upload, download, compare};
