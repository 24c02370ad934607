#include "run/drafting/alternatives.h"

#include <inttypes.h>

#include "model/axis.h"

/* Sizes move by powers of two, which suits kernels that have no bounds check. */
enum { NEAR_STEPS = 2, MOST_DOUBLINGS = 6, MOST_HALVINGS = 12, LARGEST_SIZE = 1 << 20 };

typedef struct {
    SbPool *pool;
    const SbGuess *base;
    SbAim aim;
    SbAlternatives list;
} Lister;

static SbGuess *add(Lister *lister, const char *change)
{
    SbGuess *guess = sb_guess_copy(lister->pool, lister->base);
    for (size_t i = 0; i < guess->buffer_count; i++)
        guess->buffers[i].factor = 1;
    guess->shared_factor = guess->shared != NULL;
    *SB_APPEND(lister->pool, lister->list.items, lister->list.count) = (SbAlternative){guess, change};
    return guess;
}

static bool may_change(const Lister *lister, const SbScalarGuess *scalar, SbScalarRole role)
{
    return scalar->role == role && (!scalar->is_stated || lister->aim == SB_AIM_RUN);
}

static bool is_allowed(const Lister *lister, const SbScalarGuess *scalar, int64_t value)
{
    int64_t least = lister->aim == SB_AIM_SEPARATE ? scalar->value : scalar->role != SB_SCALAR_FLAG;
    return value != scalar->value && value >= least && value <= LARGEST_SIZE;
}

static void set_scalar(SbScalarGuess *scalar, int64_t value)
{
    scalar->value = value;
    scalar->is_stated = false;
}

static void add_scalar(Lister *lister, size_t index, int64_t value)
{
    const SbScalarGuess *scalar = &lister->base->scalars[index];
    if (is_allowed(lister, scalar, value))
        set_scalar(&add(lister, sb_pool_printf(lister->pool, "%s: %" PRId64 " in place of %" PRId64, scalar->name,
                                               value, scalar->value))
                        ->scalars[index],
                   value);
}

static int64_t doubled(int64_t value, int times)
{
    return times < 0 ? value >> -times : value << times;
}

static void add_all_sizes(Lister *lister, int times)
{
    const SbGuess *base = lister->base;
    g_autoptr(GString) change = g_string_new(NULL);
    g_autoptr(GArray) moved = g_array_new(false, false, sizeof(size_t));
    for (size_t i = 0; i < base->scalar_count; i++) {
        const SbScalarGuess *scalar = &base->scalars[i];
        if (scalar->role != SB_SCALAR_SIZE || scalar->is_stated ||
            !is_allowed(lister, scalar, doubled(scalar->value, times)))
            continue;
        g_string_append_printf(change, "%s%s: %" PRId64, moved->len ? ", " : "", scalar->name,
                               doubled(scalar->value, times));
        g_array_append_val(moved, i);
    }
    SbGuess *guess = moved->len > 1 ? add(lister, sb_pool_strdup(lister->pool, change->str)) : NULL;
    for (size_t i = 0; guess && i < moved->len; i++) {
        SbScalarGuess *scalar = &guess->scalars[g_array_index(moved, size_t, i)];
        set_scalar(scalar, doubled(scalar->value, times));
    }
}

static void add_scalars(Lister *lister, int first_step, int last_step)
{
    const SbGuess *base = lister->base;
    for (int step = first_step; step <= last_step; step++)
        for (int times = step <= MOST_DOUBLINGS ? step : -step; times >= -step; times -= 2 * step) {
            add_all_sizes(lister, times);
            for (size_t i = 0; i < base->scalar_count; i++) {
                const SbScalarGuess *scalar = &base->scalars[i];
                if (may_change(lister, scalar, SB_SCALAR_SIZE))
                    add_scalar(lister, i, doubled(scalar->value, times));
                else if (may_change(lister, scalar, SB_SCALAR_SMALL) ||
                         (may_change(lister, scalar, SB_SCALAR_FLAG) && step <= NEAR_STEPS &&
                          lister->aim != SB_AIM_SEPARATE))
                    add_scalar(lister, i, scalar->value + times);
            }
        }
}

static void add_block(Lister *lister, SbDim block)
{
    SbPool *pool = lister->pool;
    SbDim old = sb_guess_block(lister->base);
    if (sb_dim_equal(block, old))
        return;
    SbGuess *guess = add(
        lister, sb_pool_printf(pool, "block %s in place of %s", sb_block_text(pool, block), sb_block_text(pool, old)));
    guess->blocks[0] = block;
    guess->block_count = 1;
    guess->block_is_stated = false;
}

