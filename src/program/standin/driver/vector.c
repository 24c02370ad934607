#include "program/standin/driver/vector.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *sb_cu_resize(void *bytes, size_t size)
{
    bytes = realloc(bytes, size ? size : 1);
    if (!bytes) {
        fputs("samebits: the program is out of memory\n", stderr);
        abort();
    }
    return bytes;
}

void *sb_cu_alloc(size_t size)
{
    return memset(sb_cu_resize(NULL, size), 0, size);
}

void *sb_cu_duplicate(const void *bytes, size_t size)
{
    return size ? memcpy(sb_cu_resize(NULL, size), bytes, size) : NULL;
}

void sb_cu_vector_insert(SbCuVector *vector, size_t index, void *item)
{
    if (vector->count == vector->capacity) {
        vector->capacity = 2 * vector->capacity + 4;
        vector->items = sb_cu_resize(vector->items, vector->capacity * sizeof(void *));
    }
    memmove(vector->items + index + 1, vector->items + index, (vector->count++ - index) * sizeof(void *));
    vector->items[index] = item;
}

void sb_cu_vector_add(SbCuVector *vector, void *item)
{
    sb_cu_vector_insert(vector, vector->count, item);
}

void sb_cu_vector_remove_at(SbCuVector *vector, size_t index)
{
    memmove(vector->items + index, vector->items + index + 1, (--vector->count - index) * sizeof(void *));
}

size_t sb_cu_vector_index(const SbCuVector *vector, const void *item)
{
    for (size_t i = vector->count; i-- > 0;)
        if (vector->items[i] == item)
            return i;
    return vector->count;
}

void sb_cu_vector_remove(SbCuVector *vector, const void *item)
{
    size_t index = sb_cu_vector_index(vector, item);
    if (index < vector->count)
        sb_cu_vector_remove_at(vector, index);
}

void sb_cu_vector_clear(SbCuVector *vector)
{
    free(vector->items);
    *vector = (SbCuVector){0};
}
