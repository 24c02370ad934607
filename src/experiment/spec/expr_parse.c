/* Python's grammar for arithmetic, by precedence climbing. A function returns its term's index, or SB_NO_TERM. */
#include <errno.h>
#include <math.h>

#include "experiment/spec/expr.h"
#include "experiment/spec/suggest.h"
#include "experiment/spec/term.h"

enum { DEEPEST = 100, MOST_TERMS = 1000, MOST_QUOTED = 80 };

typedef enum { CHOICE, OR, AND, NOT, COMPARISON, BIT_OR, BIT_XOR, BIT_AND, SHIFT, SUM, PRODUCT, SIGN, POWER } Level;

typedef struct {
    const char *text;
    Level level;
    SbExprOp op;
    int outcomes;
} Operator;

/* A longer spelling stands before its prefix. */
static const Operator operators[] = {
    {"**", POWER, SB_OP_POWER, 0},
    {"*", PRODUCT, SB_OP_MULTIPLY, 0},
    {"//", PRODUCT, SB_OP_FLOOR_DIVIDE, 0},
    {"/", PRODUCT, SB_OP_DIVIDE, 0},
    {"%", PRODUCT, SB_OP_MODULO, 0},
    {"+", SUM, SB_OP_ADD, 0},
    {"-", SUM, SB_OP_SUBTRACT, 0},
    {"<<", SHIFT, SB_OP_SHIFT_LEFT, 0},
    {">>", SHIFT, SB_OP_SHIFT_RIGHT, 0},
    {"&", BIT_AND, SB_OP_BIT_AND, 0},
    {"^", BIT_XOR, SB_OP_BIT_XOR, 0},
    {"|", BIT_OR, SB_OP_BIT_OR, 0},
    {"<=", COMPARISON, SB_OP_COMPARE, SB_LESS | SB_EQUAL},
    {">=", COMPARISON, SB_OP_COMPARE, SB_GREATER | SB_EQUAL},
    {"<", COMPARISON, SB_OP_COMPARE, SB_LESS},
    {">", COMPARISON, SB_OP_COMPARE, SB_GREATER},
    {"==", COMPARISON, SB_OP_COMPARE, SB_EQUAL},
    {"!=", COMPARISON, SB_OP_COMPARE, SB_LESS | SB_GREATER | SB_UNORDERED},
    {"and", AND, SB_OP_AND, 0},
    {"or", OR, SB_OP_OR, 0},
    {"if", CHOICE, SB_OP_CHOOSE, 0},
};

typedef struct {
    const char *name;
    SbExprOp op;
    double (*function)(double);
} Function;

static const Function functions[] = {
    {"ceil", SB_OP_ROUNDING, ceil}, {"floor", SB_OP_ROUNDING, floor}, {"round", SB_OP_ROUNDING, nearbyint},
    {"int", SB_OP_ROUNDING, trunc}, {"sqrt", SB_OP_FUNCTION, sqrt},   {"sin", SB_OP_FUNCTION, sin},
    {"cos", SB_OP_FUNCTION, cos},   {"exp", SB_OP_FUNCTION, exp},     {"log", SB_OP_FUNCTION, log},
    {"log2", SB_OP_FUNCTION, log2}, {"abs", SB_OP_ABS, NULL},         {"min", SB_OP_MIN, NULL},
    {"max", SB_OP_MAX, NULL},
};

typedef struct {
    SbPool *pool;
    SbExpr *expr;
    const char *next;
    int depth;
    GError **error;
} Parser;

static int refuse(const Parser *parser, const char *problem)
{
    const char *text = parser->expr->text;
    g_autofree char *start = g_utf8_make_valid(text, MIN(strlen(text), MOST_QUOTED));
    sb_error_set(parser->error, parser->expr->at, "in '%s%s': %s", start, strlen(text) > MOST_QUOTED ? "..." : "",
                 problem);
    return SB_NO_TERM;
}

static int expected(const Parser *parser, const char *what)
{
    g_autofree char *rest = g_utf8_make_valid(parser->next, MIN(strlen(parser->next), 20));
    if (!*rest)
        return refuse(parser, sb_pool_printf(parser->pool, "expected %s at the end", what));
    const char *advice = strchr("&|!?", *rest) ? "; write and, or, not, and `a if condition else b`"
                         : *rest == ','        ? "; numbers take a decimal point and no commas"
                         : *rest == '='        ? "; compare with =="
                                               : "";
    return refuse(parser, sb_pool_printf(parser->pool, "expected %s at '%s'%s", what, rest, advice));
}

static size_t name_length(const char *text)
{
    size_t length = 0;
    while (g_ascii_isalpha(text[length]) || text[length] == '_' || (length && g_ascii_isdigit(text[length])))
        length++;
    return length;
}

bool sb_expr_is_name(const char *text)
{
    return *text && !text[name_length(text)];
}

static bool looking_at(Parser *parser, const char *token)
{
    while (g_ascii_isspace(*parser->next))
        parser->next++;
    return g_str_has_prefix(parser->next, token) && (!name_length(token) || name_length(parser->next) == strlen(token));
}