/* Each has at least two warps, so that a race between warps still shows. */
static void add_blocks(Lister *lister)
{
    static const SbDim shapes[][8] = {
        {{256, 1, 1}, {128, 1, 1}, {512, 1, 1}, {64, 1, 1}, {1024, 1, 1}},
        {{16, 16, 1}, {32, 32, 1}, {32, 8, 1}, {8, 8, 1}, {32, 16, 1}, {32, 4, 1}, {16, 8, 1}, {16, 4, 1}},
        {{8, 8, 4}, {8, 8, 8}, {4, 4, 4}, {16, 4, 4}},
    };
    const SbGuess *base = lister->base;
    /* In a template, another block would mean another run of the compiler, which the budget does not count. */
    if (base->block_reason || (base->block_is_stated && base->host_is_certain) || strstr(base->sketch->name, "${"))
        return;
    const SbKernel *kernel = base->sketch->kernel;
    if (kernel && kernel->max_threads && base->sketch->thread_axes < 2)
        add_block(lister, (SbDim){kernel->max_threads, 1, 1});
    const SbDim *blocks = shapes[MAX(base->sketch->thread_axes, 1) - 1];
    for (size_t i = 0; i < G_N_ELEMENTS(shapes[0]) && blocks[i].x; i++)
        add_block(lister, blocks[i]);
    /* A kernel may be written for one warp, but only a fault shows that. */
    if (lister->aim == SB_AIM_RUN && base->sketch->thread_axes < 2)
        add_block(lister, (SbDim){32, 1, 1});
}

/* Each has several blocks, so that a race between blocks still shows. */
static void add_grids(Lister *lister)
{
    static const char *const grids[][2] = {
        {"grid: 4", "grid: 2"}, {"grid: [2, 2]", "grid: [1, 2]"}, {"grid: [2, 2, 2]", "grid: [1, 1, 2]"}};
    const SbGuess *base = lister->base;
    bool is_certain = base->extent_is_stated && base->host_is_certain && lister->aim != SB_AIM_RUN;
    if (is_certain || base->sketch->block_axes == 0 || strstr(base->extent, "cluster:"))
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(grids[0]); i++) {
        const char *grid = grids[base->sketch->block_axes - 1][i];
        if (strcmp(grid, base->extent) == 0)
            continue;
        SbGuess *guess = add(lister, grid);
        guess->extent = grid;
        guess->extent_is_stated = false;
    }
}

static bool takes_values(const SbBufferGuess *buffer, bool floats, const char *init)
{
    return buffer->is_input && sb_type_is_float(buffer->type) == floats && strcmp(buffer->init, init) != 0;
}

/* For all such inputs together, and then for each. */
static void add_values(Lister *lister, bool floats, const char *init)
{
    const SbGuess *base = lister->base;
    size_t count = 0;
    for (size_t i = 0; i < base->buffer_count; i++)
        count += takes_values(&base->buffers[i], floats, init);
    SbGuess *all = count > 1 ? add(lister, sb_pool_printf(lister->pool, "inputs from %s", init)) : NULL;
    for (size_t i = 0; i < base->buffer_count; i++) {
        if (!takes_values(&base->buffers[i], floats, init))
            continue;
        if (all)
            all->buffers[i].init = init;
        add(lister, sb_pool_printf(lister->pool, "%s from %s", base->buffers[i].name, init))->buffers[i].init = init;
    }
}

SbAlternatives sb_alternatives(SbPool *pool, const SbGuess *guess, SbAim aim)
{
    static const char *const integers[] = {"floor(uniform * 16)", "floor(uniform * 2)", "i", "1", "0"};
    Lister lister = {.pool = pool, .base = guess, .aim = aim};
    if (aim != SB_AIM_NUMBERS) {
        /* A guessed grid that is far too large is the commonest cause of a fault, and the slowest to simulate. */
        bool grid_first = aim == SB_AIM_RUN && !guess->extent_is_stated;
        if (grid_first)
            add_grids(&lister);
        add_scalars(&lister, 1, NEAR_STEPS);
        if (!grid_first)
            add_grids(&lister);
        add_blocks(&lister);
    }
    for (size_t i = 0; (aim == SB_AIM_RUN || aim == SB_AIM_COVER) && i < G_N_ELEMENTS(integers); i++)
        add_values(&lister, false, integers[i]);
    /* These are in the domain of a root, a logarithm and a probability. */
    if (aim != SB_AIM_SEPARATE)
        add_values(&lister, true, "0.1 + 0.8 * uniform");
    /* An odd size reaches the code for a remainder. */
    for (size_t i = 0; aim == SB_AIM_COVER && i < guess->scalar_count; i++)
        if (may_change(&lister, &guess->scalars[i], SB_SCALAR_SIZE) && guess->scalars[i].value % 2 == 0)
            add_scalar(&lister, i, guess->scalars[i].value - 1);
    if (aim != SB_AIM_NUMBERS)
        add_scalars(&lister, NEAR_STEPS + 1, MOST_HALVINGS);
    return lister.list;
}
