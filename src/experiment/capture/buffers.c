#include "experiment/capture/buffers.h"

#include <inttypes.h>
#include <math.h>

#include "experiment/draft/text.h"
#include "experiment/spec/array.h"

const char *sb_number_text(SbPool *pool, SbType type, uint64_t bits)
{
    double value = sb_element_value(type, bits);
    if (!sb_type_is_float(type))
        return sb_pool_own(pool, sb_element_text(type, bits), g_free);
    if (isnan(value))
        return bits == sb_float_bits(type, NAN) ? "nan" : NULL;
    enum { FEWEST_DIGITS = 6 };
    const char *text = "";
    for (int digits = FEWEST_DIGITS; !*text || sb_float_bits(type, g_ascii_strtod(text, NULL)) != bits; digits++)
        text = sb_pool_printf(pool, "%.*g", digits, value);
    return strpbrk(text, ".ei") ? text : sb_pool_printf(pool, "%s.0", text);
}

/* False if the field says nothing of the memory's elements. */
static bool type_by_field(const SbSplitLaunch *split, const SbParamField *field, const SbCapturedMemory *memory,
                          SbType *type)
{
    static const SbType of_maps[SB_TENSOR_TYPE_COUNT] = {SB_U8,  SB_U16, SB_U32, SB_I32,  SB_U64, SB_I64,
                                                         SB_F16, SB_F32, SB_F64, SB_BF16, SB_F32, SB_F32,
                                                         SB_F32, SB_U8,  SB_U8,  SB_U8};
    const SbParamType *declared = &split->signature.params[field->param];
    if (field->described == memory)
        *type = field->map ? of_maps[field->map->map.type] : field->texture->texture.type;
    else if (field->pointee == memory && declared->passing == SB_PASSED_POINTER && declared->has_type)
        *type = declared->type;
    else
        return false;
    return true;
}

/* A texture takes its type from its buffer, so that comes first. Then floats do, since only they get a tolerance. */
static SbType type_of(const SbSplitLaunch *split, const SbCapturedMemory *memory)
{
    SbType type = memory->type, stated;
    uint64_t offsets = memory->size;
    sb_is_pointed_to(split->captured, memory, &offsets);
    int best = 0;
    for (const SbParamField *field = split->fields; field < split->fields + split->field_count; field++) {
        int rank =
            type_by_field(split, field, memory, &stated) ? 1 + sb_type_is_float(stated) + 2 * !!field->texture : 0;
        type = rank > best ? stated : type;
        best = MAX(best, rank);
        offsets |= field->pointee == memory ? field->bits - memory->address : 0;
    }
    return offsets % sb_type_info(type)->size ? SB_U8 : type;
}

static const char *plain_name(SbPool *pool, const SbSplitLaunch *split, const SbCapturedMemory *memory)
{
    const SbParamField *field = sb_field_reaching(split, memory);
    if (memory->symbol) {
        const char *name = sb_text_group(pool, "([A-Za-z_]\\w*)$", sb_source_name(pool, memory->symbol, false));
        return name ? name : "variable";
    }
    if (!field)
        return sb_pool_printf(pool, "memory%td", memory - split->captured->memories);
    const char *name = split->signature.params[field->param].name;
    name = name && g_str_is_ascii(name) ? name : sb_pool_printf(pool, "arg%zu", field->param);
    uint32_t offset = field->offset - split->signature.kernel->params[field->param].offset;
    return sb_field_is_part(split, field) ? sb_pool_printf(pool, "%s_%u", name, offset) : name;
}

/* Names that differ only in case would share a file on some systems. */
static bool is_taken(const SbCapturedBuffer *buffers, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (buffers[i].name && g_ascii_strcasecmp(buffers[i].name, name) == 0)
            return true;
    return sb_name_is_reserved(name);
}

