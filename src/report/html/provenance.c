/* What an auditor needs to run a variant again, and to know that it is the same one. */
#include <inttypes.h>

#include "report/html/parts.h"

static void put_fact(SbMarkup *html, const char *name, const char *value)
{
    if (value)
        sb_markup(html, "<dt>%s<dd>%s", name, value);
}

static void put_settings(SbMarkup *html, const char *name, const SbSetting *settings, size_t count)
{
    if (count > 0)
        sb_markup(html, "<dt>%s", name);
    for (size_t i = 0; i < count; i++)
        sb_markup(html, "<dd>%s = %s", settings[i].name, settings[i].value);
}

static void put_origin(SbMarkup *html, const char *device, const SbOrigin *origin, const SbChecks *checks)
{
    put_fact(html, "device", device);
    put_fact(html, "driver", origin->driver);
    put_fact(html, "compiler", origin->build.compiler);
    for (size_t i = 0; i < origin->build.option_count; i++)
        sb_markup(html, "%s%s", i ? " " : ", with ", origin->build.options[i]);
    put_fact(html, "samebits", origin->samebits);
    put_fact(html, "finished", origin->finished);
    sb_markup(html,
              "<dt>checks<dd>races %s, plain runs %s, disturbed runs %s, compute-sanitizer %s<dt>seed<dd>%" PRIu64,
              sb_check_names[checks->races], sb_check_names[checks->plain], sb_check_names[checks->disturbance],
              sb_check_names[checks->sanitizer], origin->seed);
    put_settings(html, origin->sim_sizes ? "params (sim)" : "params", origin->build.params, origin->build.param_count);
    put_settings(html, "sources", origin->build.sources, origin->build.source_count);
}

/* Cells mostly share their inputs and code, and each is listed once. */
static void put_digests(SbMarkup *html, const SbVariantResult *variant)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (const SbCellResult *cell = variant->cells; cell < variant->cells + variant->cell_count; cell++)
        for (size_t i = 0; i < cell->input_count; i++) {
            const SbInputSummary *input = &cell->inputs[i];
            const char *text = sb_pool_printf(html->pool, "%s: %s[%" PRIu64 "] = %s", input->name,
                                              sb_type_info(input->type)->name, input->count, input->contents);
            if (g_hash_table_add(seen, (char *)text))
                put_fact(html, "input", text);
        }
    for (const SbCellResult *cell = variant->cells; cell < variant->cells + variant->cell_count; cell++) {
        const char *text = sb_pool_printf(html->pool, "%s = %s", cell->arch, sb_digest_text(cell->code).text);
        if (!sb_digest_equal(cell->code, (SbDigest){0}) && g_hash_table_add(seen, (char *)text))
            put_fact(html, "code", text);
    }
}

static void put_waiver(SbMarkup *html, const SbWaiver *waiver)
{
    sb_markup(html, "<dt>allows<dd>%s in %s", sb_cause_names[waiver->cause], waiver->file ? waiver->file : "any file");
    if (waiver->line > 0)
        sb_markup(html, ", line %d", waiver->line);
    if (waiver->reason)
        sb_markup(html, ": %s", waiver->reason);
}

void sb_html_provenance(SbMarkup *html, const SbVariantResult *variant)
{
    sb_markup(html, "<details><summary>Provenance</summary><dl>");
    for (size_t i = 0; i < variant->device_count; i++)
        put_origin(html, variant->devices[i].name, &variant->devices[i].provenance, &variant->devices[i].checks);
    if (variant->device_count == 0)
        put_origin(html, sb_variant_device(variant), &variant->provenance, &variant->checks);
    put_digests(html, variant);
    for (size_t i = 0; i < variant->policy.waiver_count; i++)
        put_waiver(html, &variant->policy.waivers[i]);
    sb_markup(html, "</dl></details>");
}
