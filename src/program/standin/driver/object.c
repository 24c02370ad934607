#include "program/standin/driver/object.h"

static SbCuVector objects; /* in the order of their handles */

static size_t first_at_or_after(const void *handle)
{
    size_t low = 0, high = objects.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if ((uintptr_t)((SbCuObject *)objects.items[middle])->handle < (uintptr_t)handle)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void *sb_cu_new(const SbCuKind *kind, SbCuContext *context)
{
    /* Handles look like aligned pointers, which some programs tag. */
    static uintptr_t latest = (uintptr_t)0x5b << 32;
    latest += 16;
    SbCuObject *object = sb_cu_alloc(kind->size);
    *object = (SbCuObject){(void *)latest, kind, context};
    sb_cu_vector_add(&objects, object);
    return object;
}

void *sb_cu_find(const SbCuKind *kind, const void *handle)
{
    size_t index = first_at_or_after(handle);
    SbCuObject *object = index < objects.count ? objects.items[index] : NULL;
    return object && object->handle == handle && object->kind == kind ? object : NULL;
}

void sb_cu_destroy(void *object)
{
    const SbCuObject *header = object;
    sb_cu_vector_remove_at(&objects, first_at_or_after(header->handle));
    if (header->kind->clear)
        header->kind->clear(object);
    free(object);
}

/* An object may take others with it, so the place in the table is found anew after each. */
void sb_cu_destroy_all_in(const SbCuContext *context)
{
    for (size_t end = objects.count; end > 0;) {
        SbCuObject *object = objects.items[end - 1];
        const void *handle = object->handle;
        if (object->context == context)
            sb_cu_destroy(object);
        end = first_at_or_after(handle);
    }
}
