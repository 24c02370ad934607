#include "base/pool.h"

#include <pthread.h>

typedef struct {
    void *object;
    GDestroyNotify destroy;
} Owned;

struct SbPool {
    pthread_mutex_t lock;
    GArray *owned;
};

SbPool *sb_pool_new(void)
{
    SbPool *pool = g_new(SbPool, 1);
    pthread_mutex_init(&pool->lock, NULL);
    pool->owned = g_array_new(false, false, sizeof(Owned));
    return pool;
}

void sb_pool_free(SbPool *pool)
{
    for (size_t i = pool->owned->len; i-- > 0;) {
        const Owned *owned = &g_array_index(pool->owned, Owned, i);
        owned->destroy(owned->object);
    }
    g_array_unref(pool->owned);
    pthread_mutex_destroy(&pool->lock);
    g_free(pool);
}

void *sb_pool_own(SbPool *pool, void *object, GDestroyNotify destroy)
{
    if (!object)
        return NULL;
    Owned owned = {object, destroy};
    pthread_mutex_lock(&pool->lock);
    g_array_append_val(pool->owned, owned);
    pthread_mutex_unlock(&pool->lock);
    return object;
}

GBytes *sb_pool_own_bytes(SbPool *pool, GBytes *bytes)
{
    return sb_pool_own(pool, bytes, (GDestroyNotify)g_bytes_unref);
}

GPtrArray *sb_pool_new_list(SbPool *pool, GDestroyNotify free_item)
{
    return sb_pool_own(pool, g_ptr_array_new_with_free_func(free_item), (GDestroyNotify)g_ptr_array_unref);
}

void *sb_pool_alloc(SbPool *pool, size_t count, size_t size)
{
    return sb_pool_own(pool, g_malloc0_n(MAX(count, 1), size), g_free);
}

const char *sb_pool_strdup(SbPool *pool, const char *text)
{
    return sb_pool_own(pool, g_strdup(text), g_free);
}

const char *sb_pool_printf(SbPool *pool, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return sb_pool_own(pool, text, g_free);
}

/* The capacity is not stored: it is the next power of two. */
void *sb_pool_grow(SbPool *pool, void *array, size_t count, size_t size)
{
    if (count & (count - 1))
        return array;
    void *grown = sb_pool_alloc(pool, 2 * count, size);
    if (count)
        memcpy(grown, array, count * size);
    return grown;
}
