/* Python's arithmetic. Functions return NULL, or what is wrong. */
#include <gsl/gsl_randist.h>
#include <inttypes.h>
#include <math.h>

#include "experiment/spec/expr.h"
#include "experiment/spec/term.h"

static const char too_large[] = "an integer needs more than 64 bits; write one operand with a point to get a float";
static const char by_zero[] = "division by zero";
static const char not_integers[] = "& | ^ ~ << and >> take integers";

/* Values are written field by field, and read through pointers: copying a whole one just after writing a part stalls
 * the processor, once for every term of every element. */
static const char *give_integer(SbInteger integer, SbValue *out)
{
    out->integer = integer;
    out->is_real = false;
    return integer < INT64_MIN || integer > UINT64_MAX ? too_large : NULL;
}

static const char *give_real(double real, SbValue *out)
{
    out->real = real;
    out->is_real = true;
    return NULL;
}

static const char *multiply(SbInteger a, SbInteger b, SbValue *out)
{
    uint64_t magnitude;
    if (__builtin_mul_overflow((uint64_t)(a < 0 ? -a : a), (uint64_t)(b < 0 ? -b : b), &magnitude))
        return too_large;
    return give_integer((a < 0) != (b < 0) ? -(SbInteger)magnitude : magnitude, out);
}

static const char *integer_power(SbInteger base, SbInteger exponent, SbValue *out)
{
    /* Past 64 only the parity matters: 0, 1 and -1 stay small, and the rest overflow. */
    int steps = exponent > 64 ? 64 + (int)(exponent & 1) : (int)exponent;
    *out = sb_value_integer(1);
    for (int i = 0; i < steps; i++)
        if (multiply(out->integer, base, out))
            return too_large;
    return NULL;
}

static const char *integer_divide(SbExprOp op, SbInteger a, SbInteger b, SbValue *out)
{
    if (b == 0)
        return by_zero;
    SbInteger quotient = a >= 0 && b > 0 ? (uint64_t)a / (uint64_t)b : a / b, rest = a - quotient * b;
    if (rest != 0 && (rest < 0) != (b < 0)) {
        quotient--;
        rest += b;
    }
    return give_integer(op == SB_OP_MODULO ? rest : quotient, out);
}

static const char *shift(SbExprOp op, SbInteger a, SbInteger count, SbValue *out)
{
    if (count < 0)
        return "a shift by a negative count";
    if (op == SB_OP_SHIFT_RIGHT || a == 0)
        return give_integer(a >> MIN(count, 64), out);
    return count < 64 ? multiply(a, (SbInteger)1 << count, out) : too_large;
}

static const char *integer_binary(SbExprOp op, SbInteger a, SbInteger b, SbValue *out)
{
    switch (op) {
    case SB_OP_ADD:
        return give_integer(a + b, out);
    case SB_OP_SUBTRACT:
        return give_integer(a - b, out);
    case SB_OP_MULTIPLY:
        return multiply(a, b, out);
    case SB_OP_POWER:
        return integer_power(a, b, out);
    case SB_OP_BIT_AND:
        return give_integer(a & b, out);
    case SB_OP_BIT_OR:
        return give_integer(a | b, out);
    case SB_OP_BIT_XOR:
        return give_integer(a ^ b, out);
    case SB_OP_SHIFT_LEFT:
    case SB_OP_SHIFT_RIGHT:
        return shift(op, a, b, out);
    default:
        return integer_divide(op, a, b, out);
    }
}

static const char *real_divide(SbExprOp op, double a, double b, SbValue *out)
{
    if (b == 0)
        return by_zero;
    if (op == SB_OP_DIVIDE)
        return give_real(a / b, out);
    double rest = fmod(a, b), quotient = nearbyint((a - rest) / b);
    if (rest != 0 && (rest < 0) != (b < 0)) {
        quotient--;
        rest += b;
    }
    return give_real(op == SB_OP_MODULO ? copysign(rest, b) : quotient, out);
}

static const char *real_binary(SbExprOp op, double a, double b, SbValue *out)
{
    switch (op) {
    case SB_OP_ADD:
        return give_real(a + b, out);
    case SB_OP_SUBTRACT:
        return give_real(a - b, out);
    case SB_OP_MULTIPLY:
        return give_real(a * b, out);
    case SB_OP_POWER:
        return a == 0 && b < 0 ? by_zero : give_real(pow(a, b), out);
    case SB_OP_DIVIDE:
    case SB_OP_FLOOR_DIVIDE:
    case SB_OP_MODULO:
        return real_divide(op, a, b, out);
    default:
        return not_integers;
    }
}