static bool accept(Parser *parser, const char *token)
{
    if (!looking_at(parser, token))
        return false;
    parser->next += strlen(token);
    return true;
}

static int add_term(Parser *parser, SbTerm term, int first, int second, int third)
{
    SbExpr *expr = parser->expr;
    if (expr->term_count == MOST_TERMS)
        return refuse(parser, sb_pool_printf(parser->pool, "more than %d terms", MOST_TERMS));
    memcpy(term.operands, (int[]){first, second, third}, sizeof term.operands);
    *SB_APPEND(parser->pool, expr->terms, expr->term_count) = term;
    return (int)expr->term_count - 1;
}

static int add_number(Parser *parser, SbValue number)
{
    return add_term(parser, (SbTerm){.op = SB_OP_NUMBER, .number = number}, SB_NO_TERM, SB_NO_TERM, SB_NO_TERM);
}

static int add_unary(Parser *parser, SbTerm term, int operand)
{
    return operand == SB_NO_TERM ? SB_NO_TERM : add_term(parser, term, operand, SB_NO_TERM, SB_NO_TERM);
}

static int parse_level(Parser *parser, Level least);

/* number: 12 | 1_000 | 0xff | 1.5 | 1e-3 | 0.5f */
static int parse_number(Parser *parser)
{
    bool hexadecimal = g_ascii_strncasecmp(parser->next, "0x", 2) == 0;
    g_autoptr(GString) digits = g_string_new(NULL);
    for (const char *c = parser->next; g_ascii_isalnum(*c) || *c == '_' || *c == '.' ||
                                       ((*c == '-' || *c == '+') && !hexadecimal && g_ascii_tolower(c[-1]) == 'e');
         parser->next = ++c)
        if (*c != '_')
            g_string_append_c(digits, *c);

    char *end;
    errno = 0;
    uint64_t integer = g_ascii_strtoull(digits->str, &end, hexadecimal ? 16 : 10);
    /* In 2^20 and 10^6 a power is meant far more often than 22 and 12. */
    if (!*end && !hexadecimal && (integer == 2 || integer == 10) && looking_at(parser, "^"))
        return refuse(parser, "^ is exclusive or, and a power is written **; if you mean it, write 0x2 or 0xa");
    if (!*end)
        return errno ? refuse(parser, "an integer needs more than 64 bits")
                     : add_number(parser, sb_value_integer(integer));
    double real = g_ascii_strtod(digits->str, &end);
    if (*end && g_ascii_strcasecmp(end, "f") != 0)
        return refuse(parser, sb_pool_printf(parser->pool, "'%s' is not a number", digits->str));
    return add_number(parser, sb_value_real(real));
}

static int refuse_function(Parser *parser, const char *name)
{
    if (strcmp(name, "uniform") == 0 || strcmp(name, "normal") == 0)
        return refuse(parser, "write a draw without brackets, and scale it: 2 * uniform - 1, 0.1 * normal");
    const char *known[G_N_ELEMENTS(functions) + 1] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++)
        known[i] = functions[i].name;
    g_autofree char *advice = sb_suggest(name, known, "functions");
    return refuse(parser, sb_pool_printf(parser->pool, "unknown function '%s'; %s", name, advice));
}

/* call: name "(" expression {"," expression} ")", after the bracket */
static int parse_call(Parser *parser, const char *name)
{
    const Function *function = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++)
        if (g_ascii_strcasecmp(name, functions[i].name) == 0)
            function = &functions[i];
    if (!function)
        return refuse_function(parser, name);

    SbTerm term = {.op = function->op, .function = function->function};
    bool several = term.op == SB_OP_MIN || term.op == SB_OP_MAX;
    int result = parse_level(parser, CHOICE);
    if (result != SB_NO_TERM && several != looking_at(parser, ","))
        return refuse(parser, sb_pool_printf(parser->pool, "%s takes %s", function->name,
                                             several ? "two or more arguments" : "one argument"));
    while (result != SB_NO_TERM && accept(parser, ",")) {
        int next = parse_level(parser, CHOICE);
        result = next == SB_NO_TERM ? next : add_term(parser, term, result, next, SB_NO_TERM);
    }
    if (result != SB_NO_TERM && !accept(parser, ")"))
        return expected(parser, "')'");
    return several ? result : add_unary(parser, term, result);
}

static int parse_name(Parser *parser)
{
    size_t length = name_length(parser->next);
    const char *name = sb_pool_own(parser->pool, g_strndup(parser->next, length), g_free);
    parser->next += length;
    if (accept(parser, "("))
        return parse_call(parser, name);
    if (g_ascii_strcasecmp(name, "nan") == 0 || g_ascii_strcasecmp(name, "inf") == 0)
        return add_number(parser, sb_value_real(g_ascii_tolower(*name) == 'n' ? NAN : INFINITY));
    if (g_ascii_strcasecmp(name, "true") == 0 || g_ascii_strcasecmp(name, "false") == 0)
        return add_number(parser, sb_value_integer(g_ascii_tolower(*name) == 't'));
    return add_term(parser, (SbTerm){.op = SB_OP_NAME, .name = name}, SB_NO_TERM, SB_NO_TERM, SB_NO_TERM);
}

