#include "experiment/compile/arguments.h"

#include <math.h>

#include "experiment/compile/packer.h"

enum { POINTER_SIZE = 8, WIDEST_ACCESS = 16 };

bool sb_packer_refuse(const SbPacker *packer, const SbArgument *argument, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *problem = g_strdup_vprintf(format, values);
    va_end(values);
    return sb_fail(packer->error, argument->at, "argument %zu of %s%s%s (%s): %s", packer->index + 1,
                   packer->launch->name, packer->field ? ", field " : "", packer->field ? packer->field : "",
                   packer->type->text, problem);
}

/* Notes what the backend must fill in, since only it knows the buffers' addresses. */
static void put_pointer(const SbPacker *packer, const SbArgument *argument, uint32_t offset)
{
    SbLaunch *launch = packer->launch;
    SbPointer base = {offset, argument->buffer, argument->byte_offset};
    if (argument->kind == SB_ARGUMENT_BUFFER) {
        *SB_APPEND(packer->pool, launch->pointers, launch->pointer_count) = base;
    } else if (argument->home) {
        put_pointer(packer, argument->home, offset);
        *SB_APPEND(packer->pool, launch->stored_maps, launch->stored_map_count) =
            (SbStoredMap){{base, *argument->map}, launch->pointers[launch->pointer_count - 1]};
    } else if (argument->map) {
        *SB_APPEND(packer->pool, launch->maps, launch->map_count) = (SbMapArgument){base, *argument->map};
    } else if (argument->texture) {
        *SB_APPEND(packer->pool, launch->textures, launch->texture_count) =
            (SbTextureArgument){base, *argument->texture};
    }
}

static bool put_number(const SbPacker *packer, const SbArgument *argument, SbType type, uint32_t offset)
{
    uint64_t bits;
    SbInteger whole;
    if (sb_value_bits(argument->number, type, &bits)) {
        sb_element_set(type, packer->block + offset, 0, bits);
        return true;
    }
    SbValueText shown = sb_value_text(argument->number);
    if (sb_value_whole(argument->number, &whole) || !(fabs(argument->number.real) < 0x1p63))
        return sb_packer_refuse(packer, argument, "%s does not fit %s", shown.text, sb_type_info(type)->name);
    if (packer->type->has_type || argument->has_type)
        return sb_packer_refuse(packer, argument, "%s is not an integer; round it with floor(...) or ceil(...)",
                                shown.text);
    return sb_packer_refuse(packer, argument, "%s is not an integer; if the parameter is a float, write {f%u: %s}",
                            shown.text, 8 * sb_type_info(type)->size, argument->text);
}

static bool is_map_by_value(const SbArgument *argument)
{
    return argument->map && !argument->home;
}

/* Of anything but a struct. */
static uint32_t scalar_size(const SbArgument *argument)
{
    if (argument->kind == SB_ARGUMENT_NUMBER)
        return sb_type_info(argument->type)->size;
    return is_map_by_value(argument) ? SB_TENSOR_MAP_SIZE : POINTER_SIZE;
}

/* C aligns a number to its size, and a struct to its strictest field. */
static uint32_t alignment(const SbPacker *packer, const SbArgument *argument)
{
    if (argument->kind != SB_ARGUMENT_STRUCT)
        return is_map_by_value(argument) ? packer->map_alignment : scalar_size(argument);
    uint32_t strictest = 1;
    for (size_t i = 0; i < argument->fields.count; i++) {
        uint32_t field = alignment(packer, &argument->fields.items[i]);
        strictest = MAX(strictest, field);
    }
    return strictest;
}

static uint32_t aligned(const SbPacker *packer, uint32_t offset, const SbArgument *argument)
{
    uint32_t unit = alignment(packer, argument);
    return (offset + unit - 1) / unit * unit;
}