static int compare(SbValue a, SbValue b)
{
    if (!a.is_real && !b.is_real)
        return a.integer < b.integer ? SB_LESS : a.integer > b.integer ? SB_GREATER : SB_EQUAL;
    double x = sb_value_double(a), y = sb_value_double(b);
    if (x != y)
        return x < y ? SB_LESS : x > y ? SB_GREATER : SB_UNORDERED;
    /* An integer past 2^53 may have been rounded to its neighbour. */
    if (a.is_real == b.is_real)
        return SB_EQUAL;
    return compare(a.is_real ? sb_value_integer((SbInteger)x) : a, b.is_real ? sb_value_integer((SbInteger)y) : b);
}

/* The result replaces `*a`. */
static const char *binary(SbExprOp op, SbValue *a, const SbValue *b)
{
    if (op == SB_OP_MIN || op == SB_OP_MAX) {
        if (compare(*b, *a) == (op == SB_OP_MIN ? SB_LESS : SB_GREATER))
            *a = *b;
        return NULL;
    }
    if (a->is_real || b->is_real || op == SB_OP_DIVIDE || (op == SB_OP_POWER && b->integer < 0))
        return real_binary(op, sb_value_double(*a), sb_value_double(*b), a);
    return integer_binary(op, a->integer, b->integer, a);
}

/* What no 64-bit integer holds stays a float. */
static const char *give_rounded(double real, SbValue *out)
{
    SbInteger whole;
    return sb_value_whole(sb_value_real(real), &whole) ? give_integer(whole, out) : give_real(real, out);
}

/* The result replaces `*out`. */
static const char *unary(const SbTerm *term, SbValue *out)
{
    const SbValue a = *out;
    switch (term->op) {
    case SB_OP_NEGATE:
        return a.is_real ? give_real(-a.real, out) : give_integer(-a.integer, out);
    case SB_OP_INVERT:
        return a.is_real ? not_integers : give_integer(~a.integer, out);
    case SB_OP_NOT:
        return give_integer(!sb_value_is_true(a), out);
    case SB_OP_ABS:
        return a.is_real ? give_real(fabs(a.real), out) : give_integer(a.integer < 0 ? -a.integer : a.integer, out);
    case SB_OP_ROUNDING:
        return a.is_real ? give_rounded(term->function(a.real), out) : NULL;
    default:
        return give_real(term->function(sb_value_double(a)), out);
    }
}

static double draw_uniform(gsl_rng *generator)
{
    uint64_t high = gsl_rng_get(generator) >> 5, low = gsl_rng_get(generator) >> 6;
    return (double)(high << 26 | low) * 0x1p-53;
}

static const char *evaluate(const SbTerm *terms, int index, const SbInitScope *element, SbValue *out);

/* `*out` holds the left side. Each later side is evaluated once, so `0.2 < uniform < 0.8` makes one draw. */
static const char *evaluate_chain(const SbTerm *terms, const SbTerm *term, const SbInitScope *element, SbValue *out)
{
    for (;; term = &terms[term->operands[2]]) {
        SbValue left = *out;
        const char *problem = evaluate(terms, term->operands[1], element, out);
        if (problem)
            return problem;
        bool holds = compare(left, *out) & term->outcomes;
        if (!holds || term->operands[2] == SB_NO_TERM)
            return give_integer(holds, out);
    }
}

