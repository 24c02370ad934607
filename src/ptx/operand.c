/* Literals, constant expressions and operands. */
#include <errno.h>
#include <inttypes.h>

#include "ptx/parser.h"

enum { DEEPEST_NESTING = 200, LONGEST_NUMBER = 400 };

void sb_ptx_enter(SbPtxParser *parser)
{
    if (++parser->depth > DEEPEST_NESTING)
        sb_lexer_fail(&parser->lexer, "the PTX nests deeper than %d levels", DEEPEST_NESTING);
}

void sb_ptx_leave(SbPtxParser *parser)
{
    parser->depth--;
}

const char *sb_ptx_parse_name(SbPtxParser *parser)
{
    SbLexer *lexer = &parser->lexer;
    if (lexer->token.kind != SB_TOKEN_NAME)
        sb_lexer_unexpected(lexer, "a name");
    const char *name = g_string_chunk_insert_len(parser->strings, lexer->text + lexer->token.begin,
                                                 (ssize_t)(lexer->token.end - lexer->token.begin));
    sb_lexer_next(lexer);
    return name;
}

/* number = 0fXXXXXXXX | 0dXXXXXXXXXXXXXXXX | decimal fraction | (0x | 0b | 0)? digits U? */
static SbPtxOperand parse_number(SbLexer *lexer)
{
    SbPtxOperand number = {.kind = SB_PTX_INTEGER};
    const char *text = lexer->text + lexer->token.begin, *end = lexer->text + lexer->token.end;
    if (lexer->token.kind != SB_TOKEN_NUMBER || end - text > LONGEST_NUMBER) {
        sb_lexer_unexpected(lexer, "a number");
        return number;
    }
    int prefix = text[0] == '0' ? g_ascii_tolower(text[1]) : 0;
    char *stop;
    errno = 0;
    if (prefix == 'f' || prefix == 'd') {
        number.kind = prefix == 'f' ? SB_PTX_FLOAT32 : SB_PTX_FLOAT64;
        number.value = g_ascii_strtoull(text + 2, &stop, 16);
    } else {
        number.value = prefix == 'b' ? g_ascii_strtoull(text + 2, &stop, 2) : g_ascii_strtoull(text, &stop, 0);
        if (stop + 1 == end && g_ascii_tolower(*stop) == 'u') {
            stop++;
        } else if (stop != end) {
            double value = g_ascii_strtod(text, &stop);
            number.kind = SB_PTX_FLOAT64;
            memcpy(&number.value, &value, sizeof value);
            errno = 0;
        }
    }
    if (stop != end || errno)
        sb_lexer_unexpected(lexer, "a number of at most 64 bits");
    sb_lexer_next(lexer);
    return number;
}

uint64_t sb_ptx_parse_count(SbPtxParser *parser, uint64_t most)
{
    SbPtxOperand number = parse_number(&parser->lexer);
    if (number.kind == SB_PTX_INTEGER && number.value <= most)
        return number.value;
    sb_lexer_fail(&parser->lexer, "expected an integer of at most %" PRIu64, most);
    return 0;
}

/* unary = ("-" | "+" | "~" | "!") unary | "(" literal ")" | "WARP_SZ" | number */
static SbPtxOperand parse_unary(SbPtxParser *parser)
{
    SbLexer *lexer = &parser->lexer;
    SbPtxOperand result = {.kind = SB_PTX_INTEGER};
    sb_ptx_enter(parser);
    if (sb_lexer_take(lexer, "-")) {
        result = parse_unary(parser);
        uint64_t sign = UINT64_C(1) << (result.kind == SB_PTX_FLOAT32 ? 31 : 63);
        result.value = result.kind == SB_PTX_INTEGER ? -result.value : result.value ^ sign;
    } else if (sb_lexer_take(lexer, "+")) {
        result = parse_unary(parser);
    } else if (sb_lexer_take(lexer, "~")) {
        result.value = ~parse_unary(parser).value;
    } else if (sb_lexer_take(lexer, "!")) {
        result.value = !parse_unary(parser).value;
    } else if (sb_lexer_take(lexer, "(")) {
        result = sb_ptx_parse_literal(parser);
        sb_lexer_expect(lexer, ")");
    } else if (sb_lexer_take(lexer, "WARP_SZ")) {
        result.value = 32;
    } else {
        result = parse_number(lexer);
    }
    sb_ptx_leave(parser);
    return result;
}

/* 0 if the token is no binary operator. */
static int precedence(const SbLexer *lexer)
{
    static const struct {
        const char *sign;
        int precedence;
    } operators[] = {{"|", 1}, {"^", 2}, {"&", 3}, {"<<", 4}, {">>", 4},
                     {"+", 5}, {"-", 5}, {"*", 6}, {"/", 6},  {"%", 6}};
    for (size_t i = 0; i < G_N_ELEMENTS(operators); i++)
        if (sb_lexer_is(lexer, operators[i].sign))
            return operators[i].precedence;
    return 0;
}

