#include "experiment/compile/layout.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "experiment/compile/debug_sections.h"

enum { DEEPEST_TYPE = 200, LARGEST_TYPE = 1 << 20, POINTER_SIZE = 8 };

typedef struct {
    SbPool *pool;
    GHashTable *known; /* by the offset of the type's entry */
    int depth;
} Reader;

static uint64_t number_of(Dwarf_Die *die, unsigned name, uint64_t otherwise)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) == 0 ? value : otherwise;
}

/* Without its typedefs and qualifiers. */
static bool type_of(Dwarf_Die *die, Dwarf_Die *type)
{
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), type) &&
           dwarf_peel_type(type, type) == 0;
}

/* nvcc marks the copy of a class that serves as a base, and gives an unnamed type its symbol for a name. */
static const char *name_of(SbPool *pool, Dwarf_Die *type)
{
    const char *name = dwarf_diename(type);
    if (name && g_str_has_prefix(name, "__SO__"))
        return sb_source_name(pool, sb_pool_printf(pool, "_Z%s", name + strlen("__SO__")), false);
    return !name || g_str_has_prefix(name, "_Z") ? "an unnamed type" : sb_pool_strdup(pool, name);
}

static const char *without_namespaces(const char *name)
{
    const char *colon = g_strrstr_len(name, (ssize_t)strcspn(name, "<"), "::");
    return colon ? colon + 2 : name;
}

static const SbLayout *read_type(Reader *reader, Dwarf_Die *owner);

static bool read_offset(Dwarf_Die *member, uint64_t *offset)
{
    Dwarf_Attribute attribute;
    Dwarf_Op *steps;
    size_t count;
    *offset = 0;
    if (!dwarf_attr(member, DW_AT_data_member_location, &attribute))
        return true;
    if (dwarf_getlocation(&attribute, &steps, &count) != 0 || count != 1 || steps->atom != DW_OP_plus_uconst)
        return false;
    *offset = steps->number;
    return true;
}

/* nvcc describes a base class as a member named __b_TYPE. DWARF 2 counts a bit-field from the top of its word. */
static bool read_member(Reader *reader, Dwarf_Die *die, SbLayout *owner)
{
    const SbLayout *layout = read_type(reader, die);
    uint64_t offset, bit_count = number_of(die, DW_AT_bit_size, 0), first_bit = 0;
    if (!layout || !read_offset(die, &offset) || offset > LARGEST_TYPE)
        return false;
    if (bit_count > 0)
        first_bit = number_of(die, DW_AT_data_bit_offset,
                              8 * number_of(die, DW_AT_byte_size, layout->size) - number_of(die, DW_AT_bit_offset, 0) -
                                  bit_count);
    const char *name = dwarf_diename(die);
    bool is_base = dwarf_tag(die) == DW_TAG_inheritance || (name && g_str_has_prefix(name, "__b_"));
    *SB_APPEND(reader->pool, owner->members, owner->member_count) =
        (SbMember){is_base ? without_namespaces(layout->type.text) : sb_pool_strdup(reader->pool, name),
                   is_base,
                   offset,
                   first_bit,
                   bit_count,
                   layout};
    return bit_count <= 64 && first_bit <= LARGEST_TYPE &&
           offset + (bit_count ? (first_bit + bit_count + 7) / 8 : layout->size) <= owner->size;
}

/* Such as __half and float4 are structs too, and take a number or a vector as they do as a whole argument. */
static bool read_struct(Reader *reader, Dwarf_Die *type, SbLayout *layout)
{
    SbParamType known = sb_param_type(reader->pool, layout->type.text, false);
    if (known.has_type && sb_type_info(known.type)->size * known.lanes == layout->size)
        layout->type = known;
    layout->kind = SB_LAYOUT_STRUCT;
    Dwarf_Die child;
    for (int end = dwarf_child(type, &child); !end; end = dwarf_siblingof(&child, &child)) {
        bool is_field = dwarf_tag(&child) == DW_TAG_member && !dwarf_hasattr(&child, DW_AT_declaration);
        if ((is_field || dwarf_tag(&child) == DW_TAG_inheritance) && !read_member(reader, &child, layout))
            return false;
    }
    return true;
}

/* `range` gives the outermost of the dimensions that are left. */
static const SbLayout *read_array(Reader *reader, Dwarf_Die range, const SbLayout *innermost, int depth)
{
    uint64_t length = number_of(&range, DW_AT_count, number_of(&range, DW_AT_upper_bound, UINT64_MAX) + 1);
    const SbLayout *element = dwarf_siblingof(&range, &range) != 0 ? innermost
                              : depth < DEEPEST_TYPE               ? read_array(reader, range, innermost, depth + 1)
                                                                   : NULL;
    if (!element || length > LARGEST_TYPE || length * element->size > LARGEST_TYPE)
        return NULL;
    SbLayout *layout = SB_NEW(reader->pool, SbLayout, 1);
    const char *text = element->type.text;
    int stem = (int)(element->kind == SB_LAYOUT_ARRAY ? strlen(innermost->type.text) : strlen(text));
    *layout = (SbLayout){SB_LAYOUT_ARRAY, length * element->size, .element = element, .length = length,
                         .type = {sb_pool_printf(reader->pool, "%.*s[%u]%s", stem, text, (unsigned)length, text + stem),
                                  .passing = SB_PASSED_VALUE, .lanes = 1}};
    return layout;
}