/* operand: ("-" | "+" | "~" | "not") operand | "(" expression ")" | number | name | call */
static int parse_operand(Parser *parser)
{
    if (accept(parser, "-"))
        return add_unary(parser, (SbTerm){.op = SB_OP_NEGATE}, parse_level(parser, SIGN));
    if (accept(parser, "~"))
        return add_unary(parser, (SbTerm){.op = SB_OP_INVERT}, parse_level(parser, SIGN));
    if (accept(parser, "not"))
        return add_unary(parser, (SbTerm){.op = SB_OP_NOT}, parse_level(parser, NOT));
    if (accept(parser, "+"))
        return parse_level(parser, SIGN);
    if (accept(parser, "(")) {
        int inner = parse_level(parser, CHOICE);
        return inner == SB_NO_TERM || accept(parser, ")") ? inner : expected(parser, "')'");
    }
    /* YAML's own spellings. */
    if (g_ascii_strcasecmp(parser->next, ".inf") == 0 || g_ascii_strcasecmp(parser->next, ".nan") == 0)
        parser->next++;
    if (g_ascii_isdigit(*parser->next) || *parser->next == '.')
        return parse_number(parser);
    return name_length(parser->next) ? parse_name(parser) : expected(parser, "a number or a name");
}

static const Operator *accept_operator(Parser *parser, Level least)
{
    for (size_t i = 0; i < G_N_ELEMENTS(operators); i++)
        if (looking_at(parser, operators[i].text))
            return operators[i].level >= least && accept(parser, operators[i].text) ? &operators[i] : NULL;
    return NULL;
}

/* choice: then "if" condition "else" choice, after the "if" */
static int parse_choice(Parser *parser, int then)
{
    int condition = parse_level(parser, OR);
    if (condition == SB_NO_TERM)
        return condition;
    int otherwise = accept(parser, "else") ? parse_level(parser, CHOICE) : expected(parser, "'else'");
    return otherwise == SB_NO_TERM ? otherwise
                                   : add_term(parser, (SbTerm){.op = SB_OP_CHOOSE}, condition, then, otherwise);
}

/* binary: left operator right, after the operator. In a < b < c, the second comparison continues the first. */
static int parse_binary(Parser *parser, const Operator *infix, int left)
{
    int right = parse_level(parser, infix->level == POWER ? SIGN : infix->level + 1), rest = SB_NO_TERM;
    if (right == SB_NO_TERM)
        return right;
    const Operator *chained = infix->level == COMPARISON ? accept_operator(parser, COMPARISON) : NULL;
    if (chained)
        rest = parse_binary(parser, chained, right);
    if (chained && rest == SB_NO_TERM)
        return rest;
    return add_term(parser, (SbTerm){.op = infix->op, .outcomes = infix->outcomes}, left, right, rest);
}

/* expression: operand {operator operand}, taking only operators that bind at least as tightly as `least` */
static int parse_level(Parser *parser, Level least)
{
    if (++parser->depth > DEEPEST)
        return refuse(parser, sb_pool_printf(parser->pool, "nested more than %d levels deep", DEEPEST));
    int left = parse_operand(parser);
    for (const Operator *infix; left != SB_NO_TERM && (infix = accept_operator(parser, least));)
        left = infix->level == CHOICE ? parse_choice(parser, left) : parse_binary(parser, infix, left);
    parser->depth--;
    return left;
}

const SbExpr *sb_expr_parse(SbPool *pool, const char *text, SbLocation at, GError **error)
{
    SbExpr *expr = SB_NEW(pool, SbExpr, 1);
    *expr = (SbExpr){.text = sb_pool_strdup(pool, text), .at = at};
    Parser parser = {.pool = pool, .expr = expr, .next = expr->text, .error = error};
    int whole = parse_level(&parser, CHOICE);
    if (whole != SB_NO_TERM && *parser.next)
        whole = expected(&parser, "an operator");
    return whole == SB_NO_TERM ? NULL : expr;
}

const char *sb_expr_next_name(const SbExpr *expr, size_t *position)
{
    while (*position < expr->term_count) {
        const SbTerm *term = &expr->terms[(*position)++];
        if (term->op == SB_OP_NAME)
            return term->name;
    }
    return NULL;
}

const char *sb_expr_leading_name(const SbExpr *expr)
{
    const SbTerm *term = &expr->terms[expr->term_count - 1];
    while (term->op == SB_OP_ADD || term->op == SB_OP_SUBTRACT)
        term = &expr->terms[term->operands[0]];
    if (term->op != SB_OP_NAME)
        return NULL;
    size_t position = 0, uses = 0;
    for (const char *name; (name = sb_expr_next_name(expr, &position));)
        uses += strcmp(name, term->name) == 0;
    return uses == 1 ? term->name : NULL;
}
