#include "experiment/draft/host_expression.h"

#include "experiment/compile/signature.h"
#include "experiment/draft/text.h"

enum { DEEPEST_DEFINITION = 12, LONGEST_EXPRESSION = 160 };

typedef struct {
    const SbHostScope *scope;
    int depth;
    bool divides_exactly; /* inside ceil(), where C code divides floats */
} Reading;

static const char *translate(Reading reading, const char *text);

/* Where each match of the pattern in `text` ends. */
static void find_ends(const char *pattern, const char *text, GPtrArray *ends)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    int end;
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL))
        if (g_match_info_fetch_pos(match, 0, NULL, &end))
            g_ptr_array_add(ends, (void *)(text + end));
}

/* What the launch's function last gave the variable. */
static const char *local_definition(const SbHostScope *scope, const char *name)
{
    g_autoptr(GPtrArray) ends = g_ptr_array_new();
    find_ends(sb_pool_printf(scope->pool, "(?<![\\w.>])\\Q%s\\E\\s*=(?!=)|\\bdim3\\b[^;=]*?\\b\\Q%s\\E\\s*(?=[({])",
                             name, name),
              scope->launch->before, ends);
    return ends->len ? sb_host_split(scope->pool, ends->pdata[ends->len - 1], NULL)[0] : NULL;
}

/* A macro or a constant with several definitions may depend on a condition, so it counts as unknown. */
static const char *global_definition(const SbHostScope *scope, const char *name)
{
    SbPool *pool = scope->pool;
    const SbHostCode *code = scope->launch->code;
    for (size_t i = code->option_count; i-- > 0;) {
        const char *value = sb_text_group(pool, sb_pool_printf(pool, "^(?:-D)?\\Q%s\\E=(.*)", name), code->options[i]);
        if (value)
            return value;
    }
    g_autoptr(GPtrArray) ends = g_ptr_array_new();
    const char *pattern = sb_pool_printf(
        pool, "^[ \\t]*#[ \\t]*define[ \\t]+\\Q%s\\E[ \\t]|^(static )?const(expr)? [\\w: ]+ \\Q%s\\E *=", name, name);
    for (size_t i = 0; i < code->texts->len; i++)
        if (strstr(code->texts->pdata[i], name))
            find_ends(pattern, code->texts->pdata[i], ends);
    return ends->len == 1 ? sb_text_group(pool, "^([^;\\n]*)", ends->pdata[0]) : NULL;
}

static const char *definition(const SbHostScope *scope, const char *name)
{
    const char *local = local_definition(scope, name);
    return local ? local : global_definition(scope, name);
}

/* The host's text for each axis. */
static size_t split_dim(Reading reading, const char *text, const char *axes[3])
{
    SbPool *pool = reading.scope->pool;
    const char *defined = sb_expr_is_name(text) ? definition(reading.scope, text) : NULL;
    const char *inside = sb_text_group(pool, "^\\s*(?:dim3\\s*)?[({](.*)", defined ? defined : text), *end = "";
    char **items = inside ? sb_host_split(pool, inside, &end) : NULL;
    size_t count = 0;
    for (; items && sb_text_matches("^[)}]\\s*$", end) && count < 3 && items[count]; count++)
        axes[count] = items[count];
    for (size_t axis = 0; sb_expr_is_name(text) && axis < 3; axis++) {
        const char *member = local_definition(reading.scope, sb_pool_printf(pool, "%s.%c", text, "xyz"[axis]));
        for (; member && count <= axis; count++)
            axes[count] = "1";
        if (member)
            axes[axis] = member;
    }
    return count;
}

static const char *grouped(SbPool *pool, const char *text)
{
    return !text || sb_text_matches("^\\w+$", text) ? text : sb_pool_printf(pool, "(%s)", text);
}

static const char *translate_variable(Reading reading, const char *variable)
{
    const SbHostScope *scope = reading.scope;
    for (size_t i = 0; i < scope->binding_count; i++)
        if (strcmp(scope->bindings[i].variable, variable) == 0)
            return scope->bindings[i].name;
    reading.divides_exactly = false;
    const char *dim = sb_text_group(scope->pool, "^(\\w+)\\.[xyz]$", variable), *axes[3];
    size_t count = dim ? split_dim(reading, dim, axes) : 0;
    if (count == 0)
        return grouped(scope->pool, translate(reading, definition(scope, variable)));
    size_t axis = variable[strlen(variable) - 1] - 'x';
    return axis < count ? grouped(scope->pool, translate(reading, axes[axis])) : "1";
}

