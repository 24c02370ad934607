#include "sim/decode/place.h"

#include <pthread.h>

enum { DEEPEST_INLINING = 256 };

struct SbPlaces {
    GHashTable *set;
    pthread_mutex_t lock; /* the slices of a grid share their device's table */
};

static guint hash_place(const void *key)
{
    const SbPlace *place = key;
    return (guint)place->at.line * 0x9e3779b1u + (guint)(GPOINTER_TO_SIZE(place->caller) >> 4);
}

static gboolean same_place(const void *left, const void *right)
{
    const SbPlace *a = left, *b = right;
    return a->at.line == b->at.line && a->caller == b->caller && a->symbol == b->symbol &&
           strcmp(a->at.file, b->at.file) == 0;
}

SbPlaces *sb_places_new(SbPool *pool)
{
    SbPlaces *places = SB_NEW(pool, SbPlaces, 1);
    *places = (SbPlaces){sb_pool_own(pool, g_hash_table_new_full(hash_place, same_place, g_free, NULL),
                                     (GDestroyNotify)g_hash_table_unref),
                         PTHREAD_MUTEX_INITIALIZER};
    return places;
}

const SbPlace *sb_place(SbPlaces *places, SbLocation at, const char *symbol, const SbPlace *caller)
{
    pthread_mutex_lock(&places->lock);
    SbPlace wanted = {at, symbol, caller}, *place = g_hash_table_lookup(places->set, &wanted);
    if (!place)
        g_hash_table_add(places->set, place = g_memdup2(&wanted, sizeof wanted));
    pthread_mutex_unlock(&places->lock);
    return place;
}

const SbPlace *sb_instruction_place(SbPlaces *places, const SbPtxModule *module, const SbPtxFunction *function,
                                    size_t instruction, bool *in_toolkit)
{
    const SbPtxOrigin *origins[DEEPEST_INLINING];
    size_t depth = 0;
    for (const SbPtxOrigin *origin = function->instructions[instruction].user_origin;
         origin && depth < DEEPEST_INLINING; origin = origin->inlined_at)
        origins[depth++] = origin;
    const SbPlace *place = NULL;
    while (depth-- > 0) {
        const SbPtxOrigin *origin = origins[depth];
        const SbPtxFile *file = sb_ptx_file(module, origin);
        if (file && origin->line > 0 && !file->in_toolkit)
            place = sb_place(places, (SbLocation){file->path, origin->line},
                             origin->inlined_at ? sb_ptx_inlined_function(module, origin) : function->name, place);
    }
    SbLocation at;
    *in_toolkit = !sb_ptx_site(module, function, instruction, &at);
    return place ? place : sb_place(places, at, function->name, NULL);
}

const SbPlace *sb_place_under(SbPlaces *places, const SbPlace *place, const SbPlace *call)
{
    if (!place || !call)
        return place ? place : call;
    return sb_place(places, place->at, place->symbol, sb_place_under(places, place->caller, call));
}
