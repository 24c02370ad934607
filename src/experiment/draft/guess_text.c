/* Writes a guess as YAML, and says which of it is guessed. */
#include <inttypes.h>

#include "experiment/draft/guess.h"
#include "experiment/draft/text.h"

static size_t first_block(const SbGuess *guess)
{
    return guess->block_is_stated && !guess->other_blocks_work ? guess->block_count - 1 : 0;
}

/* Names the parts that the host's launch states, or those that it does not; NULL if there are none. */
static const char *list_parts(SbPool *pool, const SbGuess *guess, bool stated)
{
    g_autoptr(GPtrArray) parts = g_ptr_array_new();
    for (size_t i = 0; i < guess->scalar_count; i++)
        if (guess->scalars[i].is_stated == stated)
            g_ptr_array_add(parts, (void *)guess->scalars[i].name);
    if (!guess->block_reason && guess->block_is_stated == stated)
        g_ptr_array_add(parts, stated && first_block(guess) + 1 < guess->block_count ? "the last block" : "the block");
    if (guess->extent_is_stated == stated)
        g_ptr_array_add(parts, "the grid");
    if (guess->shared && (guess->shared_is_stated && guess->shared_factor == 1) == stated)
        g_ptr_array_add(parts, "the shared memory");
    if (!stated)
        g_ptr_array_add(parts, "the buffers' sizes and contents");
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < parts->len; i++)
        g_string_append_printf(text, "%s%s", !i ? "" : i + 1 < parts->len ? ", " : " and ", (char *)parts->pdata[i]);
    return parts->len ? sb_pool_strdup(pool, text->str) : NULL;
}

static void write_comments(SbPool *pool, const SbGuess *guess, GString *out)
{
    const SbSketch *sketch = guess->sketch;
    g_autoptr(GString) signature = g_string_new(
        g_str_has_suffix(sketch->name, ")") || g_str_has_prefix(sketch->name, "_Z") ? sketch->family : sketch->name);
    g_string_append_c(signature, '(');
    for (size_t i = 0; i < sketch->param_count; i++)
        g_string_append_printf(signature, "%s%s", i ? ", " : "", sketch->params[i].text);
    sb_yaml_comment(out, g_string_append_c(signature, ')')->str);
    if (sketch->template_params)
        sb_yaml_comment(
            out, sb_pool_printf(pool, "It is a template of <%s>; its arguments are guesses.", sketch->template_params));
    const char *stated = list_parts(pool, guess, true);
    if (stated)
        sb_yaml_comment(out, sb_pool_printf(pool, "From the launch at %s:%d: %s.",
                                            sb_file_name(pool, guess->host->at.file), guess->host->at.line, stated));
    sb_yaml_comment(out, sb_pool_printf(pool, "Guessed: %s.", list_parts(pool, guess, false)));
    if (guess->outcome)
        sb_yaml_comment(out, guess->outcome);
}

/* The target that its instructions need, if a device's own would not do; else NULL. */
static const char *specific_arch(const SbSketch *sketch)
{
    const SbPtxFunction *function = sketch->function;
    for (size_t i = 0; function && i < function->instruction_count; i++)
        if (SB_PTX_IS(&function->instructions[i], "wgmma.", "tcgen05."))
            return SB_PTX_IS(&function->instructions[i], "wgmma.") ? "sm_90a" : "sm_100a";
    /* A library's symbol may hold the target that the draft was compiled for. */
    return sb_text_matches("^_Z.*_SM_900", sketch->name) ? "sm_90" : NULL;
}

/* `factor * expression`, as a value inside braces. */
static const char *scaled(SbPool *pool, uint64_t factor, const char *expression)
{
    bool is_product = sb_text_matches("^(ceil\\([^()]*\\)|[\\w *])*$", expression);
    if (factor > 1)
        expression = sb_pool_printf(pool, is_product ? "%" PRIu64 " * %s" : "%" PRIu64 " * (%s)", factor, expression);
    return strchr(expression, ',') ? sb_yaml_quote(pool, expression) : expression;
}

static void write_params(SbPool *pool, const SbGuess *guess, GString *out)
{
    for (size_t i = 0; i < guess->scalar_count; i++) {
        const SbScalarGuess *scalar = &guess->scalars[i];
        g_string_append_printf(out, "%s%s: %s", i ? ", " : "params: {", scalar->name,
                               scalar->text ? scaled(pool, 1, scalar->text)
                                            : sb_pool_printf(pool, "%" PRId64, scalar->value));
    }
    g_string_append(out, "}\n");
}

static void write_blocks(const SbGuess *guess, GString *out)
{
    for (size_t i = first_block(guess); i < guess->block_count; i++) {
        SbDim block = guess->blocks[i];
        g_string_append(out, i > first_block(guess) ? ", " : "blocks: [");
        if (block.z > 1)
            g_string_append_printf(out, "[%u, %u, %u]", block.x, block.y, block.z);
        else if (block.y > 1)
            g_string_append_printf(out, "[%u, %u]", block.x, block.y);
        else
            g_string_append_printf(out, "%u", block.x);
    }
    g_string_append_printf(out, "]%s%s\n", guess->block_reason ? "   # " : "",
                           guess->block_reason ? guess->block_reason : "");
}

static void write_buffers(SbPool *pool, const SbGuess *guess, GString *out)
{
    g_string_append_printf(out, "buffers:\n%s", guess->descriptors);
    for (size_t i = 0; i < guess->buffer_count; i++) {
        const SbBufferGuess *buffer = &guess->buffers[i];
        g_string_append_printf(out, "  %s: {type: %s, count: %s, init: %s%s%s%s}", buffer->name,
                               sb_type_info(buffer->type)->name, scaled(pool, buffer->factor, buffer->count),
                               buffer->init, buffer->symbol ? ", symbol: " : "", buffer->symbol ? buffer->symbol : "",
                               buffer->is_output ? ", output: true" : "");
        if (buffer->factor > 1)
            g_string_append_printf(out, "   # grown: the kernel went past %s", buffer->count);
        if (!buffer->has_type)
            g_string_append_printf(out, "%s its type is a guess", buffer->factor > 1 ? ";" : "   #");
        g_string_append_c(out, '\n');
    }
    if (!sb_guess_has_output(guess))
        g_string_append(
            out, "  # Add an output. For a __device__ variable: {type: f32, count: 1, symbol: NAME, output: true}\n");
}

static void write_launch(SbPool *pool, const SbGuess *guess, GString *out)
{
    g_string_append_printf(out, "launch:\n  - {kernel: %s, %s, ", sb_yaml_quote(pool, guess->sketch->name),
                           guess->extent);
    if (guess->shared)
        g_string_append_printf(out, "shared: %s, ", scaled(pool, guess->shared_factor, guess->shared));
    g_string_append_printf(out, "%sargs: [%s]}", guess->sketch->syncs_grid ? "cooperative: true, " : "", guess->args);
    if (guess->shared_factor > 1)
        g_string_append_printf(out, "   # grown: the kernel went past %s bytes of shared memory", guess->shared);
    g_string_append_c(out, '\n');
}

void sb_guess_write(SbPool *pool, const SbGuess *guess, GString *out)
{
    write_comments(pool, guess, out);
    const char *arch = specific_arch(guess->sketch);
    if (arch)
        g_string_append_printf(out, "archs: [%s]\n", arch);
    if (guess->is_slow)
        g_string_append(out, "sim: {runs: 10}\n");
    write_params(pool, guess, out);
    write_blocks(guess, out);
    write_buffers(pool, guess, out);
    write_launch(pool, guess, out);
}
