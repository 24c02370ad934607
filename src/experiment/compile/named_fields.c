/* Packs a struct by the names of its fields, and an array, where the compiler's layout says. The block starts zeroed.
 */
#include "experiment/compile/packer.h"
#include "experiment/spec/suggest.h"

/* A member, with its offset counted from the struct that is being packed. */
typedef struct {
    SbMember *items;
    size_t count;
} Members;

static bool is_base_named(const SbMember *member, const char *name)
{
    size_t length = strlen(name);
    return member->is_base && strncmp(member->name, name, length) == 0 && member->name[length] == '<';
}

/* As in C++, a class's own member hides those of its bases. With no `name`, it finds all. */
static void find_members(SbPool *pool, const SbLayout *layout, uint32_t offset, const char *name, Members *found)
{
    size_t before = found->count;
    for (int in_bases = 0; in_bases < 2 && (!name || found->count == before); in_bases++)
        for (size_t i = 0; i < layout->member_count; i++) {
            SbMember member = layout->members[i];
            member.offset += offset;
            if (member.is_base != in_bases)
                continue;
            bool matches = member.name && (!name || strcmp(member.name, name) == 0 || is_base_named(&member, name));
            if (matches)
                *SB_APPEND(pool, found->items, found->count) = member;
            if (!member.name || (member.is_base && !(matches && name)))
                find_members(pool, member.layout, member.offset, name, found);
        }
}

static bool refuse_name(const SbPacker *packer, const SbArgument *field, size_t matches)
{
    Members all = {0};
    find_members(packer->pool, packer->layout, 0, NULL, &all);
    g_autofree const char **names = g_new0(const char *, all.count + 1);
    for (size_t i = 0, count = 0; i < all.count; i++)
        if (all.items[i].is_base == (matches > 1))
            names[count++] = all.items[i].name;
    g_autofree char *advice = sb_suggest(matches > 1 ? "" : field->name, names, matches > 1 ? "bases" : "fields");
    if (matches > 1)
        return sb_packer_refuse(packer, field, "'%s' is in more than one base class, so write BASE: {%s: ...}; %s",
                                field->name, field->name, advice);
    return sb_packer_refuse(packer, field, "it has no field '%s'; %s", field->name, advice);
}

static bool pack_bits(const SbPacker *packer, const SbArgument *value, const SbMember *member)
{
    /* The debug information does not say whether an enumeration has a sign. */
    const SbParamType *type = packer->type;
    bool is_signed = type->has_type && sb_type_info(type->type)->is_signed;
    SbInteger whole, span = (SbInteger)1 << member->bit_count;
    if (value->kind != SB_ARGUMENT_NUMBER || !sb_value_whole(value->number, &whole) ||
        whole < (is_signed || !type->has_type ? -span / 2 : 0) || whole >= (is_signed ? span / 2 : span))
        return sb_packer_refuse(packer, value, "%s does not fit its %u bits", value->text, member->bit_count);
    for (uint32_t i = 0, bit = member->first_bit; i < member->bit_count; i++, bit++)
        packer->block[packer->param->offset + bit / 8] |= (((uint64_t)whole >> i) & 1) << bit % 8;
    return true;
}

static bool pack_member(const SbPacker *outer, const SbArgument *value, const SbMember *member, const char *step)
{
    const SbLayout *layout = member->layout;
    g_autofree char *field =
        g_strconcat(outer->field ? outer->field : "", outer->field && *step != '[' ? "." : "", step, NULL);
    SbPacker packer = *outer;
    packer.field = field;
    packer.layout = layout;
    packer.type = &layout->type;
    packer.param = &(SbParam){layout->kind == SB_LAYOUT_SCALAR ? SB_PARAM_INTEGER : SB_PARAM_BYTES,
                              outer->param->offset + member->offset, layout->size};
    return member->bit_count ? pack_bits(&packer, value, member) : sb_pack(&packer, value);
}

/* An empty one may share its place with any other. */
static bool holds_data(const SbLayout *layout)
{
    for (size_t i = 0; i < layout->member_count; i++)
        if (holds_data(layout->members[i].layout))
            return true;
    return layout->kind == SB_LAYOUT_SCALAR || (layout->kind == SB_LAYOUT_ARRAY && holds_data(layout->element));
}

static bool ends_after_start(const SbMember *a, const SbMember *b)
{
    return 8 * a->offset + a->first_bit + (a->bit_count ? a->bit_count : 8 * a->layout->size) >
           8 * b->offset + b->first_bit;
}

/* `places` has a member for each of the argument's fields. */
static bool pack_members(const SbPacker *packer, const SbArgument *argument, const SbMember *places)
{
    for (size_t i = 0; i < argument->fields.count; i++) {
        const SbMember *member = &places[i];
        const char *name = member->name ? member->name : "(unnamed)";
        for (const SbMember *other = places; other < member; other++)
            if (ends_after_start(member, other) && ends_after_start(other, member) && holds_data(member->layout) &&
                holds_data(other->layout))
                return sb_packer_refuse(packer, &argument->fields.items[i],
                                        "%s and %s share their bytes; give only one",
                                        other->name ? other->name : "(unnamed)", name);
        if (!pack_member(packer, &argument->fields.items[i], member, name))
            return false;
    }
    return true;
}

bool sb_pack_named(const SbPacker *packer, const SbArgument *argument)
{
    if (packer->type->passing == SB_PASSED_POINTER)
        return sb_packer_refuse(packer, argument, "it is a pointer, so give a buffer and not a struct");
    if (argument->fields.count == 0 && packer->param->kind != SB_PARAM_FLOAT &&
        !(packer->type->has_type && packer->param->kind == SB_PARAM_INTEGER))
        return true;
    if (!packer->layout || packer->layout->kind != SB_LAYOUT_STRUCT)
        return sb_packer_refuse(packer, argument, "it is no struct, so it has no fields");
    g_autoptr(SbPool) scratch = sb_pool_new();
    SbMember *places = SB_NEW(scratch, SbMember, argument->fields.count);
    for (size_t i = 0; i < argument->fields.count; i++) {
        Members found = {0};
        find_members(scratch, packer->layout, 0, argument->fields.items[i].name, &found);
        if (found.count != 1)
            return refuse_name(packer, &argument->fields.items[i], found.count);
        places[i] = found.items[0];
    }
    return pack_members(packer, argument, places);
}

bool sb_pack_list(const SbPacker *packer, const SbArgument *argument)
{
    const SbLayout *layout = packer->layout;
    size_t count = argument->fields.count,
           room = layout->kind == SB_LAYOUT_ARRAY ? layout->length : layout->member_count;
    if (layout->kind == SB_LAYOUT_SCALAR)
        return sb_packer_refuse(packer, argument, "it takes one value, and not a list");
    if (count > room)
        return sb_packer_refuse(packer, argument, "the list has %zu values, but there is room for %zu", count, room);
    if (layout->kind == SB_LAYOUT_STRUCT)
        return pack_members(packer, argument, layout->members);
    for (size_t i = 0; i < count; i++) {
        g_autofree char *step = g_strdup_printf("[%zu]", i);
        SbMember element = {.offset = i * layout->element->size, .layout = layout->element};
        if (!pack_member(packer, &argument->fields.items[i], &element, step))
            return false;
    }
    return true;
}