static const char *evaluate(const SbTerm *terms, int index, const SbInitScope *element, SbValue *out)
{
    const SbTerm *term = &terms[index];
    switch (term->op) {
    case SB_OP_NUMBER:
        *out = term->number;
        return NULL;
    case SB_OP_INDEX:
        return give_integer(element->index, out);
    case SB_OP_UNIFORM:
        return give_real(draw_uniform(element->generator), out);
    case SB_OP_NORMAL:
        return give_real(gsl_ran_gaussian_ziggurat(element->generator, 1), out);
    default:
        break;
    }
    const char *problem = evaluate(terms, term->operands[0], element, out);
    if (problem)
        return problem;
    if (term->operands[1] == SB_NO_TERM)
        return unary(term, out);
    if (term->op == SB_OP_COMPARE)
        return evaluate_chain(terms, term, element, out);
    if (term->op == SB_OP_CHOOSE)
        return evaluate(terms, term->operands[sb_value_is_true(*out) ? 1 : 2], element, out);
    if (term->op == SB_OP_AND || term->op == SB_OP_OR)
        return sb_value_is_true(*out) == (term->op == SB_OP_OR) ? NULL
                                                                : evaluate(terms, term->operands[1], element, out);
    SbValue right;
    problem = evaluate(terms, term->operands[1], element, &right);
    return problem ? problem : binary(term->op, out, &right);
}

const char *sb_expr_eval_element(const SbExpr *bound, const SbInitScope *element, SbValue *value)
{
    return evaluate(bound->terms, (int)bound->term_count - 1, element, value);
}

static SbExprOp element_op(const char *name)
{
    return strcmp(name, "i") == 0         ? SB_OP_INDEX
           : strcmp(name, "uniform") == 0 ? SB_OP_UNIFORM
           : strcmp(name, "normal") == 0  ? SB_OP_NORMAL
                                          : SB_OP_NAME;
}

static bool look_up_names(const SbExpr *expr, SbTerm *terms, SbScope *scope, bool per_element, GError **error)
{
    for (size_t i = 0; i < expr->term_count; i++) {
        terms[i] = expr->terms[i];
        if (terms[i].op == SB_OP_NAME && per_element)
            terms[i].op = element_op(terms[i].name);
        if (terms[i].op != SB_OP_NAME)
            continue;
        terms[i].op = SB_OP_NUMBER;
        if (!scope->lookup(scope, expr->terms[i].name, expr, &terms[i].number, error))
            return false;
    }
    return true;
}

bool sb_expr_eval(const SbExpr *expr, SbScope *scope, SbValue *value, GError **error)
{
    g_autofree SbTerm *terms = g_new(SbTerm, expr->term_count);
    if (!look_up_names(expr, terms, scope, false, error))
        return false;
    const char *problem = evaluate(terms, (int)expr->term_count - 1, &(SbInitScope){0}, value);
    return !problem || sb_fail(error, expr->at, "in '%s': %s", expr->text, problem);
}

/* A term that fails is left for the elements that reach it. A comparison may be a link of a chain, so it stays. */
static void fold_constant(SbTerm *terms, int index)
{
    SbTerm *term = &terms[index];
    if (term->operands[0] == SB_NO_TERM || term->op == SB_OP_COMPARE)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(term->operands); i++)
        if (term->operands[i] != SB_NO_TERM && terms[term->operands[i]].op != SB_OP_NUMBER)
            return;
    SbValue number;
    if (!evaluate(terms, index, &(SbInitScope){0}, &number)) {
        term->op = SB_OP_NUMBER;
        term->number = number;
    }
}

const SbExpr *sb_expr_bind(SbPool *pool, const SbExpr *expr, SbScope *scope, GError **error)
{
    SbExpr *bound = SB_NEW(pool, SbExpr, 1);
    *bound = *expr;
    bound->terms = SB_NEW(pool, SbTerm, expr->term_count);
    if (!look_up_names(expr, bound->terms, scope, true, error))
        return NULL;
    for (int i = 0; i < (int)bound->term_count; i++)
        fold_constant(bound->terms, i);
    return bound;
}

bool sb_expr_varies(const SbExpr *bound)
{
    for (size_t i = 0; i < bound->term_count; i++)
        if (bound->terms[i].op == SB_OP_INDEX || bound->terms[i].op == SB_OP_UNIFORM ||
            bound->terms[i].op == SB_OP_NORMAL)
            return true;
    return false;
}

char *sb_expr_key(const SbExpr *bound)
{
    GString *key = g_string_new(bound->text);
    for (size_t i = 0; i < bound->term_count; i++) {
        const SbTerm *term = &bound->terms[i];
        if (term->op == SB_OP_NUMBER && term->number.is_real)
            g_string_append_printf(key, ";%a", term->number.real);
        else if (term->op == SB_OP_NUMBER)
            g_string_append_printf(key, ";%s", sb_value_text(term->number).text);
    }
    return g_string_free(key, false);
}
