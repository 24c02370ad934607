/* Scopes. A label or a function may be used before it is declared, so names are resolved at the end. */
#include "ptx/parser.h"

enum { MOST_INDEX_DIGITS = 9 };

typedef struct {
    SbPtxOperand *operands;
    size_t count;
    const SbPtxScope *scope;
    bool called;
} Use;

void sb_ptx_scope_open(SbPtxParser *parser)
{
    SbPtxScope *scope = SB_NEW(parser->scratch, SbPtxScope, 1);
    scope->parent = parser->scope;
    scope->names = sb_pool_own(parser->scratch, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                               (GDestroyNotify)g_hash_table_unref);
    parser->scope = scope;
}

void sb_ptx_scope_close(SbPtxParser *parser)
{
    parser->scope = (SbPtxScope *)parser->scope->parent;
}

void sb_ptx_declare(SbPtxParser *parser, const char *name, SbPtxOperand meaning)
{
    bool is_range = meaning.variable && meaning.variable->range;
    g_hash_table_insert(parser->scope->names, g_strconcat(name, is_range ? "<" : "", NULL),
                        g_memdup2(&meaning, sizeof meaning));
}

void sb_ptx_use(SbPtxParser *parser, SbPtxOperand *operands, size_t count, bool called)
{
    if (!parser->uses)
        parser->uses =
            sb_pool_own(parser->scratch, g_array_new(false, false, sizeof(Use)), (GDestroyNotify)g_array_unref);
    Use use = {operands, count, parser->scope, called};
    g_array_append_val(parser->uses, use);
}

/* `%r12` may be number 12 of `%r<…>`, or number 2 of `%r1<…>`. */
static const SbPtxOperand *find_in_range(const SbPtxScope *scope, const char *name, uint32_t *index)
{
    size_t length = strlen(name);
    for (size_t digits = 1; digits < length && digits <= MOST_INDEX_DIGITS; digits++) {
        size_t stem = length - digits;
        if (!g_ascii_isdigit(name[stem]))
            break;
        g_autofree char *key = g_strndup(name, stem + 1);
        key[stem] = '<';
        const SbPtxOperand *meaning = g_hash_table_lookup(scope->names, key);
        uint64_t number = g_ascii_strtoull(name + stem, NULL, 10);
        if (meaning && number < meaning->variable->range) {
            *index = (uint32_t)number;
            return meaning;
        }
    }
    return NULL;
}

static bool bind_name(const SbPtxScope *scope, const char *name, SbPtxOperand *operand)
{
    for (; scope; scope = scope->parent) {
        const SbPtxOperand *meaning = g_hash_table_lookup(scope->names, name);
        if (meaning)
            operand->index = meaning->index;
        else
            meaning = find_in_range(scope, name, &operand->index);
        if (!meaning)
            continue;
        operand->kind = meaning->kind;
        operand->variable = meaning->variable;
        operand->function = meaning->function;
        operand->items = meaning->items;
        operand->item_count = meaning->item_count;
        return true;
    }
    return false;
}

static void bind_component(const SbPtxScope *scope, SbPtxOperand *operand)
{
    static const char components[] = "xyzwrgba";
    const char *dot = strchr(operand->name, '.');
    const char *component = dot && dot[1] && !dot[2] ? strchr(components, dot[1]) : NULL;
    if (!component)
        return;
    g_autofree char *stem = g_strndup(operand->name, dot - operand->name);
    if (bind_name(scope, stem, operand))
        operand->component = (int)(component - components) % 4;
}

static void resolve(SbPtxModule *module, Use use)
{
    for (SbPtxOperand *operand = use.operands; use.count > 0; operand++, use.count--) {
        if (!operand->name)
            resolve(module, (Use){operand->items, operand->item_count, use.scope, false});
        else if (!bind_name(use.scope, operand->name, operand))
            bind_component(use.scope, operand);
        if (operand->function && !use.called)
            module->functions[operand->function->index]->address_taken = true;
    }
}

void sb_ptx_resolve_uses(SbPtxParser *parser)
{
    for (size_t i = 0; parser->uses && i < parser->uses->len; i++)
        resolve(parser->module, g_array_index(parser->uses, Use, i));
}
