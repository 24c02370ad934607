/* PTX's tokens, one at a time. The first error sticks and turns the rest of the text into its end, so that every loop
 * of the parser stops without a check of its own. */
#pragma once

#include <stdint.h>

#include "base/error.h"

typedef enum {
    SB_TOKEN_END,
    SB_TOKEN_NAME,      /* with its dots: "ld.global.L1::evict_last.f32", "%tid.x" */
    SB_TOKEN_DIRECTIVE, /* ".param" */
    SB_TOKEN_NUMBER,
    SB_TOKEN_STRING, /* with its quotes */
    SB_TOKEN_SIGN,
} SbTokenKind;

typedef struct {
    SbTokenKind kind;
    size_t begin, end;
    int line;
} SbToken;

typedef struct {
    const char *text; /* followed by a NUL */
    size_t size;
    const char *file;
    SbToken token;
    size_t previous_end;
    GError *error;
} SbLexer;

void sb_lexer_start(SbLexer *lexer, const char *text, size_t size, const char *file);
void sb_lexer_next(SbLexer *lexer);
bool sb_lexer_is(const SbLexer *lexer, const char *text);
/* Moves past the token if it is `text`. */
bool sb_lexer_take(SbLexer *lexer, const char *text);
void sb_lexer_expect(SbLexer *lexer, const char *text);
/* Moves past `open`, and past the `close` that matches it. */
void sb_lexer_skip_group(SbLexer *lexer, const char *open, const char *close);
/* "expected WANTED, found ..." */
void sb_lexer_unexpected(SbLexer *lexer, const char *wanted);
void sb_lexer_fail(SbLexer *lexer, const char *format, ...) G_GNUC_PRINTF(2, 3);
