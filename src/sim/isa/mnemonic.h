/* Mnemonics, and the patterns that say which of them are supported.
 *
 * A pattern is a list of groups, such as "add [rn|rz] [ftz] f32|f64". A mnemonic takes one word from each group, or
 * none from a group in brackets. As for ptxas, its types must keep their order, and its other words need not.
 * Decoding matches patterns and the hardware tests expand them, so no form is supported without being tested. */
#pragma once

#include <glib.h>

#include "sim/isa/isa.h"
#include "sim/isa/scalar.h"

enum { SB_MOST_WORDS = 16 };

typedef struct {
    const char *text; /* not terminated */
    size_t length;
    const SbScalar *type; /* NULL for any other word */
} SbWord;

typedef struct {
    SbWord words[SB_MOST_WORDS]; /* the opcode is the first */
    size_t count;
} SbMnemonic;

/* Borrows `text`. Leaves out the words that `ignored` lists ("global|shared"), whatever follows them after "::". */
bool sb_mnemonic_parse(const char *text, const char *ignored, SbMnemonic *mnemonic);
bool sb_mnemonic_matches(const SbMnemonic *mnemonic, const char *pattern);
bool sb_mnemonic_has(const SbMnemonic *mnemonic, const char *word);
bool sb_word_is(const SbWord *word, const char *text);

/* Appends every mnemonic that `pattern` matches, as strings for `mnemonics` to free. */
void sb_pattern_expand(const char *pattern, GPtrArray *mnemonics);

/* SbModifiers.flags */
enum {
    SB_FTZ = 1 << 0,
    SB_SAT = 1 << 1,
    SB_SATFINITE = 1 << 2,
    SB_RELU = 1 << 3,
    SB_KEEP_NAN = 1 << 4,
    SB_XORSIGN = 1 << 5,
    SB_HIGH = 1 << 6,
    SB_CLAMP = 1 << 7,
    SB_SHIFT_AMOUNT = 1 << 8,
    SB_ACCUMULATE = 1 << 9,
    SB_INTEGRAL = 1 << 10, /* rounds to an integer */
    SB_WRITES_CARRY = 1 << 11,
    SB_READS_CARRY = 1 << 12,
    SB_MAXIMUM = 1 << 13, /* max, not min */
};

/* SbModifiers.choice: for a comparison, the relations that satisfy it; for testp, the classes; for prmt, the mode. */
enum { SB_LESS = 1, SB_EQUAL = 2, SB_GREATER = 4, SB_UNORDERED = 8 };
enum { SB_CLASS_ZERO = 1, SB_CLASS_SUBNORMAL = 2, SB_CLASS_NORMAL = 4, SB_CLASS_INFINITE = 8, SB_CLASS_NAN = 16 };
enum { SB_PRMT_F4E, SB_PRMT_B4E, SB_PRMT_RC8, SB_PRMT_ECL, SB_PRMT_ECR, SB_PRMT_RC16 };

/* SbModifiers.combination is a truth table, indexed by 2 * (the comparison) + (the third source); 0 if there is none.
 * Types that the mnemonic lacks repeat its last one. */
SbModifiers sb_mnemonic_modifiers(const SbMnemonic *mnemonic);