/* Moves `*offset` past the field. Without a block, it only measures. */
static bool put_field(const SbPacker *packer, const SbArgument *field, uint32_t *offset)
{
    uint32_t start = *offset = aligned(packer, *offset, field);
    if (field->kind == SB_ARGUMENT_STRUCT) {
        for (size_t i = 0; i < field->fields.count; i++)
            if (!put_field(packer, &field->fields.items[i], offset))
                return false;
        /* C++ gives an empty struct one byte. */
        *offset = aligned(packer, MAX(*offset, start + 1), field);
        return true;
    }
    if (field->kind == SB_ARGUMENT_NUMBER && !field->has_type)
        return sb_packer_refuse(packer, field, "a number in a struct needs its type, as in {i32: %s}", field->text);
    *offset += scalar_size(field);
    if (!packer->block)
        return true;
    put_pointer(packer, field, packer->param->offset + start);
    return field->kind != SB_ARGUMENT_NUMBER || put_number(packer, field, field->type, packer->param->offset + start);
}

/* CUDA 12 aligns a CUtensorMap to 64 bytes, and CUDA 13 to 128. Where that moves a field, it changes the struct's size
 * too, so the size tells which the kernel was compiled with. */
static bool pack_struct(const SbPacker *packer, const SbArgument *argument)
{
    if (packer->type->passing == SB_PASSED_POINTER)
        return sb_packer_refuse(packer, argument, "it is a pointer, so give a buffer and not a struct");
    uint32_t sizes[2] = {0}, end = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        SbPacker trial = *packer;
        trial.map_alignment = SB_TENSOR_MAP_ALIGNMENT << i;
        trial.block = NULL;
        if (!put_field(&trial, argument, &sizes[i]))
            return false;
        trial.block = packer->block;
        if (sizes[i] == packer->param->size)
            return put_field(&trial, argument, &end);
    }
    if (sizes[0] == sizes[1])
        return sb_packer_refuse(packer, argument, "the struct takes %u bytes, but its fields make %u",
                                packer->param->size, sizes[0]);
    return sb_packer_refuse(
        packer, argument,
        "the struct takes %u bytes, but its fields make %u, or %u with tensor maps aligned as in CUDA 13",
        packer->param->size, sizes[0], sizes[1]);
}

static bool pack_map(const SbPacker *packer, const SbArgument *argument)
{
    bool takes_pointer = packer->param->size == POINTER_SIZE && packer->type->passing != SB_PASSED_VALUE;
    if (takes_pointer && !argument->home)
        return sb_packer_refuse(packer, argument,
                                "it is a pointer, so the map must lie in a buffer; name one with stored_in");
    if (packer->param->size == SB_TENSOR_MAP_SIZE && argument->home)
        return sb_packer_refuse(packer, argument, "it takes the map by value, so leave out stored_in");
    if (packer->param->size != scalar_size(argument))
        return sb_packer_refuse(
            packer, argument, "it takes %u bytes, but a tensor map has %d%s", packer->param->size, SB_TENSOR_MAP_SIZE,
            packer->param->size > SB_TENSOR_MAP_SIZE ? "; {struct: [...]} passes a struct that holds one" : "");
    put_pointer(packer, argument, packer->param->offset);
    return true;
}

static bool pack_texture(const SbPacker *packer, const SbArgument *argument)
{
    const SbParamType *type = packer->type;
    if (packer->param->size != POINTER_SIZE || type->passing == SB_PASSED_POINTER ||
        (type->has_type && sb_type_is_float(type->type)))
        return sb_packer_refuse(packer, argument, "it is not the 64-bit handle that %s gives", argument->text);
    put_pointer(packer, argument, packer->param->offset);
    return true;
}

/* Integers of one size are interchangeable, and an 8-bit float may travel as a byte. */
static bool same_class(SbType a, SbType b)
{
    unsigned size = sb_type_info(a)->size, floats = sb_type_is_float(a) + sb_type_is_float(b);
    return a == b || (size == sb_type_info(b)->size && floats <= (size == 1));
}

