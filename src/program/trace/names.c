#include "program/trace/names.h"

#include "model/result.h"

enum { LONGEST = 64, LONGEST_READ = 16384 };

static void erase(char **text, const char *pattern)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    char *rest = g_regex_replace_literal(regex, *text, -1, 0, "", 0, NULL);
    if (rest) {
        g_free(*text);
        *text = rest;
    }
}

/* Leaves out the brackets, and what lies inside them. */
static char *flatten(const char *text, const char *brackets)
{
    GString *flat = g_string_new(NULL);
    for (int depth = 0; *text; text++) {
        depth += *text == brackets[0];
        if (depth == 0)
            g_string_append_c(flat, *text);
        depth -= *text == brackets[1] && depth > 0;
    }
    return g_string_free(flat, false);
}

/* Keeps of the template arguments only the names that tell one instance from another, such as the functor's. */
static char *condense(const char *text)
{
    static const char DULL[] =
        "^(\\d.*|true|false|const|unsigned|int|char|array|gpu_kernel_impl.*|.*OffsetCalculator|"
        "(Load|Store)With.*|policy_hub|.?(Unary|Binary)Functor|func_wrapper_t|ReduceOp|TensorList.*)?$";
    g_auto(GStrv) words = g_regex_split_simple("\\W+", text, G_REGEX_RAW, 0);
    g_autoptr(GRegex) dull = g_regex_new(DULL, G_REGEX_RAW, 0, NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    GString *condensed = g_string_new(words[0]);
    for (char **word = words + 1; *word; word++)
        if (!g_regex_match(dull, *word, 0, NULL) && g_hash_table_add(seen, *word))
            g_string_append_printf(condensed, "%s%s", g_hash_table_size(seen) == 1 ? "<" : ", ", *word);
    return g_string_free(g_hash_table_size(seen) ? g_string_append_c(condensed, '>') : condensed, false);
}

const char *sb_short_name(SbPool *pool, const char *name)
{
    /* A lambda is known by the function that it was written in, so that is all that is kept of it. */
    g_autofree char *start = g_strndup(name, LONGEST_READ), *unbraced = flatten(start, "{}");
    g_autofree char *plain = flatten(unbraced, "()");
    erase(&plain, "::operator( const)?(?!\\w)|::(?![\\w:])|::(?=::)");
    erase(&plain, "(?<=>)::\\w+|\\w*::| (?=>)");
    g_autofree char *text = strlen(plain) > LONGEST && strchr(plain, '<') ? condense(plain) : g_strdup(plain);
    if (!*text)
        return name;
    if (g_utf8_strlen(text, -1) <= LONGEST)
        return sb_pool_strdup(pool, text);
    return sb_pool_printf(pool, "%.*s...", (int)(g_utf8_offset_to_pointer(text, LONGEST - strlen("...")) - text), text);
}

const char *sb_pointer_name(SbPool *pool, SbPointerPlace place)
{
    const char *node = place.node ? sb_pool_printf(pool, "node%u.", place.node - 1) : "";
    const char *byte = place.byte ? sb_pool_printf(pool, "@%u", place.byte) : "";
    return sb_pool_printf(pool, "%sarg%u%s", node, place.argument, byte);
}

const char *sb_shape_text(SbPool *pool, SbLaunchShape shape)
{
    if (!shape.grid[0])
        return "";
    return sb_pool_printf(pool, "grid %s, block %s%s",
                          sb_block_text(pool, (SbDim){shape.grid[0], shape.grid[1], shape.grid[2]}),
                          sb_block_text(pool, (SbDim){shape.block[0], shape.block[1], shape.block[2]}),
                          shape.shared ? sb_pool_printf(pool, ", %u bytes of shared memory", shape.shared) : "");
}
