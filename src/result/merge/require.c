/* --require-device. */
#include "result/merge/merge.h"
#include "result/merge/steps.h"

/* So that "A10" is not an A100. */
static bool names_device(const char *name, const char *device)
{
    for (const char *at = device; *name && (at = strcasestr(at, name)); at++)
        if ((at == device || !g_ascii_isalnum(at[-1])) && !g_ascii_isalnum(at[strlen(name)]))
            return true;
    return false;
}

static bool covers(const SbVariantResult *variant, const char *name)
{
    for (const SbCellResult *cell = variant->cells; cell < variant->cells + variant->cell_count; cell++)
        if (names_device(name, cell->device) &&
            (sb_leading_series(cell)->runs > 0 || variant->verdict == SB_VERDICT_ERROR))
            return true;
    if (!variant->kernel.is_checked)
        return false;
    /* It was checked even where no launch was repeated. */
    for (size_t i = 0; i < variant->device_count; i++)
        if (names_device(name, variant->devices[i].name))
            return true;
    return names_device(name, sb_variant_device(variant));
}

static void require_device(SbPool *pool, SbResult *result, const char *name)
{
    enum { MOST_NAMED = 5 };
    g_autoptr(GHashTable) settled = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const SbVariantResult *end = result->kernels + result->kernel_count;
    for (const SbVariantResult *variant = result->kernels; variant < end; variant++)
        if (covers(variant, name))
            g_hash_table_add(settled, g_strconcat(variant->experiment, "/", variant->name, NULL));
    if (g_hash_table_size(settled) == 0) {
        sb_result_problem(pool, result, SB_DEVICE_MISSING "nothing ran on \"%s\"", name);
        return;
    }
    g_autoptr(GString) list = g_string_new(NULL);
    size_t missing = 0;
    for (const SbVariantResult *variant = result->kernels; variant < end; variant++)
        if (!sb_variant_is_other_operation(variant) &&
            g_hash_table_add(settled, g_strconcat(variant->experiment, "/", variant->name, NULL)) &&
            missing++ < MOST_NAMED)
            g_string_append_printf(list, "%s%s/%s", list->len ? ", " : "", variant->experiment, variant->name);
    if (missing > MOST_NAMED)
        g_string_append_printf(list, " and %zu more", missing - MOST_NAMED);
    if (missing > 0)
        sb_result_problem(pool, result, SB_DEVICE_MISSING "%s did not run on \"%s\"", list->str, name);
}

void sb_require_devices(SbPool *pool, SbResult *result, const char *const *names)
{
    for (; names && *names; names++)
        sb_result_require(pool, result, *names);
    for (size_t i = 0; i < result->required_device_count; i++)
        require_device(pool, result, result->required_devices[i]);
}