/* Besides the same type with either sign: narrow floats as raw bits, and wide vectors that only move bytes. */
static bool can_point_at(const SbParamType *pointer, SbType elements)
{
    if (!pointer->has_type || same_class(pointer->type, elements))
        return true;
    unsigned lane_size = sb_type_info(pointer->type)->size, size = sb_type_info(elements)->size;
    bool narrow_float = sb_type_is_float(elements) && size <= 2;
    if (sb_type_is_float(pointer->type))
        return narrow_float && lane_size * pointer->lanes == WIDEST_ACCESS;
    return pointer->lanes > 1 ? lane_size >= size : narrow_float && (lane_size == size || size == 1);
}

static bool pack_pointer(const SbPacker *packer, const SbArgument *argument)
{
    const SbParamType *type = packer->type;
    bool as_integer = argument->has_type && packer->param->size == POINTER_SIZE && same_class(argument->type, SB_U64);
    if (type->passing == SB_PASSED_VALUE && !as_integer)
        return sb_packer_refuse(packer, argument, "it is not a pointer, but %s is %s%s", argument->text,
                                argument->kind == SB_ARGUMENT_NULL ? "one" : "a buffer",
                                packer->param->kind == SB_PARAM_BYTES ? "; {struct: {FIELD: VALUE}} passes a struct"
                                                                      : "");
    put_pointer(packer, argument, packer->param->offset);
    if (argument->kind == SB_ARGUMENT_NULL || as_integer)
        return true;
    const SbBuffer *buffer = &packer->cell->buffers[argument->buffer];
    SbType elements = argument->has_type ? argument->type : buffer->type;
    return can_point_at(type, elements) ||
           sb_packer_refuse(packer, argument, "it points to %s, but %s holds %s; if that is meant, write {%s: %s}",
                            sb_type_info(type->type)->name, buffer->name, sb_type_info(elements)->name,
                            sb_type_info(type->type)->name, argument->text);
}

/* With no signature, the value decides: it gets whichever type of the right size holds it. */
static bool guess_type(const SbParam *param, const SbArgument *argument, SbType *type)
{
    SbInteger whole;
    bool real = param->kind == SB_PARAM_UNKNOWN && param->size >= sizeof(float) &&
                (argument->decimal || !sb_value_whole(argument->number, &whole));
    bool is_signed = real || sb_value_double(argument->number) < 0;
    for (*type = 0; *type < SB_TYPE_COUNT; ++*type) {
        const SbTypeInfo *info = sb_type_info(*type);
        if (info->size == param->size && sb_type_is_float(*type) == real && info->is_signed == is_signed)
            return param->kind != SB_PARAM_BYTES;
    }
    return false;
}

static bool pack_number(const SbPacker *packer, const SbArgument *argument)
{
    const SbParamType *known = packer->type;
    bool scalar = known->has_type && known->lanes == 1;
    bool is_array = packer->layout && packer->layout->kind == SB_LAYOUT_ARRAY;
    SbType type = argument->has_type ? argument->type : known->type;
    if (known->passing == SB_PASSED_POINTER)
        return sb_packer_refuse(packer, argument, "it is a pointer, but %s is a number; give a buffer, or null",
                                argument->text);
    if (argument->has_type &&
        (scalar ? !same_class(type, known->type) : sb_type_info(type)->size != packer->param->size))
        return sb_packer_refuse(packer, argument, "%s is stated as %s", argument->text, sb_type_info(type)->name);
    if (!argument->has_type && !scalar && (known->has_type || !guess_type(packer->param, argument, &type)))
        return sb_packer_refuse(packer, argument, "it is %s of %u bytes; write %s", is_array ? "an array" : "a struct",
                                packer->param->size,
                                is_array ? "a list" : "{struct: {FIELD: VALUE}} or {struct: [...]}");
    if (!argument->has_type && !scalar && argument->decimal && !sb_type_is_float(type))
        return sb_packer_refuse(packer, argument,
                                "the code does not say whether it is a float; write {f%u: %s} or {i%u: %s}",
                                8 * packer->param->size, argument->text, 8 * packer->param->size, argument->text);
    double value = sb_value_double(argument->number);
    if (known->is_bool && value != 0 && value != 1)
        return sb_packer_refuse(packer, argument, "%s is neither true nor false", sb_value_text(argument->number).text);
    return put_number(packer, argument, type, packer->param->offset);
}