const SbCapturedBuffer *sb_choose_buffers(SbPool *pool, const SbSplitLaunch *split, GError **error)
{
    const SbCapturedLaunch *captured = split->captured;
    SbCapturedBuffer *buffers = SB_NEW(pool, SbCapturedBuffer, captured->memory_count + 1), *passed = NULL;
    bool has_output = false;
    for (size_t i = 0; i < captured->memory_count; i++) {
        const SbCapturedMemory *memory = &captured->memories[i];
        const SbParamField *field = sb_field_reaching(split, memory);
        bool is_written = memory->written_end > 0;
        if (!field && !sb_is_pointed_to(captured, memory, NULL) &&
            (!memory->symbol || (memory->was_initial && !is_written)))
            continue;
        const char *name = plain_name(pool, split, memory);
        while (is_taken(buffers, i, name))
            name = sb_pool_printf(pool, "%s_", name);
        buffers[i] = (SbCapturedBuffer){name, type_of(split, memory), is_written};
        has_output |= is_written;
        passed = field && !field->map ? &buffers[i] : passed;
    }
    if (!has_output && !(passed && captured->has_defect)) {
        sb_fail(error, SB_NOWHERE, "it writes no memory, and an experiment needs an output");
        return NULL;
    }
    /* A launch may fault before it writes. */
    if (!has_output)
        passed->is_output = true;
    return buffers;
}

static bool write_array(const char *folder, const char *file, SbType type, const void *data, size_t size,
                        GError **error)
{
    g_autofree char *path = g_build_filename(folder, file, NULL);
    g_autoptr(GBytes) bytes = g_bytes_new_static(data, size);
    return sb_array_write(path, type, bytes, error);
}

/* An output's bytes that stay poison would be reported as unwritten, which in a program they may rightly be. */
static bool starts_as_poison(const SbCapturedLaunch *captured, const SbCapturedMemory *memory,
                             const SbCapturedBuffer *buffer)
{
    uint64_t size = sb_type_info(buffer->type)->size;
    bool has_gaps = memory->has_gaps || (memory->written_start | memory->written_end) % size;
    return memory->was_undefined && (!has_gaps || captured->reads_undefined);
}

bool sb_hides_undefined(const SbCapturedLaunch *captured, const SbCapturedMemory *memory,
                        const SbCapturedBuffer *buffer)
{
    return buffer->name &&
           (memory->was_partly_undefined || (memory->was_undefined && !starts_as_poison(captured, memory, buffer)));
}

static bool write_contents(SbPool *pool, const SbCapturedMemory *memory, const SbCapturedBuffer *buffer,
                           const char *folder, GString *out, GError **error)
{
    const uint8_t *bytes = g_bytes_get_data(memory->before, NULL);
    size_t size = sb_type_info(buffer->type)->size;
    const char *constant = memcmp(bytes, bytes + size, memory->size - size) == 0
                               ? sb_number_text(pool, buffer->type, sb_element_get(buffer->type, bytes, 0))
                               : NULL;
    const char *file = sb_pool_printf(pool, "%s.npy", buffer->name);
    g_string_append_printf(out, ", %s: %s", constant ? "init" : "file", constant ? constant : file);
    return constant || write_array(folder, file, buffer->type, bytes, memory->size, error);
}

typedef struct {
    uint64_t offset, count;
} Elements;

static Elements compared_part(const SbCapturedMemory *memory, SbType type)
{
    uint64_t size = sb_type_info(type)->size, end = memory->written_end ? memory->written_end : memory->size;
    return (Elements){memory->written_start / size, (end + size - 1) / size - memory->written_start / size};
}

const char *sb_pointer_text(SbPool *pool, const SbCapturedMemory *memory, const SbCapturedBuffer *buffer,
                            uint64_t address)
{
    uint64_t offset = (address - memory->address) / sb_type_info(buffer->type)->size;
    return offset ? sb_pool_printf(pool, "%s + %" PRIu64, buffer->name, offset) : buffer->name;
}

