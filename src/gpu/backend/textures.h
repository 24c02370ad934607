/* The texture and surface objects of one chain of launches: a launch, and the dependent ones that follow it.
 *
 * A linear texture reads its buffer in place. Every other kind needs a CUDA array, which is copied from the buffer
 * before the chain, and back after it if a surface uses it. */
#pragma once

#include "gpu/backend/buffers.h"

typedef struct SbTextures SbTextures;

/* Borrows `buffers` and the `count` launches of `cell` from `chain` on. Refuses a buffer that they would see both in
 * an array and elsewhere, since the two would go out of step. */
SbTextures *sb_textures_new(SbGpu *gpu, const SbBuffers *buffers, const SbCell *cell, const SbLaunch *chain,
                            size_t count, GError **error);
void sb_textures_free(SbTextures *textures);

/* Makes the object for an argument of one of those launches. It lasts as long as `textures`. */
bool sb_textures_bind(SbTextures *textures, const SbTextureArgument *argument, uint64_t *handle, GError **error);

/* Both only enqueue. */
bool sb_textures_copy_in(const SbTextures *textures, GError **error);
bool sb_textures_copy_back(const SbTextures *textures, GError **error);
