#include "experiment/compile/targets.h"

static SbArch arch_of(SbPool *pool, const char *name)
{
    SbArch arch = {.name = name ? name : "an unknown target"};
    sb_arch_parse(pool, arch.name, SB_NOWHERE, &arch, NULL);
    return arch;
}

static bool can_run(SbPool *pool, const SbCode *image, const SbDevice *device)
{
    SbArch arch = arch_of(pool, image->target);
    if (!image->is_ptx && (device->simulated || arch.number / 10 != device->arch / 10))
        return false;
    return !sb_arch_obstacle(pool, &arch, device);
}

/* The image for `wanted` itself, else one for another target of its generation, such as sm_90a for sm_90; for any
 * target if `wanted` is NULL. As the driver does, it prefers machine code, and then code for this very architecture. */
static const SbCode *best_image(SbPool *pool, const SbImages *images, const SbDevice *device, const SbArch *wanted)
{
    const SbCode *best = NULL;
    int best_rank = -1;
    for (size_t i = 0; i < images->count; i++) {
        const SbCode *image = &images->items[i];
        SbArch own = arch_of(pool, image->target);
        /* A nameless one stands for the device's own architecture, with any suffix. */
        bool exact = wanted && wanted->name && own.suffix == wanted->suffix;
        int rank = 8 * own.number + 4 * exact + 2 * !image->is_ptx + (own.suffix != 0);
        if ((!wanted || own.number == wanted->number) && rank > best_rank && can_run(pool, image, device)) {
            best = image;
            best_rank = rank;
        }
    }
    return best;
}

static const char *contents_text(SbPool *pool, const SbImages *images)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < images->count; i++)
        g_string_append_printf(text, "%s%s for %s", i ? ", " : "", images->items[i].is_ptx ? "PTX" : "machine code",
                               arch_of(pool, images->items[i].target).name);
    return sb_pool_printf(pool, "%s holds only %s", images->items[0].path, text->str);
}

static void give(SbPool *pool, SbCell *cell, const SbCode *image)
{
    cell->code = image;
    cell->arch = arch_of(pool, image->target).name;
}

static bool is_taken(const SbCell *cells, size_t count, const SbCode *image)
{
    for (size_t i = 0; i < count; i++)
        if (cells[i].code == image)
            return true;
    return false;
}

static void assign_block(SbPool *pool, const SbImages *images, const SbDevice *device, bool stated, SbCell *cells,
                         size_t count)
{
    SbCell *first = NULL;
    bool any = false;
    /* Cells that have an image of their own choose first. */
    for (int exactly = 1; exactly >= 0; exactly--)
        for (SbCell *cell = cells; cell < cells + count; cell++) {
            if (cell->skipped || cell->code)
                continue;
            first = first ? first : cell;
            SbArch wanted = arch_of(pool, cell->arch);
            const SbCode *image =
                best_image(pool, images, device, stated ? &wanted : &(SbArch){.number = wanted.number});
            if (image && !is_taken(cells, count, image) &&
                (!exactly || arch_of(pool, image->target).suffix == wanted.suffix))
                give(pool, cell, image);
            any |= image != NULL;
        }
    if (first && !any)
        give(pool, first, best_image(pool, images, device, NULL));
    for (size_t i = 0; i < count; i++)
        if (!cells[i].skipped && !cells[i].code)
            cells[i] = (SbCell){.block = cells[i].block, .arch = cells[i].arch, .skipped = contents_text(pool, images)};
}

bool sb_targets_assign(SbPool *pool, const SbUnit *unit, const SbDevice *device, SbJob *job, GError **error)
{
    const SbImages *images = &unit->images;
    if (!best_image(pool, images, device, NULL)) {
        if (!device->simulated)
            return sb_fail(error, unit->request.build->source.at, "no cell can run: %s, and the device is sm_%d",
                           contents_text(pool, images), device->arch);
        sb_findings_add(
            pool, &job->failures,
            &(SbFinding){
                .cause = SB_CAUSE_UNSUPPORTED,
                .message = sb_pool_printf(pool, "the simulator runs PTX, and %s", contents_text(pool, images)),
                .repair = "run it on a GPU, or name the .cu or .ptx file as the source",
            });
        return true;
    }
    for (size_t start = 0, end = 0; start < job->cell_count; start = end) {
        while (end < job->cell_count && sb_dim_equal(job->cells[end].block, job->cells[start].block))
            end++;
        assign_block(pool, images, device, job->states_archs, &job->cells[start], end - start);
    }
    for (size_t i = 0; job->reference && !job->reference->code; i++)
        if (job->cells[i].code)
            give(pool, job->reference, job->cells[i].code);
    return true;
}
