#include "program/symbols/debug_info.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "base/demangle.h"

enum { DEEPEST_NESTING = 512, MOST_REFERENCES = 16 };

/* A namespace, a class or a function. */
typedef struct Scope {
    Dwarf_Die die;
    const struct Scope *parent;
} Scope;

typedef struct {
    Dwarf_Addr begin, end;
    Dwarf_Die die;
} Range;

struct SbDebugInfo {
    SbPool *pool;
    Dwarf *dwarf;
    GArray *units, *functions; /* of Range; the functions are those of the indexed units */
    GHashTable *indexed;       /* the units, by Dwarf_Die.addr */
    GHashTable *parents;       /* the Scope around each of their functions, likewise */
};

static void add_ranges(GArray *ranges, Dwarf_Die *die)
{
    Range range = {.die = *die};
    Dwarf_Addr base;
    /* The linker moves the code that it discarded to address 0. */
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &range.begin, &range.end)) > 0;)
        if (range.begin != 0)
            g_array_append_val(ranges, range);
}

static bool find_range(const GArray *ranges, Dwarf_Addr address, Dwarf_Die *die)
{
    for (size_t i = 0; i < ranges->len; i++) {
        const Range *range = &g_array_index(ranges, Range, i);
        if (address >= range->begin && address < range->end) {
            *die = range->die;
            return true;
        }
    }
    return false;
}

/* dwarf_getscopes would miss a lambda, whose entry lies inside that of a function that does not hold its address. */
static void index_children(SbDebugInfo *info, Dwarf_Die *parent, const Scope *scope, int depth)
{
    Dwarf_Die die;
    for (int done = depth < DEEPEST_NESTING ? dwarf_child(parent, &die) : 1; !done;
         done = dwarf_siblingof(&die, &die)) {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_subprogram) {
            add_ranges(info->functions, &die);
            /* A linkage name tells its own scopes. */
            if (scope && !dwarf_hasattr(&die, DW_AT_linkage_name))
                g_hash_table_insert(info->parents, die.addr, (void *)scope);
        }
        if (tag == DW_TAG_lexical_block) {
            index_children(info, &die, scope, depth + 1);
        } else if ((tag == DW_TAG_subprogram && !dwarf_hasattr(&die, DW_AT_declaration)) || tag == DW_TAG_namespace ||
                   tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type) {
            Scope *inner = SB_NEW(info->pool, Scope, 1);
            *inner = (Scope){die, scope};
            index_children(info, &die, inner, depth + 1);
        }
    }
}

static const char *string_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) == 0 ? number : 0;
}

/* The entry that stands where the source declares the function. */
static Dwarf_Die declaration_of(Dwarf_Die die)
{
    Dwarf_Attribute attribute;
    for (int i = 0; i < MOST_REFERENCES; i++)
        if ((!dwarf_attr(&die, DW_AT_abstract_origin, &attribute) &&
             !dwarf_attr(&die, DW_AT_specification, &attribute)) ||
            !dwarf_formref_die(&attribute, &die))
            break;
    return die;
}

/* GCC gives no linkage name to a function with internal linkage. */
static const char *function_name(SbDebugInfo *info, Dwarf_Die *function)
{
    const char *symbol = string_of(function, DW_AT_linkage_name), *name = string_of(function, DW_AT_name);
    if (symbol || !name)
        return sb_bare_name(info->pool, symbol);
    g_autoptr(GString) whole = g_string_new(name);
    for (const Scope *scope = g_hash_table_lookup(info->parents, declaration_of(*function).addr); scope;
         scope = scope->parent) {
        Dwarf_Die die = scope->die;
        const char *outer = string_of(&die, DW_AT_name);
        if (outer)
            g_string_prepend(g_string_prepend(whole, "::"), outer);
    }
    return sb_bare_name(info->pool, whole->str);
}

static const char *absolute_path(SbDebugInfo *info, Dwarf_Die *unit, const char *path)
{
    const char *folder = string_of(unit, DW_AT_comp_dir);
    if (!path || !(g_path_is_absolute(path) || (folder && g_path_is_absolute(folder))))
        return path;
    return sb_pool_own(info->pool, g_canonicalize_filename(path, g_path_is_absolute(path) ? "/" : folder), g_free);
}

/* Appends the inlined calls below `parent` that hold the address, outermost first. */
static bool find_inlined(Dwarf_Die *parent, Dwarf_Addr address, GArray *chain, int depth)
{
    Dwarf_Die die;
    for (int done = depth < DEEPEST_NESTING ? dwarf_child(parent, &die) : 1; !done;
         done = dwarf_siblingof(&die, &die)) {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_inlined_subroutine && dwarf_haspc(&die, address) > 0) {
            g_array_append_val(chain, die);
            find_inlined(&die, address, chain, depth + 1);
            return true;
        }
        if (tag == DW_TAG_lexical_block && find_inlined(&die, address, chain, depth + 1))
            return true;
    }
    return false;
}

SbHostCalls sb_debug_info_calls(SbDebugInfo *info, uint64_t address)
{
    SbHostCalls calls = {0};
    Dwarf_Die unit, function;
    if (!find_range(info->units, address, &unit))
        return calls;
    if (g_hash_table_add(info->indexed, unit.addr))
        index_children(info, &unit, NULL, 0);
    if (!find_range(info->functions, address, &function))
        return calls;
    g_autoptr(GArray) chain = g_array_new(false, false, sizeof(Dwarf_Die));
    g_array_append_val(chain, function);
    find_inlined(&function, address, chain, 0);

    Dwarf_Files *files = NULL;
    dwarf_getsrcfiles(&unit, &files, NULL);
    Dwarf_Line *row = dwarf_getsrc_die(&unit, address);
    const char *file = dwarf_linesrc(row, NULL, NULL);
    int line = 0;
    dwarf_lineno(row, &line);
    for (size_t i = chain->len; i-- > 0;) {
        Dwarf_Die *die = &g_array_index(chain, Dwarf_Die, i);
        *SB_APPEND(info->pool, calls.items, calls.count) =
            (SbHostCall){absolute_path(info, &unit, file), file ? line : 0, function_name(info, die),
                         string_of(die, DW_AT_linkage_name)};
        file = dwarf_filesrc(files, number_of(die, DW_AT_call_file), NULL, NULL);
        line = (int)number_of(die, DW_AT_call_line);
    }
    return calls;
}

static void close_debug_info(void *state)
{
    SbDebugInfo *info = state;
    g_array_unref(info->units);
    g_array_unref(info->functions);
    g_hash_table_unref(info->indexed);
    g_hash_table_unref(info->parents);
    dwarf_end(info->dwarf);
    g_free(info);
}

SbDebugInfo *sb_debug_info_open(SbPool *pool, Elf *elf)
{
    Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    if (!dwarf)
        return NULL;
    SbDebugInfo *info = g_new(SbDebugInfo, 1);
    *info = (SbDebugInfo){
        .pool = pool,
        .dwarf = dwarf,
        .units = g_array_new(false, false, sizeof(Range)),
        .functions = g_array_new(false, false, sizeof(Range)),
        .indexed = g_hash_table_new(NULL, NULL),
        .parents = g_hash_table_new(NULL, NULL),
    };
    /* Clang writes no .debug_aranges, which dwarf_addrdie needs. */
    Dwarf_Die die;
    for (Dwarf_CU *unit = NULL; dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0;)
        add_ranges(info->units, &die);
    return sb_pool_own(pool, info, close_debug_info);
}
