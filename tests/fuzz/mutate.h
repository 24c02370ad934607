/* Each makes one small change to an input, of a kind that often leaves it readable. */
#pragma once

#include <glib.h>

/* Changes a byte or an aligned integer, or cuts the end off. */
void mutate_bytes(GString *input, GRand *random);
/* Replaces a word or a number; removes, moves or repeats a line or a few characters. */
void mutate_words(GString *input, GRand *random);
/* Removes, repeats or replaces a value. */
void mutate_json(GString *input, GRand *random);
/* Removes, repeats or changes a frame of a tracer's log. */
void mutate_frames(GString *input, GRand *random);
