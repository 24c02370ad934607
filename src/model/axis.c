#include "model/axis.h"

#include <assert.h>

const char *sb_block_text(SbPool *pool, SbDim block)
{
    if (block.z > 1)
        return sb_pool_printf(pool, "%ux%ux%u", block.x, block.y, block.z);
    return block.y > 1 ? sb_pool_printf(pool, "%ux%u", block.x, block.y) : sb_pool_printf(pool, "%u", block.x);
}

static bool same_block(const SbCoordinates *a, const SbCoordinates *b)
{
    return sb_dim_equal(a->block, b->block);
}

static bool same_sweep(const SbCoordinates *a, const SbCoordinates *b)
{
    return sb_sweep_equal(a->sweep, b->sweep);
}

static bool same_arch(const SbCoordinates *a, const SbCoordinates *b)
{
    return g_strcmp0(a->arch, b->arch) == 0;
}

static bool same_device(const SbCoordinates *a, const SbCoordinates *b)
{
    return g_strcmp0(a->device, b->device) == 0;
}

static const char *block_value(SbPool *pool, const SbCoordinates *at)
{
    if (!sb_coordinates_have_code(at))
        return NULL;
    return at->block_label ? at->block_label : sb_block_text(pool, at->block);
}

static const char *sweep_value(SbPool *pool, const SbCoordinates *at)
{
    return sb_sweep_text(pool, at->sweep);
}

static const char *arch_value(G_GNUC_UNUSED SbPool *pool, const SbCoordinates *at)
{
    return sb_coordinates_have_code(at) ? at->arch : NULL;
}

static const char *device_value(G_GNUC_UNUSED SbPool *pool, const SbCoordinates *at)
{
    return at->device;
}

const SbAxis sb_axes[] = {
    {
        .name = "blocks",
        .kind = SB_AXIS_WORK,
        .same = same_block,
        .value = block_value,
        .before = "block ",
        .after = "",
        .cause = SB_CAUSE_BLOCK_SIZE,
        .breaks = {[SB_CONTRACT_BITWISE] = true, [SB_CONTRACT_SAME_ARCHITECTURE] = true},
        .repair = "Look for an assumption about the block: a power of two, a multiple of 32, a fixed array size, "
                  "or a tie that the first thread wins. `where` skips sizes that the kernel does not support.",
    },
    {
        .name = "sweep",
        .kind = SB_AXIS_WORK,
        .same = same_sweep,
        .value = sweep_value,
        .is_swept = true,
        .before = ", ",
        .after = "",
        .cause = SB_CAUSE_SWEEP,
        .breaks = {[SB_CONTRACT_BITWISE] = true, [SB_CONTRACT_SAME_ARCHITECTURE] = true},
        .repair = "Look for a value that is taken from the whole batch, such as a scale or a maximum, for a tail that "
                  "is dropped at some sizes, and for inputs that change with the param.",
    },
    {
        .name = "archs",
        .kind = SB_AXIS_TARGET,
        .same = same_arch,
        .value = arch_value,
        .before = " on ",
        .after = "",
        .cause = SB_CAUSE_ARCHITECTURE,
        .breaks = {[SB_CONTRACT_BITWISE] = true},
        .repair = "Compare the code paths that __CUDA_ARCH__ selects.",
    },
    {
        .name = "devices",
        .kind = SB_AXIS_DEVICE,
        .same = same_device,
        .value = device_value,
        .before = " (",
        .after = ")",
        .cause = SB_CAUSE_ARCHITECTURE,
        .breaks = {[SB_CONTRACT_BITWISE] = true},
        .repair = "Look for what depends on the GPU: a grid sized by sm_count, an approximate or tensor-core "
                  "instruction, or the code paths that __CUDA_ARCH__ selects.",
    },
};
const size_t sb_axis_count = G_N_ELEMENTS(sb_axes);
static_assert(G_N_ELEMENTS(sb_axes) <= SB_MOST_AXES, "SbEffects has a place for each axis");

bool sb_coordinates_have_code(const SbCoordinates *at)
{
    return g_strcmp0(at->arch, "") != 0;
}

bool sb_coordinates_differ(const SbCoordinates *a, const SbCoordinates *b, SbAxisKind kind)
{
    for (size_t i = 0; i < sb_axis_count; i++)
        if (sb_axes[i].kind == kind && !sb_axes[i].same(a, b))
            return true;
    return false;
}

const char *sb_coordinates_text(SbPool *pool, const SbCoordinates *at, bool with_device)
{
    g_autoptr(GString) text = g_string_new(sb_coordinates_have_code(at) || at->sweep.count ? "" : "the same arguments");
    for (const SbAxis *axis = sb_axes; axis < sb_axes + sb_axis_count; axis++) {
        const char *value = with_device || axis->kind != SB_AXIS_DEVICE ? axis->value(pool, at) : NULL;
        if (value)
            g_string_append_printf(text, "%s%s%s", axis->is_swept && !text->len ? "" : axis->before, value,
                                   axis->after);
    }
    return sb_pool_strdup(pool, text->str);
}

const SbAxis *sb_axis_of_cause(SbCause cause)
{
    for (size_t i = 0; i < sb_axis_count; i++)
        if (sb_axes[i].cause == cause)
            return &sb_axes[i];
    return NULL;
}

SbEffect sb_effect_of_cause(const SbEffects *effects, SbCause cause)
{
    SbEffect strongest = SB_EFFECT_UNTESTED;
    for (size_t i = 0; i < sb_axis_count; i++)
        if (sb_axes[i].cause == cause)
            strongest = MAX(strongest, effects->axes[i]);
    return strongest;
}
