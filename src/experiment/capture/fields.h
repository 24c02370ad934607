/* Splits a launch's parameter block into numbers, pointers, tensor maps and textures. Only its bytes and the kernel's
 * code tell which is which. */
#pragma once

#include "experiment/compile/signature.h"
#include "model/captured_launch.h"

typedef struct {
    size_t param;
    uint32_t offset, size; /* in the block */
    SbType type;           /* of a number; u64 for the rest */
    uint64_t bits;         /* of a number or a pointer */

    const SbCapturedMemory *pointee; /* of a pointer, which may be one to a stored map */
    const SbCapturedMap *map;
    const SbCapturedTexture *texture;
    const SbCapturedMemory *described; /* by the map or the texture */
} SbParamField;

/* A launch whose parameters have been told apart. */
typedef struct {
    const SbCapturedLaunch *captured;
    SbSignature signature;
    SbParamField *fields; /* in order, and without gaps within a parameter */
    size_t field_count;
} SbSplitLaunch;

/* Sets the fields, in `pool`. The error says why an experiment cannot make this launch, and completes "because". */
bool sb_split_parameters(SbPool *pool, SbSplitLaunch *split, GError **error);
/* The first that points to the memory or describes it; NULL if none does. */
const SbParamField *sb_field_reaching(const SbSplitLaunch *split, const SbCapturedMemory *memory);
/* The one that holds the address, or else ends at it; NULL if none does. */
const SbCapturedMemory *sb_captured_memory_at(const SbCapturedLaunch *captured, uint64_t address);
/* The value of the memory's pointer of that number. */
uint64_t sb_held_address(const SbCapturedMemory *holder, size_t pointer);
/* Whether a memory holds a pointer to it. The offsets that those point to are ORed into `offsets`, unless that is NULL.
 */
bool sb_is_pointed_to(const SbCapturedLaunch *captured, const SbCapturedMemory *memory, uint64_t *offsets);

static inline bool sb_field_is_number(const SbParamField *field)
{
    return !field->pointee && !field->described;
}

/* Whether it is one of several in a struct. */
static inline bool sb_field_is_part(const SbSplitLaunch *split, const SbParamField *field)
{
    return field->size < split->signature.kernel->params[field->param].size;
}
