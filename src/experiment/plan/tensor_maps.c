/* A tensor_map argument, held to the driver's rules. */
#include <inttypes.h>

#include "experiment/plan/scope.h"

/* The driver has no type for the others, and a copy moves their bits all the same. */
static SbTensorType type_of_buffer(SbType type)
{
    static const struct {
        SbType buffer;
        SbTensorType map;
    } named[] = {
        {SB_F16, SB_TENSOR_F16}, {SB_BF16, SB_TENSOR_BF16}, {SB_F32, SB_TENSOR_F32}, {SB_F64, SB_TENSOR_F64},
        {SB_I32, SB_TENSOR_I32}, {SB_U32, SB_TENSOR_U32},   {SB_I64, SB_TENSOR_I64}, {SB_U64, SB_TENSOR_U64},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(named); i++)
        if (named[i].buffer == type)
            return named[i].map;
    return sb_type_info(type)->size == 1 ? SB_TENSOR_U8 : SB_TENSOR_U16;
}

/* Choice 1 spans `least` bytes, and each further one up to `most` twice as many. */
static bool plan_span(SbCellScope *scope, const SbSpanSpec *spec, const char *what, unsigned least, unsigned most,
                      int *choice)
{
    uint64_t bytes = 0;
    *choice = spec->choice;
    if (!sb_scope_count(scope, spec->bytes, what, 0, UINT32_MAX, &bytes))
        return false;
    if (bytes == 0)
        return true;
    if (bytes < least || bytes > most || (bytes & (bytes - 1)))
        return sb_fail(scope->error, spec->bytes->at,
                       "%s is %" PRIu64 "; give none, or a power of two from %u to %u bytes", what, bytes, least, most);
    *choice = 1 + __builtin_ctzll(bytes / least);
    return true;
}

static bool plan_word(SbCellScope *scope, const SbExpr *expr, const char *what, uint32_t *word)
{
    uint64_t count = *word;
    bool planned = sb_scope_count(scope, expr, what, 0, UINT32_MAX, &count);
    *word = (uint32_t)count;
    return planned;
}

static bool plan_corner(SbCellScope *scope, const SbExprList *spec, int32_t *corner)
{
    for (size_t i = 0; i < spec->count; i++) {
        SbValue value;
        SbInteger whole;
        if (!sb_scope_eval(scope, spec->items[i], &value))
            return false;
        if (!sb_value_whole(value, &whole) || whole < INT32_MIN || whole > INT32_MAX)
            return sb_fail(scope->error, spec->items[i]->at, "a corner is %s; it must be a whole number of 32 bits",
                           sb_value_text(value).text);
        corner[i] = (int32_t)whole;
    }
    return true;
}

static bool plan_dimensions(SbCellScope *scope, const SbTensorMapSpec *spec, SbTensorMap *map)
{
    map->rank = spec->shape.count;
    for (size_t i = 0; i < map->rank; i++) {
        map->element_strides[i] = 1;
        if (!sb_scope_count(scope, spec->shape.items[i], "a dimension of shape", 0, UINT64_MAX, &map->shape[i]) ||
            !plan_word(scope, spec->box.items[i], "a dimension of box", &map->box[i]) ||
            !plan_word(scope, spec->element_strides.items[i], "an element stride", &map->element_strides[i]))
            return false;
    }
    for (size_t i = 0; i + 1 < map->rank; i++) {
        if (i == 0)
            map->strides[0] = sb_tensor_map_row_size(map);
        else if (__builtin_mul_overflow(map->strides[i - 1], map->shape[i], &map->strides[i]))
            map->strides[i] = UINT64_MAX;
        if (!sb_scope_count(scope, spec->strides.items[i], "a stride", 0, UINT64_MAX, &map->strides[i]))
            return false;
    }
    return plan_corner(scope, &spec->lower, map->lower_corner) && plan_corner(scope, &spec->upper, map->upper_corner) &&
           plan_word(scope, spec->channels, "channels", &map->channels) &&
           plan_word(scope, spec->pixels, "pixels", &map->pixels);
}

static bool plan_home(SbCellScope *scope, const SbExpr *stored_in, const SbCell *cell, SbArgument *argument)
{
    SbArgument *home = SB_NEW(scope->pool, SbArgument, 1);
    *home = (SbArgument){.kind = SB_ARGUMENT_BUFFER, .at = stored_in->at, .text = stored_in->text};
    argument->home = home;
    if (!sb_plan_pointer(scope, stored_in, cell, home) ||
        !sb_plan_extent(scope, home, "the stored map", SB_TENSOR_MAP_SIZE, cell))
        return false;
    if (home->byte_offset % SB_TENSOR_MAP_ALIGNMENT)
        return sb_fail(scope->error, home->at, "a tensor map must be aligned to %d bytes, but %s is at byte %" PRId64,
                       SB_TENSOR_MAP_ALIGNMENT, home->text, home->byte_offset);
    const SbBuffer *buffer = &cell->buffers[home->buffer];
    uint64_t start = (uint64_t)home->byte_offset;
    return start >= sb_output_start(buffer) + sb_output_size(buffer) ||
           start + SB_TENSOR_MAP_SIZE <= sb_output_start(buffer) ||
           sb_fail(scope->error, home->at, "a tensor map holds an address, so it cannot be stored in the output %s",
                   buffer->name);
}

bool sb_plan_tensor_map(SbCellScope *scope, const SbTensorMapSpec *spec, const SbCell *cell, SbArgument *argument)
{
    SbTensorMap *map = SB_NEW(scope->pool, SbTensorMap, 1);
    argument->map = map;
    int swizzle, interleave;
    if (!sb_plan_pointer(scope, spec->buffer, cell, argument) ||
        !plan_span(scope, &spec->swizzle, "swizzle", 32, 128, &swizzle) ||
        !plan_span(scope, &spec->interleave, "interleave", 16, 32, &interleave))
        return false;
    const SbBuffer *buffer = &cell->buffers[argument->buffer];
    *map = (SbTensorMap){
        .type = spec->type < 0 ? type_of_buffer(buffer->type) : (SbTensorType)spec->type,
        .swizzle = (SbSwizzle)swizzle,
        .interleave = (SbInterleave)interleave,
        .fills_nan = spec->fills_nan,
        .is_im2col = spec->channels != NULL,
    };
    SbMapProblem problem;
    if (!plan_dimensions(scope, spec, map))
        return false;
    /* Buffers start at a multiple of every alignment that a map can ask for. */
    if (!sb_tensor_map_check(map, (uint64_t)argument->byte_offset, &problem))
        return sb_fail(scope->error, argument->at, "the tensor_map of %s is invalid: cuTensorMapEncode%s requires %s",
                       buffer->name, map->is_im2col ? "Im2col" : "Tiled", problem.text);
    return sb_plan_extent(scope, argument, "the tensor_map", sb_tensor_map_extent(map), cell) &&
           (!spec->stored_in || plan_home(scope, spec->stored_in, cell, argument));
}