static void read_number(Dwarf_Die *die, SbLayout *layout)
{
    uint64_t encoding = number_of(die, DW_AT_encoding, 0);
    bool is_float = encoding == DW_ATE_float, is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
    layout->type.is_bool = encoding == DW_ATE_boolean;
    for (SbType type = 0; type < SB_TYPE_COUNT && !layout->type.has_type; type++) {
        const SbTypeInfo *info = sb_type_info(type);
        layout->type.type = type;
        layout->type.has_type = info->size == layout->size && sb_type_is_float(type) == is_float &&
                                (is_float ? info->size >= sizeof(float) : info->is_signed == is_signed);
    }
}

static const SbLayout *describe(Reader *reader, Dwarf_Die *type)
{
    int tag = dwarf_tag(type);
    Dwarf_Die inner;
    if (tag == DW_TAG_array_type) {
        const SbLayout *element = read_type(reader, type);
        return element && dwarf_child(type, &inner) == 0 ? read_array(reader, inner, element, 0) : NULL;
    }
    SbLayout *layout = SB_NEW(reader->pool, SbLayout, 1);
    if (tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type || tag == DW_TAG_rvalue_reference_type) {
        const char *target = type_of(type, &inner) && dwarf_diename(&inner) ? name_of(reader->pool, &inner) : "void";
        layout->type = sb_param_type(reader->pool, sb_pool_printf(reader->pool, "%s *", target), false);
        layout->size = POINTER_SIZE;
        return layout;
    }
    uint64_t size = number_of(type, DW_AT_byte_size, 0);
    if (size > LARGEST_TYPE)
        return NULL;
    layout->size = size;
    layout->type = (SbParamType){name_of(reader->pool, type), .passing = SB_PASSED_VALUE, .lanes = 1};
    if (tag == DW_TAG_base_type)
        read_number(type, layout);
    bool has_members = tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
    return !has_members || read_struct(reader, type, layout) ? layout : NULL;
}

/* The type of a parameter, a member or an array's elements. */
static const SbLayout *read_type(Reader *reader, Dwarf_Die *owner)
{
    Dwarf_Die type;
    if (!type_of(owner, &type) || reader->depth == DEEPEST_TYPE)
        return NULL;
    void *key = GSIZE_TO_POINTER(dwarf_dieoffset(&type));
    if (!g_hash_table_contains(reader->known, key)) {
        reader->depth++;
        g_hash_table_insert(reader->known, key, (void *)describe(reader, &type));
        reader->depth--;
    }
    return g_hash_table_lookup(reader->known, key);
}

/* The symbol of a kernel with internal linkage differs from one compile to the next, so the source's names are
 * compared. */
static bool find_function(Dwarf_Die *scope, const char *wanted, int depth, Dwarf_Die *found)
{
    Dwarf_Die child;
    for (int end = dwarf_child(scope, &child); !end; end = dwarf_siblingof(&child, &child)) {
        if (dwarf_tag(&child) == DW_TAG_namespace && depth < DEEPEST_TYPE &&
            find_function(&child, wanted, depth + 1, found))
            return true;
        if (dwarf_tag(&child) != DW_TAG_subprogram || !dwarf_hasattr(&child, DW_AT_low_pc))
            continue;
        Dwarf_Attribute attribute;
        const char *symbol = dwarf_formstring(dwarf_attr_integrate(&child, DW_AT_MIPS_linkage_name, &attribute));
        symbol = symbol ? symbol : dwarf_diename(&child);
        g_autoptr(SbPool) scratch = sb_pool_new();
        if (symbol && strcmp(sb_source_name(scratch, symbol, true), wanted) == 0) {
            *found = child;
            return true;
        }
    }
    return false;
}

static const SbLayout **read_params(SbPool *pool, Dwarf_Die *function, const SbKernel *kernel)
{
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    Reader reader = {.pool = pool, .known = known};
    const SbLayout **layouts = NULL;
    size_t count = 0;
    Dwarf_Die child;
    for (int end = dwarf_child(function, &child); !end; end = dwarf_siblingof(&child, &child))
        if (dwarf_tag(&child) == DW_TAG_formal_parameter) {
            const SbLayout *layout = read_type(&reader, &child);
            *SB_APPEND(pool, layouts, count) = layout;
        }
    return count == kernel->param_count ? layouts : NULL;
}

const SbLayout **sb_kernel_layouts(SbPool *pool, const SbCode *debug, const SbKernel *kernel)
{
    size_t size;
    const void *image = g_bytes_get_data(debug->image, &size);
    g_autoptr(GByteArray) file =
        debug->is_ptx ? sb_debug_sections(image) : g_byte_array_append(g_byte_array_new(), image, size);
    elf_version(EV_CURRENT);
    Elf *elf = elf_memory((char *)file->data, file->len);
    Dwarf *dwarf = elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
    const char *name = sb_source_name(pool, kernel->entry, true);
    const SbLayout **layouts = NULL;
    Dwarf_Die root, function;
    for (Dwarf_CU *unit = NULL; dwarf && !layouts && dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &root, NULL) == 0;)
        if (find_function(&root, name, 0, &function))
            layouts = read_params(pool, &function, kernel);
    dwarf_end(dwarf);
    elf_end(elf);
    return layouts;
}
