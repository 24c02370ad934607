/* A probe applies one texture or surface instruction to a random image, at random coordinates.
 * The same probes run on a GPU, to record what it returns, and here, to be held against that record. */
#pragma once

#include <glib.h>

#include "sim/isa/texture_image.h"

enum { CASES = 64, PROBES_PER_FORM = 4 };

typedef struct {
    uint32_t coordinates[SB_MOST_COORDINATES]; /* the first is also txq's level */
    int32_t offsets[4];
    uint64_t values[SB_MOST_TEXTURE_VALUES]; /* to store, or for .level and .grad; a result replaces them */
} Case;

/* The cases run one after the other. */
typedef struct {
    SbTextureOp op;
    bool has_offsets;
    SbTexture texture;
    uint8_t *image;
    size_t image_size;
    Case cases[CASES];
} Probe;

/* Every supported mnemonic, and again with "+offsets" if it can take them. The array owns the strings. */
GPtrArray *forms_all(void);

/* It depends only on the arguments. A change to how it is drawn needs a new recording. */
Probe *probe_new(const char *form, unsigned index);
void probe_free(Probe *probe);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Probe, probe_free)

/* Appends what a probe that has run shows: the image if it stores, or else every case's values. */
void probe_append_results(const Probe *probe, GByteArray *results);
