/* HTML or XML being written. Only a format can hold markup: what is put into it stays text. */
#pragma once

#include "base/pool.h"

typedef struct {
    SbPool *pool; /* for scratch text */
    GString *text;
} SbMarkup;

void sb_markup(SbMarkup *markup, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Spells out the characters that XML forbids or a reader could not see. Frees `markup->text`; the caller frees the
 * result. */
char *sb_markup_finish(SbMarkup *markup);
