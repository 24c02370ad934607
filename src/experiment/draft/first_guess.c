#include "experiment/draft/first_guess.h"

#include "experiment/draft/launch_guess.h"
#include "experiment/draft/slots.h"
#include "experiment/draft/text.h"

/* One size is taken for a length, and several for the sides of a matrix or a cube. A side holds two of the usual tiles,
 * so that a loop over them goes round. */
enum { LENGTH = 4096, SIDE = 64, LARGEST_STATED_SCALAR = 1024 };

static const char pitch_names[] = "(?i)pitch|stride|^ld[a-z]?$";

/* The first row whose pattern an integer's name has applies. */
static const struct {
    const char *pattern;
    SbScalarGuess guess;
} integer_names[] = {
    {"(?i)^(bdim|block_?(size|dim)|threads_?per_?block)$", {.role = SB_SCALAR_FIXED, .text = "block"}},
    {"(?i)offset|start|first|begin|seed|shift|flag|mode$|^dir(ection)?$|^(is|use|has)_", {.role = SB_SCALAR_FLAG}},
    {"(?i)^log(?!it)|log_?2", {.role = SB_SCALAR_SMALL, .value = 10}},
    {"(?i)levels|bits|iter|repeat|rounds|radius", {.role = SB_SCALAR_SMALL, .value = 4}},
};

typedef struct {
    SbPool *pool;
    const SbSketch *sketch;
    SbGuess *guess;
    SbArgumentSlots slots;
    SbHostScope host;
    SbSides sides;
} Builder;

static bool is_pointer(const SbParamType *type)
{
    return type->passing != SB_PASSED_VALUE;
}

static SbScalarGuess guess_scalar(const SbParamType *type)
{
    if (type->has_type && sb_type_is_float(type->type))
        return (SbScalarGuess){.role = SB_SCALAR_FIXED,
                               .text = sb_text_matches("(?i)^eps", type->name) ? "1e-5" : "0.5"};
    bool is_enum = !type->has_type && type->name && type->passing == SB_PASSED_VALUE && !g_ascii_isdigit(*type->text);
    if (is_enum || (type->has_type && sb_type_info(type->type)->size == 1))
        return (SbScalarGuess){.role = SB_SCALAR_FLAG};
    for (size_t i = 0; i < G_N_ELEMENTS(integer_names); i++)
        if (sb_text_matches(integer_names[i].pattern, type->name))
            return integer_names[i].guess;
    return (SbScalarGuess){.role = SB_SCALAR_SIZE};
}

/* An argument may be a small constant, or follow from the block or an earlier argument. Otherwise the draft chooses it,
 * and the grid follows it as the host's does. */
static void take_stated_scalar(Builder *builder, const char *argument, SbScalarGuess *scalar)
{
    const char *expression = sb_host_expression(&builder->host, argument);
    int64_t value = sb_host_constant(expression);
    if (sb_text_matches("[A-Za-z_]", expression))
        *scalar = (SbScalarGuess){scalar->name, SB_SCALAR_FIXED, .text = expression, .is_stated = true};
    else if (value >= (scalar->role == SB_SCALAR_SIZE) && value <= LARGEST_STATED_SCALAR &&
             scalar->role != SB_SCALAR_FIXED)
        *scalar = (SbScalarGuess){scalar->name, scalar->role, value, .is_stated = true};
    *SB_APPEND(builder->pool, builder->host.bindings, builder->host.binding_count) =
        (SbBinding){argument, scalar->name};
}

static void add_scalars(Builder *builder)
{
    SbGuess *guess = builder->guess;
    for (const SbArgumentSlot *slot = builder->slots.items; slot < builder->slots.items + builder->slots.count;
         slot++) {
        const SbParamType *type = &slot->type;
        if (is_pointer(type))
            continue;
        SbScalarGuess *scalar = SB_APPEND(builder->pool, guess->scalars, guess->scalar_count);
        *scalar = guess_scalar(type);
        scalar->name = slot->name;
        if (guess->host && !slot->is_field && !(type->has_type && sb_type_is_float(type->type)))
            take_stated_scalar(builder, guess->host->args[slot->param], scalar);
    }
}

static void choose_sizes(Builder *builder)
{
    SbGuess *guess = builder->guess;
    SbSides *sides = &builder->sides;
    bool has_pitch = false;
    for (size_t i = 0; i < guess->scalar_count && sides->count < G_N_ELEMENTS(sides->names); i++) {
        const SbScalarGuess *scalar = &guess->scalars[i];
        bool is_pitch = sb_text_matches(pitch_names, scalar->name);
        has_pitch |= is_pitch && scalar->role == SB_SCALAR_SIZE;
        if (scalar->role == SB_SCALAR_SIZE && !is_pitch)
            sides->names[sides->count++] = scalar->name;
    }
    bool is_flat =
        sides->count + has_pitch < 2 && (builder->sketch->thread_axes < 2 || builder->sketch->block_axes < 2);
    if (sides->count == 0) {
        sides->names[sides->count++] = sb_slots_add_name(builder->pool, &builder->slots, "n");
        *SB_APPEND(builder->pool, guess->scalars, guess->scalar_count) = (SbScalarGuess){.name = sides->names[0]};
    }
    for (size_t i = 0; i < guess->scalar_count; i++)
        if (guess->scalars[i].role == SB_SCALAR_SIZE && !guess->scalars[i].is_stated)
            guess->scalars[i].value = is_flat ? LENGTH : SIDE;
    if (!is_flat && sides->count == 1)
        sides->names[sides->count++] = sides->names[0];
    sides->product = sides->names[0];
    for (size_t i = 1; i < sides->count; i++)
        sides->product = sb_pool_printf(builder->pool, "%s * %s", sides->product, sides->names[i]);
}

