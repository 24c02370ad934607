#include "program/code/link.h"

#include "base/demangle.h"
#include "program/code/outline.h"
#include "ptx/lexer.h"
#include "ptx/ptx.h"

typedef struct {
    const SbOutline *object;
    const SbStatement *statement;
} Definition;

typedef struct {
    SbPool *pool;
    GHashTable *definitions; /* by name, of what other objects can see */
    GHashTable *taken;       /* every name that the module has so far */
    GString *text;
    uint64_t first_file, last_file; /* what is added to this object's .file numbers; the highest so far */
} Linker;

static bool is_shared_definition(const SbStatement *statement)
{
    return statement->linkage >= SB_LINK_WEAK &&
           (statement->kind == SB_STATEMENT_FUNCTION || statement->kind == SB_STATEMENT_VARIABLE);
}

/* 0 if it does not parse, which is reported if it becomes part of the module. */
static uint64_t variable_size(Definition definition)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    const SbStatement *statement = definition.statement;
    const char *text = sb_pool_printf(pool, ".version 6.0 .target sm_50 %.*s", (int)(statement->end - statement->begin),
                                      definition.object->text + statement->begin);
    SbCode code = {.image = sb_pool_own_bytes(pool, g_bytes_new_static(text, strlen(text)))};
    const SbPtxModule *module = sb_ptx_parse(pool, &code, "", NULL);
    return module && module->variable_count ? module->variables[0]->size : 0;
}

/* PTX ISA, ".common": of several such definitions the largest is used. */
static bool replaces(Definition later, Definition earlier)
{
    if (later.statement->linkage == SB_LINK_COMMON && earlier.statement->linkage == SB_LINK_COMMON)
        return variable_size(later) > variable_size(earlier);
    return later.statement->linkage > earlier.statement->linkage;
}

static bool define(Linker *linker, const char *name, Definition definition, GError **error)
{
    const Definition *earlier = g_hash_table_lookup(linker->definitions, name);
    if (earlier && earlier->statement->linkage == SB_LINK_VISIBLE && definition.statement->linkage == SB_LINK_VISIBLE)
        return sb_fail(error, SB_NOWHERE, "%s is defined in two of the linked objects",
                       sb_source_name(linker->pool, name, false));
    if (!earlier || replaces(definition, *earlier))
        g_hash_table_insert(linker->definitions, (void *)name, g_memdup2(&definition, sizeof definition));
    return true;
}

static bool collect_symbols(Linker *linker, const SbOutline *object, GError **error)
{
    for (size_t i = 0; i < object->statement_count; i++) {
        const SbStatement *statement = &object->statements[i];
        for (size_t j = 0; j < statement->name_count; j++) {
            if (is_shared_definition(statement) &&
                !define(linker, statement->names[j], (Definition){object, statement}, error))
                return false;
            if (is_shared_definition(statement) ||
                (statement->linkage != SB_LINK_LOCAL && statement->kind == SB_STATEMENT_PROTOTYPE))
                g_hash_table_add(linker->taken, (void *)statement->names[j]);
        }
    }
    return true;
}

/* An extern variable that nothing defines is dynamic shared memory, which each object aligns in its own way. */
static bool is_local(const Linker *linker, const SbStatement *statement, const char *name)
{
    return statement->linkage == SB_LINK_LOCAL ||
           (statement->kind == SB_STATEMENT_VARIABLE && !g_hash_table_contains(linker->definitions, name));
}

/* What each of the object's own names becomes. A suffix does not keep a mangled name from being read. */
static GHashTable *name_locals(Linker *linker, const SbOutline *object, size_t number)
{
    GHashTable *locals = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < object->statement_count; i++)
        for (size_t j = 0; j < object->statements[i].name_count; j++) {
            const char *name = object->statements[i].names[j], *unique = name;
            if (!is_local(linker, &object->statements[i], name) || g_hash_table_contains(locals, name))
                continue;
            while (g_hash_table_contains(linker->taken, unique))
                unique = sb_pool_printf(linker->pool, "%s$%zu", unique, number);
            g_hash_table_add(linker->taken, (void *)unique);
            g_hash_table_insert(locals, (void *)name, (void *)unique);
        }
    return locals;
}

