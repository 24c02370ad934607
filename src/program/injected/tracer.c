#include "program/injected/tracer.h"

#include <search.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

SbTracerSettings sb_settings;

void *sb_zeroed(size_t count, size_t size)
{
    return sb_or_abort(calloc(SB_MAX(count, 1), SB_MAX(size, 1)));
}

void *sb_duplicate(const void *data, size_t size)
{
    void *copy = sb_zeroed(size, 1);
    return size ? memcpy(copy, data, size) : copy;
}

void *sb_list_grow(void *items, size_t count, size_t *capacity, size_t size)
{
    if (count < *capacity)
        return items;
    *capacity = SB_MAX(2 * *capacity, 8);
    return sb_or_abort(reallocarray(items, *capacity, size));
}

typedef struct {
    const void *key;
    size_t key_size;
    alignas(max_align_t) char value[];
} Entry;

static int key_order(const void *left, const void *right)
{
    const Entry *a = left, *b = right;
    if (a->key_size != b->key_size)
        return a->key_size < b->key_size ? -1 : 1;
    return memcmp(a->key, b->key, a->key_size);
}

void *sb_map_find(const SbMap *map, const void *key, size_t key_size)
{
    Entry **found = tfind(&(Entry){.key = key, .key_size = key_size}, &map->root, key_order);
    return found ? (*found)->value : NULL;
}

void *sb_map_get(SbMap *map, const void *key, size_t key_size, size_t value_size)
{
    void *known = sb_map_find(map, key, key_size);
    if (known)
        return known;
    Entry *entry = sb_zeroed(1, sizeof *entry + value_size + key_size);
    entry->key = memcpy(entry->value + value_size, key, key_size);
    entry->key_size = key_size;
    sb_or_abort(tsearch(entry, &map->root, key_order));
    return entry->value;
}

double sb_monotonic_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}
