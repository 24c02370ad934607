#include "experiment/draft/launch_guess.h"

#include "experiment/draft/text.h"

enum { MOST_THREADS = 1024, LARGEST_STATED_GRID = 256 };

/* Zeros unless the launch's block is a constant. */
static SbDim stated_block(SbPool *pool, const SbHostLaunch *launch)
{
    const char *axes[3];
    int64_t sizes[3] = {1, 1, 1};
    size_t count = sb_host_dim(&(SbHostScope){.pool = pool, .launch = launch}, launch->configuration[1], axes);
    for (size_t i = 0; i < count; i++)
        sizes[i] = CLAMP(sb_host_constant(axes[i]), 0, MOST_THREADS + 1);
    SbDim block = {sizes[0], sizes[1], sizes[2]};
    return count && sb_dim_volume(block) > 0 && sb_dim_volume(block) <= MOST_THREADS ? block : (SbDim){0};
}

static bool is_other_instance(SbPool *pool, const SbSketch *sketch, const SbHostLaunch *launch)
{
    const char *list = sb_text_group(pool, "<(.*)>$", sketch->name);
    size_t count = 0;
    const char **own = list ? sb_source_split(pool, list, &count) : NULL;
    SbHostScope scope = {.pool = pool, .launch = launch};
    for (size_t i = 0; i < count && launch->template_args[i]; i++) {
        int64_t here = sb_host_constant(sb_host_expression(&scope, own[i]));
        int64_t there = here < 0 ? -1 : sb_host_constant(sb_host_expression(&scope, launch->template_args[i]));
        if (there >= 0 && here != there)
            return true;
    }
    return false;
}

static bool names_a_kernel(const SbSketches *kernels, const SbHostLaunch *launch)
{
    for (size_t i = 0; i < kernels->count; i++)
        if (strcmp(kernels->items[i].short_name, launch->callee) == 0)
            return true;
    return false;
}

/* Takes the first launch whose block is a constant, or else the first. One through a pointer may be of any kernel. */
static SbDim choose_launch(SbPool *pool, const SbSketches *kernels, const SbHostCode *host, bool by_name,
                           SbGuess *guess)
{
    const SbSketch *sketch = guess->sketch;
    SbDim chosen = {0};
    guess->host_is_certain = by_name;
    for (size_t i = 0; i < host->launch_count; i++) {
        const SbHostLaunch *launch = &host->launches[i];
        if ((by_name ? strcmp(launch->callee, sketch->short_name) != 0 : names_a_kernel(kernels, launch)) ||
            g_strv_length(launch->args) != sketch->param_count || is_other_instance(pool, sketch, launch))
            continue;
        SbDim block = stated_block(pool, launch);
        if (!guess->host || (block.x && !chosen.x)) {
            guess->host = launch;
            chosen = block;
        }
        guess->host_is_certain &= !block.x || sb_dim_equal(block, chosen);
    }
    return chosen;
}

/* The reason, if the kernel itself decides its block. */
static const char *fixed_block(const SbSketch *sketch, SbDim stated, SbDim *block)
{
    const SbKernel *kernel = sketch->kernel;
    uint32_t only = sketch->only_block;
    if (kernel && kernel->required_block.x) {
        *block = kernel->required_block;
        return "the only block that it was compiled for";
    }
    if (stated.x)
        return NULL;
    if (only) {
        *block = (SbDim){only, sketch->thread_axes > 1 && only <= 32 ? only : 1, 1};
        return "as its template argument says";
    }
    if (kernel && kernel->max_threads && kernel->max_threads < 256 && sketch->thread_axes < 2) {
        *block = (SbDim){kernel->max_threads, 1, 1};
        return "the most that its launch bounds allow";
    }
    return NULL;
}

static void choose_blocks(SbGuess *guess, SbDim stated)
{
    static const SbDim usual[][SB_MOST_DRAFT_BLOCKS] = {
        {{64, 1, 1}, {128, 1, 1}, {256, 1, 1}}, {{8, 8, 1}, {16, 16, 1}}, {{4, 4, 4}, {8, 8, 4}}};
    const SbSketch *sketch = guess->sketch;
    guess->block_reason = fixed_block(sketch, stated, &guess->blocks[0]);
    if (guess->block_reason) {
        guess->block_count = 1;
        return;
    }
    bool varies = !stated.x || (stated.y * stated.z == 1 && sketch->thread_axes < 2 && !sketch->only_block);
    const SbDim *blocks = usual[MAX(sketch->thread_axes, 1) - 1];
    uint32_t most = sketch->kernel && sketch->kernel->max_threads ? sketch->kernel->max_threads : MOST_THREADS;
    for (size_t i = 0; varies && i < SB_MOST_DRAFT_BLOCKS && blocks[i].x; i++)
        if (!sb_dim_equal(blocks[i], stated) && guess->block_count < SB_MOST_DRAFT_BLOCKS - (stated.x > 0) &&
            (sb_dim_volume(blocks[i]) <= most || (i == 0 && !stated.x)))
            guess->blocks[guess->block_count++] = blocks[i];
    guess->block_is_stated = stated.x > 0;
    if (stated.x)
        guess->blocks[guess->block_count++] = stated;
}