/* Of the debug sections only the strings are read, and the others refer to definitions that are left out. */
static bool decide_to_keep(Linker *linker, const SbStatement *statement, bool *kept, GError **error)
{
    *kept = statement->kind != SB_STATEMENT_HEADER && statement->kind != SB_STATEMENT_SECTION;
    if (statement->linkage == SB_LINK_LOCAL || statement->kind == SB_STATEMENT_PROTOTYPE)
        return true;
    for (size_t i = 0; i < statement->name_count; i++) {
        const Definition *definition = g_hash_table_lookup(linker->definitions, statement->names[i]);
        bool stays = !definition || definition->statement == statement;
        if (i > 0 && stays != *kept)
            return sb_fail(error, SB_NOWHERE, "%s and %s cannot be linked unless they are declared apart",
                           statement->names[0], statement->names[i]);
        *kept = stays;
    }
    return true;
}

static void copy_statement(Linker *linker, const SbOutline *object, const SbStatement *statement, GHashTable *locals)
{
    const char *text = object->text + statement->begin;
    size_t size = statement->end - statement->begin, copied = 0;
    g_autoptr(GString) word = g_string_new(NULL);
    SbLexer lexer;
    sb_lexer_start(&lexer, text, size, NULL);
    for (bool names_file = false; lexer.token.kind != SB_TOKEN_END; sb_lexer_next(&lexer)) {
        SbToken token = lexer.token;
        const char *replacement = NULL;
        if (token.kind == SB_TOKEN_NAME) {
            g_string_append_len(g_string_truncate(word, 0), text + token.begin, (ssize_t)(token.end - token.begin));
            replacement = g_hash_table_lookup(locals, word->str);
        } else if (token.kind == SB_TOKEN_NUMBER && names_file) {
            uint64_t file = linker->first_file + g_ascii_strtoull(text + token.begin, NULL, 0);
            linker->last_file = MAX(linker->last_file, file);
            g_string_printf(word, "%" G_GUINT64_FORMAT, file);
            replacement = word->str;
        }
        if (replacement) {
            g_string_append_len(linker->text, text + copied, (ssize_t)(token.begin - copied));
            g_string_append(linker->text, replacement);
            copied = token.end;
        }
        names_file = sb_lexer_is(&lexer, ".loc") || sb_lexer_is(&lexer, ".file") || sb_lexer_is(&lexer, "inlined_at");
        if (token.end >= size)
            break;
    }
    g_string_append_len(linker->text, text + copied, (ssize_t)(size - copied));
    g_string_append_c(linker->text, '\n');
}

static bool copy_object(Linker *linker, const SbOutline *object, size_t number, GError **error)
{
    g_autoptr(GHashTable) locals = name_locals(linker, object, number);
    linker->first_file = number ? linker->last_file + 1 : 0;
    for (size_t i = 0; i < object->statement_count; i++) {
        bool kept;
        if (!decide_to_keep(linker, &object->statements[i], &kept, error))
            return false;
        if (kept)
            copy_statement(linker, object, &object->statements[i], locals);
    }
    return true;
}

static void copy_header(Linker *linker, const SbOutline *object)
{
    for (size_t i = 0; i < object->statement_count; i++) {
        const SbStatement *statement = &object->statements[i];
        if (statement->kind == SB_STATEMENT_HEADER)
            g_string_append_printf(linker->text, "%.*s\n", (int)(statement->end - statement->begin),
                                   object->text + statement->begin);
    }
}

GBytes *sb_link_ptx(GBytes *const *texts, size_t count, size_t newest, const char *file, GError **error)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    g_autoptr(GHashTable) definitions = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) text = g_string_new(NULL);
    Linker linker = {.pool = pool, .definitions = definitions, .taken = taken, .text = text};
    SbOutline *objects = SB_NEW(pool, SbOutline, count);
    for (size_t i = 0; i < count; i++)
        if (!sb_outline_read(pool, texts[i], file, &objects[i], error) || !collect_symbols(&linker, &objects[i], error))
            return NULL;
    copy_header(&linker, &objects[newest]);
    for (size_t i = 0; i < count; i++)
        if (!copy_object(&linker, &objects[i], i, error))
            return NULL;
    return g_string_free_to_bytes(g_steal_pointer(&text));
}
