/* Owns a graph of plain structs, such as a job or a result, so that it is freed at once.
 * Threads may share a pool, but not an array that one of them appends to. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct SbPool SbPool;

SbPool *sb_pool_new(void);
void sb_pool_free(SbPool *pool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SbPool, sb_pool_free)

/* Calls `destroy(object)` when the pool is freed. Returns `object`, which may be NULL. */
void *sb_pool_own(SbPool *pool, void *object, GDestroyNotify destroy);
GBytes *sb_pool_own_bytes(SbPool *pool, GBytes *bytes);
/* An empty list that lives in `pool`. `free_item` may be NULL. */
GPtrArray *sb_pool_new_list(SbPool *pool, GDestroyNotify free_item);

/* Zeroed memory, for sizes that the user cannot make large. */
void *sb_pool_alloc(SbPool *pool, size_t count, size_t size);
#define SB_NEW(pool, Type, count) ((Type *)sb_pool_alloc((pool), (count), sizeof(Type)))

/* NULL for NULL. */
const char *sb_pool_strdup(SbPool *pool, const char *text);
const char *sb_pool_printf(SbPool *pool, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Adds a zeroed element to an array that only SB_APPEND has grown, and yields its address. The array may move. */
#define SB_APPEND(pool, array, count) \
    ((array) = sb_pool_grow((pool), (array), (count), sizeof *(array)), &(array)[(count)++])
void *sb_pool_grow(SbPool *pool, void *array, size_t count, size_t size);