static uint64_t apply(SbLexer *lexer, char sign, uint64_t a, uint64_t b)
{
    switch (sign) {
    case '|':
        return a | b;
    case '^':
        return a ^ b;
    case '&':
        return a & b;
    case '<':
        return b < 64 ? a << b : 0;
    case '>':
        return (uint64_t)((int64_t)a >> MIN(b, 63));
    case '+':
        return a + b;
    case '-':
        return a - b;
    case '*':
        return a * b;
    default:
        if (b == 0) {
            sb_lexer_fail(lexer, "division by zero in a constant");
            return 0;
        }
        return sign == '%' ? a % b : b == UINT64_MAX ? -a : (uint64_t)((int64_t)a / (int64_t)b);
    }
}

static SbPtxOperand parse_binary(SbPtxParser *parser, int above)
{
    SbLexer *lexer = &parser->lexer;
    SbPtxOperand left = parse_unary(parser);
    for (int level = precedence(lexer); level > above; level = precedence(lexer)) {
        char sign = lexer->text[lexer->token.begin];
        sb_lexer_next(lexer);
        SbPtxOperand right = parse_binary(parser, level);
        if (left.kind != SB_PTX_INTEGER || right.kind != SB_PTX_INTEGER)
            sb_lexer_fail(lexer, "only integers can be combined in a constant");
        left.value = apply(lexer, sign, left.value, right.value);
    }
    return left;
}

SbPtxOperand sb_ptx_parse_literal(SbPtxParser *parser)
{
    return parse_binary(parser, 0);
}

static bool at_symbol(const SbLexer *lexer)
{
    return lexer->token.kind == SB_TOKEN_NAME && !sb_lexer_is(lexer, "WARP_SZ");
}

static bool at_negated_symbol(const SbLexer *lexer)
{
    if (!sb_lexer_is(lexer, "!") && !sb_lexer_is(lexer, "-"))
        return false;
    SbLexer ahead = *lexer;
    sb_lexer_next(&ahead);
    g_clear_error(&ahead.error);
    return at_symbol(&ahead);
}

/* symbol = ("!" | "-")? name (("+" | "-") literal)? */
static SbPtxOperand parse_symbol(SbPtxParser *parser)
{
    SbLexer *lexer = &parser->lexer;
    SbPtxOperand symbol = {.kind = SB_PTX_UNDECLARED, .component = -1, .begin = lexer->token.begin};
    symbol.negated = sb_lexer_take(lexer, "!") || sb_lexer_take(lexer, "-");
    symbol.name = sb_ptx_parse_name(parser);
    if (sb_lexer_is(lexer, "+") || sb_lexer_is(lexer, "-"))
        symbol.value = sb_ptx_parse_literal(parser).value;
    return symbol;
}

/* operand = ("[" items "]" | "{" items "}" | symbol | literal) ("|" operand)? */
SbPtxOperand sb_ptx_parse_operand(SbPtxParser *parser)
{
    SbLexer *lexer = &parser->lexer;
    SbPtxOperand operand = {0};
    size_t begin = lexer->token.begin;
    sb_ptx_enter(parser);
    if (sb_lexer_take(lexer, "[")) {
        operand.kind = SB_PTX_ADDRESS;
        sb_ptx_parse_items(parser, "]", false, &operand);
    } else if (sb_lexer_take(lexer, "{")) {
        operand.kind = SB_PTX_VECTOR;
        sb_ptx_parse_items(parser, "}", false, &operand);
    } else if (at_symbol(lexer) || at_negated_symbol(lexer)) {
        operand = parse_symbol(parser);
    } else {
        operand = sb_ptx_parse_literal(parser);
    }
    operand.begin = begin;
    operand.end = lexer->previous_end;
    if (sb_lexer_take(lexer, "|")) {
        SbPtxOperand *both = SB_NEW(parser->pool, SbPtxOperand, 2);
        both[0] = operand;
        both[1] = sb_ptx_parse_operand(parser);
        operand =
            (SbPtxOperand){.kind = SB_PTX_PAIR, .begin = begin, .end = both[1].end, .items = both, .item_count = 2};
    }
    sb_ptx_leave(parser);
    return operand;
}

void sb_ptx_parse_items(SbPtxParser *parser, const char *close, bool in_call, SbPtxOperand *group)
{
    SbLexer *lexer = &parser->lexer;
    if (sb_lexer_take(lexer, close))
        return;
    g_autoptr(GArray) items = g_array_new(false, false, sizeof(SbPtxOperand));
    do {
        SbPtxOperand item = {.kind = SB_PTX_LIST};
        if (in_call && sb_lexer_take(lexer, "("))
            sb_ptx_parse_items(parser, ")", false, &item);
        else
            item = sb_ptx_parse_operand(parser);
        /* A suffix of an address, such as .unified, does not change it. */
        if (item.kind == SB_PTX_ADDRESS && lexer->token.kind == SB_TOKEN_DIRECTIVE)
            sb_lexer_next(lexer);
        g_array_append_val(items, item);
    } while (sb_lexer_take(lexer, ","));
    sb_lexer_expect(lexer, close);
    group->item_count = items->len;
    group->items = sb_pool_own(parser->pool, g_memdup2(items->data, items->len * sizeof(SbPtxOperand)), g_free);
}
