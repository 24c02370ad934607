#include "experiment/compile/source.h"

/* A definition at namespace scope, as offsets into the masked text. */
typedef struct {
    size_t start, body, end;
    const char *scope; /* "a::b::" */
} Definition;

typedef void Visitor(void *context, const char *mask, Definition definition);

static void blank(char *from, const char *to)
{
    for (; from < to; from++)
        if (*from != '\n')
            *from = ' ';
}

static char *line_end(char *c)
{
    for (; *c && *c != '\n'; c++)
        if (*c == '\\' && c[1])
            c += c[1] == '\r' && c[2] ? 2 : 1;
    return c;
}

static char *literal_end(char *c)
{
    char quote = *c++;
    for (; *c && *c != quote && *c != '\n'; c++)
        c += *c == '\\' && c[1];
    return c + (*c == quote);
}

/* The text with comments and literals blanked, and each directive reduced to its #. */
static char *mask_text(const char *text)
{
    char *mask = g_strdup(text);
    for (char *c = mask; (c = strchr(c, '\r')); c++)
        *c = c[1] == '\n' ? *c : '\n';
    for (char *c = mask; *c;) {
        char *end = NULL;
        if (c[0] == '/' && c[1] == '/')
            end = line_end(c);
        else if (c[0] == '/' && c[1] == '*')
            end = strstr(c + 2, "*/") ? strstr(c + 2, "*/") + 2 : strchr(c, '\0');
        else if (*c == '"' || (*c == '\'' && (c == mask || !g_ascii_isxdigit(c[-1]))))
            end = literal_end(c);
        if (end)
            blank(c, end);
        c = end ? end : c + 1;
    }
    for (char *c = mask; (c = strchr(c, '#'));) {
        char *end = line_end(c);
        blank(c + 1, end);
        c = end;
    }
    return mask;
}

/* Just past the bracket that closes the one at `at`; the end of the text if there is none. */
static size_t skip_brackets(const char *text, size_t at, char open, char close)
{
    for (int depth = 0; text[at];) {
        depth += (text[at] == open) - (text[at] == close);
        at++;
        if (depth == 0)
            break;
    }
    return at;
}

static char *first_group(const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

static void visit_definitions(const char *mask, Visitor *visit, void *context)
{
    g_autoptr(GString) scope = g_string_new(NULL);
    g_autoptr(GArray) outer_lengths = g_array_new(false, false, sizeof(size_t));
    for (size_t at = 0, start = 0; mask[at += strcspn(mask + at, "{};")]; start = at) {
        if (mask[at] == '}' && outer_lengths->len) {
            g_string_truncate(scope, g_array_index(outer_lengths, size_t, outer_lengths->len - 1));
            g_array_set_size(outer_lengths, outer_lengths->len - 1);
        }
        if (mask[at++] != '{')
            continue;
        g_autofree char *head = g_strndup(mask + start, at - 1 - start);
        g_autofree char *space = first_group("\\b(?:namespace|extern)\\s*([\\w:]*)[\\s#]*$", head);
        if (space) {
            g_array_append_val(outer_lengths, scope->len);
            g_string_append_printf(scope, "%s%s", space, *space ? "::" : "");
            continue;
        }
        size_t body = at - 1;
        at = skip_brackets(mask, body, '{', '}');
        visit(context, mask, (Definition){start, body, at, scope->str});
    }
}

/* Runs of white space become one space. */
static const char *tidy(SbPool *pool, const char *text, size_t length)
{
    GString *result = g_string_new(NULL);
    for (size_t i = 0; i < length; i++)
        if (!g_ascii_isspace(text[i]) && text[i] != '#')
            g_string_append_c(result, text[i]);
        else if (result->len && result->str[result->len - 1] != ' ')
            g_string_append_c(result, ' ');
    return sb_pool_own(pool, g_strchomp(g_string_free(result, false)), g_free);
}

const char **sb_source_split(SbPool *pool, const char *list, size_t *count)
{
    const char **items = NULL, *start = list;
    *count = 0;
    int depth = 0;
    for (const char *c = list;; c++) {
        if (!*c || (*c == ',' && depth == 0)) {
            const char *item = tidy(pool, start, (size_t)(c - start));
            if (*item && strcmp(item, "void") != 0)
                *SB_APPEND(pool, items, *count) = item;
            start = c + 1;
        }
        if (!*c)
            return items;
        depth += (strchr("(<[{", *c) != NULL) - (strchr(")>]}", *c) != NULL);
    }
}

typedef struct {
    SbPool *pool;
    SbDeclarations *kernels;
} Collector;

static void collect_kernel(void *context, const char *mask, Definition definition)
{
    const Collector *collector = context;
    SbPool *pool = collector->pool;
    const char *head = tidy(pool, mask + definition.start, definition.body - definition.start);
    const char *close = strrchr(head, ')'), *open = close;
    if (!strstr(head, "__global__") || !close)
        return;
    for (int depth = 1; open > head && depth > 0;) {
        open--;
        depth += (*open == ')') - (*open == '(');
    }
    g_autofree char *name = first_group("([\\w:]+) ?$", tidy(pool, head, (size_t)(open - head)));
    if (!name || open == close)
        return;

    SbDeclaration *kernel = SB_APPEND(pool, collector->kernels->items, collector->kernels->count);
    kernel->name = sb_pool_printf(pool, "%s%s", definition.scope, name);
    kernel->params = sb_source_split(pool, tidy(pool, open + 1, (size_t)(close - open - 1)), &kernel->param_count);
    kernel->body = tidy(pool, mask + definition.body, definition.end - definition.body);
    g_autofree char *rest = first_group("\\btemplate ?(<.+)", head);
    if (rest)
        kernel->template_params = tidy(pool, rest + 1, skip_brackets(rest, 0, '<', '>') - 2);
}

void sb_source_kernels(SbPool *pool, const char *text, SbDeclarations *kernels)
{
    g_autofree char *mask = mask_text(text);
    visit_definitions(mask, collect_kernel, &(Collector){pool, kernels});
}

/* A word in capitals may be a macro for __device__, so a function with one stays. Directives stay too. */
static void blank_host_function(void *context, const char *mask, Definition definition)
{
    char *text = context;
    g_autofree char *head = g_strndup(mask + definition.start, definition.body - definition.start);
    g_autofree char *template_head = first_group("^([\\s#]*template\\s*<[^(]*?>)[\\s\\w]", head);
    g_autofree char *specifiers =
        first_group("^([^(=]*\\w)\\s*\\(.*\\)[\\s#]*$", head + (template_head ? strlen(template_head) : 0));
    if (!specifiers || strstr(head, "__device__") || strstr(head, "__global__") ||
        g_regex_match_simple("\\b(constexpr|struct|class|union|_*[A-Z][A-Z_]+)\\b", specifiers, G_REGEX_RAW, 0))
        return;
    /* A template keeps an empty body, for the sake of its explicit instantiations. */
    size_t start = template_head ? definition.body + 1 : definition.start + strspn(head, " \t\r\n");
    definition.end -= template_head != NULL;
    for (size_t at = start; at < definition.end;) {
        size_t length = MIN(strcspn(mask + at, "#"), definition.end - at);
        blank(text + at, text + at + length);
        at += length;
        if (at < definition.end)
            at = (size_t)(line_end(text + at) - text);
    }
}

char *sb_source_without_host_functions(const char *text)
{
    g_autofree char *mask = mask_text(text);
    char *result = g_strdup(text);
    visit_definitions(mask, blank_host_function, result);
    return result;
}
