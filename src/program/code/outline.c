#include "program/code/outline.h"

#include "ptx/lexer.h"

static SbLinkage take_linkage(SbLexer *lexer)
{
    static const char *const directives[] = {[SB_LINK_EXTERN] = ".extern",
                                             [SB_LINK_WEAK] = ".weak",
                                             [SB_LINK_COMMON] = ".common",
                                             [SB_LINK_VISIBLE] = ".visible"};
    for (SbLinkage linkage = SB_LINK_EXTERN; linkage <= SB_LINK_VISIBLE; linkage++)
        if (sb_lexer_take(lexer, directives[linkage]))
            return linkage;
    return SB_LINK_LOCAL;
}

static bool is_any(const SbLexer *lexer, const char *const *words)
{
    while (*words && !sb_lexer_is(lexer, *words))
        words++;
    return *words;
}
#define IS_ANY(lexer, ...) is_any((lexer), (const char *const[]){__VA_ARGS__, NULL})

static bool at_variable(const SbLexer *lexer)
{
    return IS_ANY(lexer, ".global", ".const", ".shared", ".local", ".tex");
}

static void take_name(SbPool *pool, SbLexer *lexer, SbStatement *statement)
{
    *SB_APPEND(pool, statement->names, statement->name_count) =
        sb_pool_printf(pool, "%.*s", (int)(lexer->token.end - lexer->token.begin), lexer->text + lexer->token.begin);
    sb_lexer_next(lexer);
}

/* Moves past one token, or past the brackets that it opens. */
static void skip(SbLexer *lexer)
{
    if (sb_lexer_is(lexer, "("))
        sb_lexer_skip_group(lexer, "(", ")");
    else if (sb_lexer_is(lexer, "{"))
        sb_lexer_skip_group(lexer, "{", "}");
    else
        sb_lexer_next(lexer);
}

/* A prototype may lack its semicolon, and a .pragma before the body has one of its own. */
static void read_function(SbPool *pool, SbLexer *lexer, SbStatement *statement)
{
    while (lexer->token.kind != SB_TOKEN_END && !at_variable(lexer) &&
           !IS_ANY(lexer, "{", ";", ".entry", ".func", ".visible", ".extern", ".weak", ".file", ".section")) {
        if (lexer->token.kind == SB_TOKEN_NAME && !statement->name_count) {
            take_name(pool, lexer, statement);
        } else if (sb_lexer_take(lexer, ".pragma")) {
            while (lexer->token.kind != SB_TOKEN_END && !sb_lexer_take(lexer, ";"))
                sb_lexer_next(lexer);
        } else {
            skip(lexer);
        }
    }
    statement->kind = sb_lexer_is(lexer, "{") ? SB_STATEMENT_FUNCTION : SB_STATEMENT_PROTOTYPE;
    if (IS_ANY(lexer, "{", ";"))
        skip(lexer);
}

static void read_variables(SbPool *pool, SbLexer *lexer, SbStatement *statement)
{
    statement->kind = SB_STATEMENT_VARIABLE;
    for (bool wants_name = true; lexer->token.kind != SB_TOKEN_END && !sb_lexer_take(lexer, ";");) {
        if (wants_name && lexer->token.kind == SB_TOKEN_NAME) {
            take_name(pool, lexer, statement);
            wants_name = false;
        } else {
            wants_name |= sb_lexer_is(lexer, ",");
            skip(lexer);
        }
    }
}

static void read_section(SbPool *pool, SbLexer *lexer, SbStatement *statement)
{
    statement->kind = sb_lexer_is(lexer, ".debug_str") ? SB_STATEMENT_STRINGS : SB_STATEMENT_SECTION;
    while (lexer->token.kind != SB_TOKEN_END && !sb_lexer_take(lexer, "}")) {
        if (statement->kind == SB_STATEMENT_STRINGS && lexer->token.kind == SB_TOKEN_NAME)
            take_name(pool, lexer, statement);
        else
            sb_lexer_next(lexer);
    }
}

static void read_statement(SbPool *pool, SbLexer *lexer, SbStatement *statement)
{
    statement->begin = lexer->token.begin;
    statement->linkage = take_linkage(lexer);
    if (sb_lexer_take(lexer, ".entry") || sb_lexer_take(lexer, ".func")) {
        read_function(pool, lexer, statement);
    } else if (at_variable(lexer)) {
        read_variables(pool, lexer, statement);
    } else if (sb_lexer_take(lexer, ".section")) {
        read_section(pool, lexer, statement);
    } else {
        statement->kind =
            IS_ANY(lexer, ".version", ".target", ".address_size") ? SB_STATEMENT_HEADER : SB_STATEMENT_OTHER;
        do
            sb_lexer_next(lexer);
        while (lexer->token.kind != SB_TOKEN_END && lexer->token.kind != SB_TOKEN_DIRECTIVE);
    }
    statement->end = lexer->previous_end;
}

bool sb_outline_read(SbPool *pool, GBytes *ptx, const char *file, SbOutline *outline, GError **error)
{
    SbLexer lexer;
    sb_lexer_start(&lexer, g_bytes_get_data(ptx, NULL), g_bytes_get_size(ptx), file);
    *outline = (SbOutline){.text = lexer.text};
    while (lexer.token.kind != SB_TOKEN_END)
        read_statement(pool, &lexer, SB_APPEND(pool, outline->statements, outline->statement_count));
    if (lexer.error)
        g_propagate_error(error, lexer.error);
    return !lexer.error;
}
