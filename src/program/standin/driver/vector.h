/* Memory for the driver's own bookkeeping. These abort when there is none, so they are not for sizes that a program
 * chooses. */
#pragma once

#include <stddef.h>

/* Zeroed. */
void *sb_cu_alloc(size_t size);
/* NULL if `size` is 0. */
void *sb_cu_duplicate(const void *bytes, size_t size);
void *sb_cu_resize(void *bytes, size_t size);

/* Pointers, which it does not own. Zeros make an empty one. */
typedef struct {
    void **items;
    size_t count, capacity;
} SbCuVector;

void sb_cu_vector_insert(SbCuVector *vector, size_t index, void *item);
void sb_cu_vector_add(SbCuVector *vector, void *item);
void sb_cu_vector_remove_at(SbCuVector *vector, size_t index);
/* Searches from the end. `count` if the item is not there. */
size_t sb_cu_vector_index(const SbCuVector *vector, const void *item);
/* The item need not be there. */
void sb_cu_vector_remove(SbCuVector *vector, const void *item);
void sb_cu_vector_clear(SbCuVector *vector);

/* Declares `Type *item` for each in turn. */
// NOLINTBEGIN(bugprone-macro-parentheses)
#define SB_CU_EACH(Type, item, vector)                       \
    for (Type * item, **item##_at = (Type **)(vector).items; \
         item##_at && item##_at < (Type **)(vector).items + (vector).count && (item = *item##_at, 1); item##_at++)
// NOLINTEND(bugprone-macro-parentheses)
