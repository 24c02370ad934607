/* The library that the CUDA driver loads into a user's program.
 *
 * It must not change that program, so it keeps to these rules:
 * - It links only libc, exports only its two entry points, installs no signal handler and prints nothing.
 * - The program's own call always goes through, once and unchanged. Whatever else we do happens around it.
 * - It never waits without a limit for work of the program's, which may itself be waiting for the program.
 * - Its state is guarded by one lock (gate.h), and is never freed: the program's threads may outlive `exit`. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/without_glib.h"
#include "model/tracer_settings.h"

extern SbTracerSettings sb_settings;

#define SB_LENGTH(array) (sizeof(array) / sizeof *(array))
#define SB_MIN(a, b) ((a) < (b) ? (a) : (b))
#define SB_MAX(a, b) ((a) > (b) ? (a) : (b))

/* These abort if the host has no memory left. */
void *sb_zeroed(size_t count, size_t size);
void *sb_duplicate(const void *data, size_t size);

#define SB_LIST(Type)           \
    struct {                    \
        Type *items;            \
        size_t count, capacity; \
    }

/* Adds an element, which the caller sets, and yields its address. The items may move. */
#define SB_PUSH(list)                                                                                      \
    ((list)->items = sb_list_grow((list)->items, (list)->count, &(list)->capacity, sizeof *(list)->items), \
     &(list)->items[(list)->count++])
void *sb_list_grow(void *items, size_t count, size_t *capacity, size_t size);

#define SB_EACH(item, list) \
    for (__typeof__(*(list)->items) *(item) = (list)->items; (item) && (item) < (list)->items + (list)->count; (item)++)

/* From keys of any bytes to values of one size. Zeroed, it is empty. */
typedef struct {
    void *root;
} SbMap;

/* NULL if there is none. */
void *sb_map_find(const SbMap *map, const void *key, size_t key_size);
/* Adds a zeroed value if there is none. Values never move. */
void *sb_map_get(SbMap *map, const void *key, size_t key_size, size_t value_size);

double sb_monotonic_seconds(void);
