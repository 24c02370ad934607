#include "ptx/lexer.h"

#include <string.h>

enum { LONGEST_QUOTE = 40 };

void sb_lexer_fail(SbLexer *lexer, const char *format, ...)
{
    if (!lexer->error) {
        va_list arguments;
        va_start(arguments, format);
        g_autofree char *message = g_strdup_vprintf(format, arguments);
        va_end(arguments);
        sb_error_set(&lexer->error, (SbLocation){lexer->file, lexer->token.line}, "%s", message);
    }
    lexer->token = (SbToken){SB_TOKEN_END, lexer->size, lexer->size, lexer->token.line};
}

void sb_lexer_unexpected(SbLexer *lexer, const char *wanted)
{
    const SbToken *token = &lexer->token;
    if (token->kind == SB_TOKEN_END) {
        sb_lexer_fail(lexer, "expected %s, but the PTX ends here", wanted);
        return;
    }
    g_autofree char *found = g_strndup(lexer->text + token->begin, MIN(token->end - token->begin, LONGEST_QUOTE));
    g_autofree char *printable = g_strescape(found, "\"");
    sb_lexer_fail(lexer, "expected %s in the PTX, found '%s'", wanted, printable);
}

/* Also skips the lines that the C preprocessor leaves. */
static size_t skip_blanks(SbLexer *lexer, size_t at)
{
    const char *text = lexer->text;
    for (;;) {
        if (g_ascii_isspace(text[at])) {
            lexer->token.line += text[at++] == '\n';
        } else if (text[at] == '#' || (text[at] == '/' && text[at + 1] == '/')) {
            at += strcspn(text + at, "\n");
        } else if (text[at] == '/' && text[at + 1] == '*') {
            const char *close = strstr(text + at + 2, "*/");
            if (!close) {
                sb_lexer_fail(lexer, "this comment is never closed");
                return lexer->size;
            }
            for (; text + at < close + 2; at++)
                lexer->token.line += text[at] == '\n';
        } else {
            return at;
        }
    }
}

static bool in_word(char c)
{
    return g_ascii_isalnum(c) || c == '_' || c == '$';
}

static size_t word_end(const char *text, size_t at, bool with_dots)
{
    for (;;) {
        if (in_word(text[at]) || (with_dots && text[at] == '.' && in_word(text[at + 1])))
            at++;
        else if (text[at] == ':' && text[at + 1] == ':')
            at += 2;
        else
            return at;
    }
}

static size_t number_end(const char *text, size_t begin)
{
    bool decimal = !(text[begin] == '0' && text[begin + 1] && strchr("xXfFdD", text[begin + 1]));
    size_t at = begin + 1;
    while (in_word(text[at]) || text[at] == '.' ||
           (decimal && (text[at] == '+' || text[at] == '-') && g_ascii_tolower(text[at - 1]) == 'e'))
        at++;
    return at;
}

/* 0 if the line ends first. */
static size_t string_end(const char *text, size_t begin)
{
    for (size_t at = begin + 1; text[at] && text[at] != '\n'; at++) {
        if (text[at] == '"')
            return at + 1;
        at += text[at] == '\\' && text[at + 1];
    }
    return 0;
}

void sb_lexer_next(SbLexer *lexer)
{
    SbToken *token = &lexer->token;
    const char *text = lexer->text;
    lexer->previous_end = token->end;
    size_t at = skip_blanks(lexer, token->end);
    char first = text[at];
    if (at == lexer->size)
        *token = (SbToken){SB_TOKEN_END, at, at, token->line};
    else if (g_ascii_isdigit(first))
        *token = (SbToken){SB_TOKEN_NUMBER, at, number_end(text, at), token->line};
    else if (in_word(first) || (first == '%' && in_word(text[at + 1])))
        *token = (SbToken){SB_TOKEN_NAME, at, word_end(text, at + 1, true), token->line};
    else if (first == '.' && in_word(text[at + 1]))
        *token = (SbToken){SB_TOKEN_DIRECTIVE, at, word_end(text, at + 1, false), token->line};
    else if (first == '"' && string_end(text, at))
        *token = (SbToken){SB_TOKEN_STRING, at, string_end(text, at), token->line};
    else if (g_ascii_ispunct(first))
        *token = (SbToken){SB_TOKEN_SIGN, at, at + 1 + (strchr("<>", first) && text[at + 1] == first), token->line};
    else
        sb_lexer_fail(lexer, "the byte 0x%02x cannot stand here; PTX is ASCII text", (unsigned char)first);
}

void sb_lexer_start(SbLexer *lexer, const char *text, size_t size, const char *file)
{
    while (size > 0 && text[size - 1] == '\0')
        size--;
    *lexer = (SbLexer){.text = size ? text : "", .size = size, .file = file, .token.line = 1};
    sb_lexer_next(lexer);
}

bool sb_lexer_is(const SbLexer *lexer, const char *text)
{
    size_t length = lexer->token.end - lexer->token.begin;
    return lexer->text[lexer->token.begin] == text[0] && strlen(text) == length &&
           memcmp(lexer->text + lexer->token.begin, text, length) == 0;
}

bool sb_lexer_take(SbLexer *lexer, const char *text)
{
    if (!sb_lexer_is(lexer, text))
        return false;
    sb_lexer_next(lexer);
    return true;
}

void sb_lexer_expect(SbLexer *lexer, const char *text)
{
    if (!sb_lexer_take(lexer, text)) {
        g_autofree char *quoted = g_strdup_printf("'%s'", text);
        sb_lexer_unexpected(lexer, quoted);
    }
}

void sb_lexer_skip_group(SbLexer *lexer, const char *open, const char *close)
{
    sb_lexer_expect(lexer, open);
    for (size_t depth = 1; depth > 0 && !lexer->error; sb_lexer_next(lexer)) {
        if (lexer->token.kind == SB_TOKEN_END)
            sb_lexer_expect(lexer, close);
        depth += sb_lexer_is(lexer, open);
        depth -= sb_lexer_is(lexer, close);
    }
}