static void write_pointers(SbPool *pool, const SbCapturedLaunch *captured, const SbCapturedBuffer *buffers,
                           const SbCapturedMemory *holder, GString *out)
{
    enum { POINTERS_IN_LINE = 4 };
    for (size_t i = 0; i < holder->pointer_count; i++) {
        uint64_t address = sb_held_address(holder, i);
        const SbCapturedMemory *target = sb_captured_memory_at(captured, address);
        g_string_append(out, i == 0 ? ",\n    pointers: {" : i % POINTERS_IN_LINE ? ", " : ",\n               ");
        g_string_append_printf(out, "%" PRIu64 ": %s%s", holder->pointers[i],
                               sb_pointer_text(pool, target, &buffers[target - captured->memories], address),
                               i + 1 == holder->pointer_count ? "}" : "");
    }
}

static bool write_buffer(SbPool *pool, const SbCapturedLaunch *captured, const SbCapturedBuffer *buffers, size_t index,
                         const char *folder, GString *out, GError **error)
{
    const SbCapturedMemory *memory = &captured->memories[index];
    const SbCapturedBuffer *buffer = &buffers[index];
    const SbTypeInfo *type = sb_type_info(buffer->type);
    bool is_poison = starts_as_poison(captured, memory, buffer);
    Elements part = compared_part(memory, buffer->type);
    g_string_append_printf(out, "  %s: {type: %s, count: %" PRIu64, buffer->name, type->name,
                           memory->size / type->size);
    if (memory->symbol)
        g_string_append_printf(out, ", symbol: %s", sb_yaml_quote(pool, sb_source_name(pool, memory->symbol, false)));
    if (!is_poison && memory->size > 0 && !write_contents(pool, memory, buffer, folder, out, error))
        return false;
    if (buffer->is_output && part.count == memory->size / type->size)
        g_string_append(out, ", output: true");
    else if (buffer->is_output && part.offset == 0)
        g_string_append_printf(out, ", output: {count: %" PRIu64 "}", part.count);
    else if (buffer->is_output)
        g_string_append_printf(out, ", output: {offset: %" PRIu64 ", count: %" PRIu64 "}", part.offset, part.count);
    write_pointers(pool, captured, buffers, memory, out);
    g_string_append(out, sb_hides_undefined(captured, memory, buffer)
                             ? "}   # what nothing had written counts as written here\n"
                             : "}\n");
    return true;
}

static bool write_reference(SbPool *pool, const SbCapturedLaunch *captured, const SbCapturedBuffer *buffers,
                            const char *folder, GString *out, GError **error)
{
    const char *reason = captured->has_defect ? "the launch has a defect" : captured->unsettled;
    if (reason) {
        sb_yaml_comment(out, sb_pool_printf(pool, "The program's outputs are no reference, since %s.", reason));
        return true;
    }
    g_string_append(out, "reference:   # what the program got\n  files:\n");
    for (size_t i = 0; i < captured->memory_count; i++) {
        if (!buffers[i].is_output)
            continue;
        const char *file = sb_pool_printf(pool, "%s.want.npy", buffers[i].name);
        size_t size = sb_type_info(buffers[i].type)->size;
        Elements part = compared_part(&captured->memories[i], buffers[i].type);
        const uint8_t *bytes = (const uint8_t *)captured->memories[i].after + part.offset * size;
        g_string_append_printf(out, "    %s: %s\n", buffers[i].name, file);
        if (!write_array(folder, file, buffers[i].type, bytes, part.count * size, error))
            return false;
    }
    return true;
}

bool sb_write_buffers(const SbSplitLaunch *split, const SbCapturedBuffer *buffers, const char *folder, GString *out,
                      GError **error)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    const SbCapturedLaunch *captured = split->captured;
    g_string_append(out, "buffers:\n");
    for (size_t i = 0; i < captured->memory_count; i++)
        if (buffers[i].name && !write_buffer(pool, captured, buffers, i, folder, out, error))
            return false;
    return write_reference(pool, captured, buffers, folder, out, error);
}