SbHostScope sb_guess_blocks(SbPool *pool, const SbSketches *kernels, const SbHostCode *host, SbGuess *guess)
{
    SbDim stated = choose_launch(pool, kernels, host, true, guess);
    if (!guess->host)
        stated = choose_launch(pool, kernels, host, false, guess);
    choose_blocks(guess, stated);

    SbHostScope scope = {.pool = pool, .launch = guess->host};
    const char *variable = guess->host ? guess->host->configuration[1] : "";
    if (!sb_expr_is_name(variable))
        return scope;
    *SB_APPEND(pool, scope.bindings, scope.binding_count) = (SbBinding){variable, "block"};
    for (const char *axis = "xyz"; *axis; axis++)
        *SB_APPEND(pool, scope.bindings, scope.binding_count) =
            (SbBinding){sb_pool_printf(pool, "%s.%c", variable, *axis), sb_pool_printf(pool, "block_%c", *axis)};
    return scope;
}

static const char *flow_value(SbPool *pool, const char *expression)
{
    return strchr(expression, ',') ? sb_yaml_quote(pool, expression) : expression;
}

/* A large grid that depends on no param belongs to sizes that the draft does not have. */
static const char *stated_extent(const SbHostScope *scope)
{
    const char *axes[3];
    size_t count = scope->launch ? sb_host_dim(scope, scope->launch->configuration[0], axes) : 0;
    g_autoptr(GString) list = g_string_new(NULL);
    double blocks = 1;
    for (size_t i = 0; i < count; i++) {
        if (sb_host_constant(axes[i]) >= 0)
            blocks *= (double)sb_host_constant(axes[i]);
        else if (!sb_text_matches("\\b(?!block(_[xyz])?\\b|ceil\\(|min\\(|max\\()[A-Za-z_]", axes[i]))
            return NULL;
        g_string_append_printf(list, "%s%s", i ? ", " : "", flow_value(scope->pool, axes[i]));
    }
    if (count == 0 || blocks < 1 || blocks > LARGEST_STATED_GRID)
        return NULL;
    return sb_pool_printf(scope->pool, count > 1 ? "grid: [%s]" : "grid: %s", list->str);
}

static bool has_atomics(const SbSketch *sketch)
{
    for (size_t i = 0; sketch->function && i < sketch->function->instruction_count; i++)
        if (SB_PTX_IS(&sketch->function->instructions[i], "atom.", "red."))
            return true;
    return false;
}

static const char *likely_extent(SbPool *pool, const SbSketch *sketch, const SbSides *all)
{
    const char *body = sketch->body, *const *sides = all->names;
    /* Its blocks would all do the same work, unless atomics hand it out. */
    if (sketch->block_axes == 0 && !sketch->syncs_grid && !has_atomics(sketch))
        return "grid: 1";
    /* Triton fixes the block, and gives each one a row or a tile. */
    if (!body && sketch->kernel->required_block.x && all->count > 1)
        return sb_pool_printf(pool, "grid: %s", sides[0]);
    if (sketch->thread_axes > 2 && all->count > 2)
        return sb_pool_printf(pool, "threads: [%s, %s, %s]", sides[0], sides[1], sides[2]);
    if (sketch->thread_axes > 1 && sketch->block_axes != 1)
        return sb_pool_printf(pool, "threads: [%s, %s]", sides[0], sides[all->count > 1]);
    if (sketch->block_axes > 1)
        return sketch->block_axes == 2 ? "grid: [2, 2]" : "grid: [2, 2, 2]";
    /* A kernel that never multiplies the block's index by its size gives each block one row. */
    if (sb_text_matches("blockIdx\\.x", body) && !sketch->syncs_grid &&
        !sb_text_matches(
            "(?i)blockIdx\\.x\\)? ?[*,][ (\\d*]*(block|thread|\\d)|(block|thread)[\\w.]* ?[*,] ?blockIdx\\.x", body))
        return all->count == 1 ? SB_ROW_PER_BLOCK : sb_pool_printf(pool, "grid: %s", sides[0]);
    if (all->count == 1 || (body && strstr(body, all->product)))
        return sb_pool_printf(pool, "threads: %s", all->product);
    return sb_pool_printf(pool, "threads: %s * %s", sides[0], sides[1]);
}

/* With clusters, a grid of one cluster is the one guess that is sure to divide. */
static const char *cluster_extent_text(SbPool *pool, const SbKernel *kernel)
{
    const SbClusterDirectives *clusters = &kernel->clusters;
    SbDim size = clusters->required.x ? clusters->required : (SbDim){clusters->most_blocks == 1 ? 1 : 2, 1, 1};
    const char *text = size.y * size.z > 1 ? sb_pool_printf(pool, "[%u, %u, %u]", size.x, size.y, size.z)
                                           : sb_pool_printf(pool, "%u", size.x);
    return sb_pool_printf(pool, "grid: %s, cluster: %s", text, text);
}

static bool needs_cluster(const SbKernel *kernel)
{
    return kernel && (kernel->clusters.required.x || kernel->clusters.is_explicit || kernel->clusters.most_blocks);
}

void sb_guess_extent(const SbHostScope *scope, const SbSides *sides, SbGuess *guess)
{
    SbPool *pool = scope->pool;
    const SbSketch *sketch = guess->sketch;
    const char *stated = stated_extent(scope);
    guess->extent_is_stated = stated;
    guess->extent = stated                          ? stated
                    : needs_cluster(sketch->kernel) ? cluster_extent_text(pool, sketch->kernel)
                                                    : likely_extent(pool, sketch, sides);
    if (!sketch->dynamic_shared)
        return;
    const char *shared = scope->launch ? sb_host_expression(scope, scope->launch->configuration[2]) : NULL;
    guess->shared_is_stated = shared && sb_host_constant(shared) != 0;
    guess->shared = guess->shared_is_stated ? shared : "64 * block";
    guess->shared_factor = 1;
}