static const char *translate_call(Reading reading, const char *function, char **args)
{
    SbPool *pool = reading.scope->pool;
    size_t count = g_strv_length(args);
    if (count == 1 && strcmp(function, "sizeof") == 0) {
        SbParamType type = sb_param_type(pool, args[0], false);
        return type.has_type && type.passing == SB_PASSED_VALUE
                   ? sb_pool_printf(pool, "%u", sb_type_info(type.type)->size * type.lanes)
                   : NULL;
    }
    reading.divides_exactly = count == 1 && sb_text_matches("^(std::)?ceilf?$", function);
    const char *first = count > 0 ? translate(reading, args[0]) : NULL;
    if (first && reading.divides_exactly)
        return sb_pool_printf(pool, "ceil(%s)", first);
    const char *second = first && count == 2 ? translate(reading, args[1]) : NULL;
    if (second && sb_text_matches("(?i)(div_?(up|ceil|round_?up)|ceil_?div|\\bcdiv)$", function))
        return sb_pool_printf(pool, "ceil(%s / %s)", grouped(pool, first), grouped(pool, second));
    if (second && sb_text_matches("(?i)^(std::)?(min|max)$", function))
        return sb_pool_printf(pool, "%s(%s, %s)", sb_text_matches("(?i)min$", function) ? "min" : "max", first, second);
    return NULL;
}

/* Translates the token at `*text`, and moves past it. */
static const char *translate_token(Reading reading, const char **text)
{
    SbPool *pool = reading.scope->pool;
    const char *token = sb_text_group(
        pool, "^(\\s+|static_cast<[\\w: ]+>|\\((?:unsigned|u?int|size_t|long|float|double| )+\\)|[\\w.:]+|<<|>>|.)",
        *text);
    *text += strlen(token);
    if (g_ascii_isspace(*token) || sb_text_matches("^(static_cast<|\\(.)", token))
        return "";
    if (g_ascii_isdigit(*token))
        return sb_text_group(pool, "^(0|[1-9]\\d*)(\\.0*)?[uUlLf]*$", token);
    if (strchr("()", *token))
        return token;
    if (sb_text_matches("^([-+*/%]|<<|>>)$", token))
        return sb_pool_printf(pool, " %s ", *token == '/' && !reading.divides_exactly ? "//" : token);
    if (!sb_text_matches("^\\w", token))
        return NULL;
    const char *next = *text + strspn(*text, " ");
    if (*next != '(')
        return translate_variable(reading, token);
    char **args = sb_host_split(pool, next + 1, text);
    return **text == ')' && (*text)++ ? translate_call(reading, token, args) : NULL;
}

static const char *fold(SbPool *pool, const char *text)
{
    const SbExpr *expr = sb_expr_parse(pool, text, SB_NOWHERE, NULL);
    if (!expr || sb_expr_next_name(expr, &(size_t){0}))
        return expr ? expr->text : NULL;
    SbValue value;
    return sb_expr_eval(expr, &(SbScope){0}, &value, NULL) ? sb_pool_strdup(pool, sb_value_text(value).text) : NULL;
}

static const char *translate(Reading reading, const char *text)
{
    if (!text || ++reading.depth > DEEPEST_DEFINITION || strlen(text) > LONGEST_EXPRESSION)
        return NULL;
    g_autoptr(GString) result = g_string_new(NULL);
    while (*text) {
        const char *part = translate_token(reading, &text);
        if (!part || g_string_append(result, part)->len > LONGEST_EXPRESSION)
            return NULL;
    }
    return fold(reading.scope->pool, result->str);
}

/* Drops the brackets that a definition brought with it. */
static const char *ungrouped(SbPool *pool, const char *text)
{
    const char *inner = sb_text_group(pool, "^\\(((?:[^()]|\\((?1)\\))*+)\\)$", text);
    return inner ? ungrouped(pool, inner) : text;
}

const char *sb_host_expression(const SbHostScope *scope, const char *text)
{
    return ungrouped(scope->pool, translate((Reading){.scope = scope}, text));
}

size_t sb_host_dim(const SbHostScope *scope, const char *text, const char *axes[3])
{
    size_t count = split_dim((Reading){.scope = scope}, text, axes);
    if (count == 0)
        axes[count++] = text;
    for (size_t i = 0; i < count; i++) {
        axes[i] = sb_host_expression(scope, axes[i]);
        if (!axes[i])
            return 0;
    }
    while (count > 1 && sb_host_constant(axes[count - 1]) == 1)
        count--;
    return count;
}

int64_t sb_host_constant(const char *expression)
{
    gint64 value;
    return expression && g_ascii_string_to_signed(expression, 10, 0, INT64_MAX, &value, NULL) ? value : -1;
}