bool sb_pack(const SbPacker *packer, const SbArgument *argument)
{
    static bool (*const packers[])(const SbPacker *packer, const SbArgument *argument) = {
        [SB_ARGUMENT_NULL] = pack_pointer,   [SB_ARGUMENT_BUFFER] = pack_pointer, [SB_ARGUMENT_NUMBER] = pack_number,
        [SB_ARGUMENT_STRUCT] = pack_struct,  [SB_ARGUMENT_MAP] = pack_map,        [SB_ARGUMENT_TEXTURE] = pack_texture,
        [SB_ARGUMENT_NAMED] = sb_pack_named, [SB_ARGUMENT_LIST] = sb_pack_list,
    };
    return packers[argument->kind](packer, argument);
}

static bool fail_count(const SbSignature *signature, const SbLaunch *launch, GError **error)
{
    size_t wanted = signature->kernel->param_count - signature->hidden_count;
    g_autoptr(GString) list = g_string_new(NULL);
    for (size_t i = 0; i < wanted; i++)
        g_string_append_printf(list, "%s%s", i ? ", " : "", signature->params[i].text);
    return sb_fail(
        error, launch->at, "%s takes %zu argument%s (%s), but args has %zu%s", launch->name, wanted,
        wanted == 1 ? "" : "s", list->str, launch->arguments->count,
        signature->hidden_count ? "; Triton leaves out constexpr arguments, and may leave out those equal to 1" : "");
}

static bool names_fields(const SbArgument *argument)
{
    return argument->kind == SB_ARGUMENT_NAMED && argument->fields.count > 0;
}

bool sb_launch_names_fields(const SbLaunch *launch)
{
    for (size_t i = 0; i < launch->arguments->count; i++)
        if (names_fields(&launch->arguments->items[i]))
            return true;
    return false;
}

static bool check_layout(const SbPacker *packer, const SbArgument *argument)
{
    if (!packer->layout)
        return sb_packer_refuse(packer, argument,
                                "no debug information gives its fields' names; compile the code with -G, or list the "
                                "fields in order: {struct: [x, {i32: n}]}");
    return packer->layout->size == packer->param->size ||
           sb_packer_refuse(packer, argument, "it takes %u bytes, but %u in the debug information", packer->param->size,
                            packer->layout->size);
}

bool sb_arguments_pack(SbPool *pool, const SbSignature *signature, const SbCell *cell, SbLaunch *launch, GError **error)
{
    const SbKernel *kernel = signature->kernel;
    const SbArguments *arguments = launch->arguments;
    if (arguments->count > kernel->param_count || arguments->count + signature->hidden_count < kernel->param_count)
        return fail_count(signature, launch, error);
    size_t size = 0;
    for (size_t i = 0; i < kernel->param_count; i++)
        size = MAX(size, (size_t)kernel->params[i].offset + kernel->params[i].size);

    SbPacker packer = {
        .pool = pool, .cell = cell, .launch = launch, .block = SB_NEW(pool, uint8_t, size), .error = error};
    for (; packer.index < arguments->count; packer.index++) {
        const SbArgument *argument = &arguments->items[packer.index];
        packer.param = &kernel->params[packer.index];
        packer.type = &signature->params[packer.index];
        packer.layout = signature->layouts ? signature->layouts[packer.index] : NULL;
        if ((names_fields(argument) && !check_layout(&packer, argument)) || !sb_pack(&packer, argument))
            return false;
    }
    launch->params = sb_pool_own_bytes(pool, g_bytes_new_static(packer.block, size));
    return true;
}
