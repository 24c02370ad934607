/* Works out from `.loc` directives which calls an instruction was inlined through.
 *
 * A `.loc` names only the line and column of its nearest call, and the compiler writes each call's own `.loc` once.
 * When one function is inlined twice and the code of the two is interleaved, that fits both, so the choice rests on
 * evidence. */
#pragma once

#include "ptx/ptx.h"

typedef struct SbInlining SbInlining;

/* The origins live in `pool`. */
SbInlining *sb_inlining_new(SbPool *pool);
void sb_inlining_free(SbInlining *inlining);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SbInlining, sb_inlining_free)

void sb_inlining_start_function(SbInlining *inlining);
/* One directive, as written: its `inlined_at` has only a place. Both are copied. */
void sb_inlining_add(SbInlining *inlining, const SbPtxOrigin *written);
/* The origin of the instruction that follows the directives so far; NULL if there has been none. */
const SbPtxOrigin *sb_inlining_resolve(SbInlining *inlining, const SbPtxInstruction *instruction);