/* Where neither `const` nor the code tells, only the name does, until the trial has run. */
static SbParamUsage usage_of(const SbArgumentSlot *slot)
{
    if (slot->type.is_const)
        return (SbParamUsage){.is_read = true};
    if (slot->has_usage)
        return slot->usage;
    bool is_counter = sb_text_matches("(?i)counter|lock$|mutex|semaphore|barrier|ticket", slot->type.name);
    return (SbParamUsage){.is_read = true, .is_written = true, .is_updated = is_counter, .holds_integers = is_counter};
}

static SbType element_type(const SbParamType *type, SbParamUsage usage)
{
    if (type->has_type)
        return type->type;
    if (sb_text_matches("\\bchar\\b", type->text))
        return SB_U8;
    return usage.holds_integers ? SB_U32 : SB_F32;
}

static const char *random_values(const Builder *builder, SbType type, bool is_bool)
{
    if (sb_type_is_float(type))
        return "normal";
    const char *limit = is_bool ? "2" : sb_type_info(type)->size <= 2 ? "100" : builder->sides.names[0];
    return sb_pool_printf(builder->pool, "floor(uniform * %s)", limit);
}

/* A counter or a lock starts at 0, and so does a buffer that is only stored to. Poison would be the better check, but
 * with a guessed count it would report elements that the kernel was never meant to write. */
static const char *init_text(const Builder *builder, const SbParamType *type, SbParamUsage usage)
{
    SbType elements = element_type(type, usage);
    if (usage.is_updated || !usage.is_read)
        return "0";
    /* Such as where each row of a sparse matrix starts, which has to ascend. */
    if (!sb_type_is_float(elements) && sb_type_info(elements)->size >= sizeof(int32_t) &&
        sb_text_matches("(?i)offsets|(row|col|ind)_?(ptr|start|offset)|seqlens", type->name))
        return "2 * i";
    return random_values(builder, elements, type->is_bool);
}

/* A result per block, as the first pass of a reduction leaves. */
static const char *count_text(const Builder *builder, const SbParamType *type)
{
    SbPool *pool = builder->pool;
    const char *product = builder->sides.product;
    if (type->name && strcmp(builder->guess->extent, sb_pool_printf(pool, "threads: %s", product)) == 0 &&
        sb_text_matches(sb_pool_printf(pool, "\\b%s\\[blockIdx\\.x\\] ?=[^=]", type->name), builder->sketch->body))
        return sb_pool_printf(pool, "ceil(%s / block)", product);
    return strcmp(builder->guess->extent, SB_ROW_PER_BLOCK) == 0 ? sb_pool_printf(pool, "4 * %s", product) : product;
}

static void add_buffer(Builder *builder, const SbArgumentSlot *slot)
{
    const SbParamType *type = &slot->type;
    SbParamUsage usage = usage_of(slot);
    SbPool *pool = builder->pool;
    const char *count = count_text(builder, type);
    *SB_APPEND(pool, builder->guess->buffers, builder->guess->buffer_count) = (SbBufferGuess){
        .name = slot->name,
        .type = element_type(type, usage),
        .count = type->lanes > 1 ? sb_pool_printf(pool, "%u * %s", type->lanes, count) : count,
        .init = init_text(builder, type, usage),
        .factor = 1,
        .is_input = usage.is_read && !usage.is_updated,
        .is_output = usage.is_written || usage.is_updated,
        .has_type = type->has_type,
        .use_is_unknown = slot->is_field || !slot->has_usage,
    };
}

/* Constants that stayed zero would make the outputs trivial. Other variables are left as the module has them, unless
 * they are all that the kernel can write. */
static void add_variables(Builder *builder)
{
    SbGuess *guess = builder->guess;
    bool has_output = sb_guess_has_output(guess);
    for (size_t i = 0; i < builder->sketch->variable_count; i++) {
        const SbUsedVariable *variable = &builder->sketch->variables[i];
        if (!variable->is_constant && has_output)
            continue;
        *SB_APPEND(builder->pool, guess->buffers, guess->buffer_count) = (SbBufferGuess){
            .name = sb_slots_add_name(builder->pool, &builder->slots, variable->name),
            .type = variable->type,
            .count = sb_pool_printf(builder->pool, "%" G_GUINT64_FORMAT, variable->count),
            .init = variable->is_constant ? random_values(builder, variable->type, false) : "0",
            .factor = 1,
            .symbol = variable->name,
            .is_input = variable->is_constant,
            .is_output = !variable->is_constant,
            .has_type = variable->has_type,
        };
    }
}

SbGuess *sb_guess_new(SbPool *pool, const SbSketch *sketch, const SbSketches *kernels, const SbHostCode *host)
{
    SbGuess *guess = SB_NEW(pool, SbGuess, 1);
    guess->sketch = sketch;
    Builder builder = {pool, sketch, guess, sb_slots(pool, sketch),
                       .host = sb_guess_blocks(pool, kernels, host, guess)};
    guess->args = builder.slots.args;
    guess->descriptors = builder.slots.descriptors;
    add_scalars(&builder);
    choose_sizes(&builder);
    sb_guess_extent(&builder.host, &builder.sides, guess);
    for (size_t i = 0; i < builder.slots.count; i++)
        if (is_pointer(&builder.slots.items[i].type))
            add_buffer(&builder, &builder.slots.items[i]);
    add_variables(&builder);
    return guess;
}
