#include "experiment/spec/expr.h"
#include "support/files.h"

static bool only_n(G_GNUC_UNUSED SbScope *scope, const char *name, const SbExpr *user, SbValue *value, GError **error)
{
    *value = sb_value_integer(10);
    return strcmp(name, "n") == 0 || sb_fail(error, user->at, "no %s", name);
}

/* The value as Python prints it, or the error. */
static char *evaluate(const char *text)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    g_autoptr(GError) error = NULL;
    const SbExpr *expr = sb_expr_parse(pool, text, (SbLocation){"e.yaml", 3}, &error);
    SbValue value;
    SbInteger whole;
    if (!expr || !sb_expr_eval(expr, &(SbScope){only_n}, &value, &error))
        return g_strdup(error->message);
    return g_strconcat(sb_value_text(value).text, value.is_real && sb_value_whole(value, &whole) ? ".0" : "", NULL);
}

static void arithmetic_is_pythons(void)
{
    static const char *const rows[][2] = {
        {"7 / 2", "3.5"},
        {"8 / 2", "4.0"},
        {"-7 // 2", "-4"},
        {"7 // -2", "-4"},
        {"-7 % 3", "2"},
        {"7 % -3", "-2"},
        {"-7.5 // 2", "-4.0"},
        {"-7.5 % 2", "0.5"},
        {"1 // 0.1", "9.0"},
        {"-2 ** 2", "-4"},
        {"2 ** 3 ** 2", "512"},
        {"2 ** -1", "0.5"},
        {"(-1) ** 1000001", "-1"},
        {"1 + 2 * 3 - 4", "3"},
        {"n - 3 - 2", "5"},
        {"ceil(n / 3)", "4"},
        {"floor(-0.5)", "-1"},
        {"round(2.5)", "2"},
        {"max(1, n, 2.5)", "10"},
        {"min(3, 2.5)", "2.5"},
        {"abs(-n)", "10"},
        {"sqrt(16)", "4.0"},
        {"exp(0) + log(1) + sin(0) + cos(0)", "2.0"},
        {"3 > 2 > 1", "1"},
        {"1 < 3 < 2", "0"},
        {"(3 > 2) > 1", "0"},
        {"nan == nan", "0"},
        {"nan != nan", "1"},
        {"0 or 5", "5"},
        {"0 and 1 / 0", "0"},
        {"not n == 3", "1"},
        {"1 if n > 20 else 2 if n > 5 else 3", "2"},
        {"1 << 4 | 3 & ~1 ^ 1", "19"},
        {"-9 >> 1", "-5"},
        {"1e6", "1000000.0"},
        {"1E-3", "0.001"},
        {"1_000", "1000"},
        {"0xfe+1", "255"},
        {"010", "10"},
        {"0.5f", "0.5"},
        {"-.inf", "-inf"},
        {"True", "1"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *got = evaluate(rows[i][0]);
        g_assert_cmpstr(got, ==, rows[i][1]);
    }
}

static void integers_are_exact_to_64_bits(void)
{
    static const char *const rows[][2] = {
        {"2 ** 53 + 1", "9007199254740993"},  {"2 ** 63 - 1 + 2 ** 63", "18446744073709551615"},
        {"-2 ** 63", "-9223372036854775808"}, {"18446744073709551615 % 1000000007", "582344007"},
        {"2 ** 53 + 1 > 2.0 ** 53", "1"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *got = evaluate(rows[i][0]);
        g_assert_cmpstr(got, ==, rows[i][1]);
    }
}

static void mistakes_are_named_with_their_line(void)
{
    static const char *const rows[][2] = {
        {"4 * 2^20", "a power is written **"},
        {"2 ** 64", "more than 64 bits"},
        {"-2 ** 63 - 1", "more than 64 bits"},
        {"3 ** 10 ** 18", "more than 64 bits"},
        {"1 << 64", "more than 64 bits"},
        {"18446744073709551616", "more than 64 bits"},
        {"1 / 0", "division by zero"},
        {"1 % 0", "division by zero"},
        {"0 ** -1", "division by zero"},
        {"1.5 & 1", "take integers"},
        {"ciel(2)", "did you mean 'ceil'?"},
        {"uniform(0, 1)", "without brackets"},
        {"min(1)", "two or more"},
        {"sqrt(1, 2)", "one argument"},
        {"(1 + 2", "expected ')'"},
        {"1 +", "at the end"},
        {"1 2", "expected an operator"},
        {"0,5", "decimal point"},
        {"4k", "'4k' is not a number"},
        {"m", "no m"},
        {"n > 1 && n < 3", "write and, or"},
        {"1 if n", "expected 'else'"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *got = evaluate(rows[i][0]);
        assert_contains(got, "e.yaml:3: ");
        assert_contains(got, rows[i][1]);
    }
}

static void absurd_expressions_are_refused(void)
{
    static const char *const rows[][2] = {{"(", "nested"}, {"-", "nested"}, {"1+", "terms"}, {"1<", "terms"}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(GString) text = g_string_new(NULL);
        while (text->len < 500000)
            g_string_append(text, rows[i][0]);
        g_autofree char *got = evaluate(text->str);
        assert_contains(got, rows[i][1]);
        g_assert_cmpuint(strlen(got), <, 200);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/expr/arithmetic-is-pythons", arithmetic_is_pythons);
    g_test_add_func("/expr/integers-are-exact-to-64-bits", integers_are_exact_to_64_bits);
    g_test_add_func("/expr/mistakes-are-named-with-their-line", mistakes_are_named_with_their_line);
    g_test_add_func("/expr/absurd-expressions-are-refused", absurd_expressions_are_refused);
    return g_test_run();
}
