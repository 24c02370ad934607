#include "judge/explain_sweep.h"

#include <inttypes.h>

enum { MOST_LISTED = 6 };

typedef struct {
    SbPool *pool;
    GString *text;
    size_t count;
} List;

static void add_item(List *list, const char *item)
{
    if (list->count++ < MOST_LISTED)
        g_string_append_printf(list->text, "%s%s", list->count > 1 ? "; " : "", item);
}

static const char *list_text(const List *list)
{
    return list->count > MOST_LISTED
               ? sb_pool_printf(list->pool, "%s; and %zu more", list->text->str, list->count - MOST_LISTED)
               : sb_pool_strdup(list->pool, list->text->str);
}

static void add_change(List *list, const char *what, const char *before, const char *after)
{
    if (g_strcmp0(before, after) != 0)
        add_item(list, sb_pool_printf(list->pool, "%s goes from %s to %s", what, before, after));
}

static void add_launch_changes(List *list, size_t index, const SbLaunchSummary *a, const SbLaunchSummary *b)
{
    SbPool *pool = list->pool;
    add_change(list, sb_pool_printf(pool, "the kernel of launch %zu", index + 1), a->kernel, b->kernel);
    const struct {
        const char *name, *before, *after;
    } settings[] = {
        {"grid", sb_block_text(pool, a->grid), sb_block_text(pool, b->grid)},
        {"block", sb_block_text(pool, a->block), sb_block_text(pool, b->block)},
        {"cluster", sb_block_text(pool, a->cluster), sb_block_text(pool, b->cluster)},
        {"shared memory", sb_pool_printf(pool, "%u", a->shared), sb_pool_printf(pool, "%u", b->shared)},
        {"repeat count", sb_pool_printf(pool, "%" PRIu64, a->repeat), sb_pool_printf(pool, "%" PRIu64, b->repeat)},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        add_change(list, sb_pool_printf(pool, "the %s of %s", settings[i].name, b->kernel), settings[i].before,
                   settings[i].after);
}

/* Empty if the result does not hold the launches. */
static const char *changes_text(SbPool *pool, const SbCellResult *a, const SbCellResult *b, const char *param)
{
    if (a->launch_count + b->launch_count == 0)
        return "";
    g_autoptr(GString) text = g_string_new(NULL);
    List list = {pool, text, 0};
    for (size_t i = 0; i < MIN(a->param_count, b->param_count); i++)
        if (strcmp(a->params[i].name, param) != 0)
            add_change(&list, a->params[i].name, a->params[i].value, b->params[i].value);
    if (!sb_digest_equal(a->code, b->code))
        add_item(&list, "the compiled code changes");
    add_change(&list, "the number of launches", sb_pool_printf(pool, "%zu", a->launch_count),
               sb_pool_printf(pool, "%zu", b->launch_count));
    for (size_t i = 0; i < MIN(a->launch_count, b->launch_count); i++)
        add_launch_changes(&list, i, &a->launches[i], &b->launches[i]);
    return list.count ? sb_pool_printf(pool, ", where %s", list_text(&list))
                      : ", with the same kernels and the same shapes of their launches";
}

static double value_in(const SbVariantResult *variant, uint32_t cell, const char *param)
{
    return sb_sweep_find(variant->cells[cell].sweep, param)->value;
}

/* Among the cells that differ from the finding's in that param alone. */
static const char *other_steps_text(SbPool *pool, const SbVariantResult *variant, const SbDifference *difference,
                                    SbDirection direction)
{
    g_autoptr(SbPool) scratch = sb_pool_new();
    const SbAlignment *alignments =
        sb_align_cells(scratch, sb_variant_coordinates(scratch, variant), variant->cell_count, direction);
    size_t output = (size_t)(difference->output - sb_leading_series(&variant->cells[difference->cell])->outputs);
    g_autoptr(GString) text = g_string_new(NULL);
    List list = {scratch, text, 0};
    for (uint32_t cell = 0; cell < variant->cell_count; cell++) {
        uint32_t before = alignments[cell].partner;
        if (alignments[cell].first == alignments[difference->cell].first && before != cell &&
            (cell != difference->cell || before != difference->other_cell) &&
            sb_difference_between(variant, before, cell, output).effect >= SB_EFFECT_CLOSE)
            add_item(&list, sb_pool_printf(scratch, "%s and %s",
                                           sb_swept_value_text(scratch, value_in(variant, before, direction.param)),
                                           sb_swept_value_text(scratch, value_in(variant, cell, direction.param))));
    }
    return list.count ? sb_pool_printf(pool, ". They also change between %s", list_text(&list)) : "";
}

void sb_explain_sweep(SbPool *pool, const SbVariantResult *variant, const SbDifference *difference,
                      SbDirection direction, SbFinding *finding)
{
    const char *param = finding->param = direction.param;
    finding->values[0] = value_in(variant, difference->other_cell, param);
    finding->values[1] = value_in(variant, difference->cell, param);
    finding->why = finding->message;
    finding->message = sb_pool_printf(
        pool, "the bits of %s change between %s=%s and %s=%s%s%s", difference->output->name, param,
        sb_swept_value_text(pool, finding->values[0]), param, sb_swept_value_text(pool, finding->values[1]),
        changes_text(pool, &variant->cells[difference->other_cell], &variant->cells[difference->cell], param),
        other_steps_text(pool, variant, difference, direction));
    finding->repair = sb_pool_printf(
        pool,
        "For the same bits, let nothing that decides the order of the sums (splits, tiles, the kernel) follow %s.",
        param);
}
