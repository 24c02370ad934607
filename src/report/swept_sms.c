#include "report/swept_sms.h"

typedef enum {
    SMS_SIMULATED,
    SMS_RESTRICTED,
    SMS_ROUNDED_UP,
    SMS_NOT_RESTRICTED,
    SMS_TOO_MANY,
    SMS_KIND_COUNT
} SmsKind;

static SmsKind sms_kind(const SbVariantResult *variant, const SbCellResult *cell, uint32_t own)
{
    uint32_t wanted = sb_sweep_sm_count(cell->sweep);
    if (g_strcmp0(variant->backend, "sim") == 0)
        return SMS_SIMULATED;
    if (cell->sms <= wanted)
        return cell->sms == wanted ? SMS_RESTRICTED : SMS_TOO_MANY;
    return cell->sms < own ? SMS_ROUNDED_UP : SMS_NOT_RESTRICTED;
}

static uint32_t own_sms(const SbVariantResult *variant, const SbCellResult *cell)
{
    for (size_t i = 0; i < variant->device_count; i++)
        if (strcmp(variant->devices[i].name, cell->device) == 0)
            return variant->devices[i].provenance.sm_count;
    return variant->provenance.sm_count;
}

const char *const *sb_swept_sms_texts(SbPool *pool, const SbVariantResult *variant)
{
    enum { MOST_VALUES = 8 };
    static const char *const what[SMS_KIND_COUNT] = {
        [SMS_SIMULATED] = "the simulated device had that many SMs, which stands in for such a GPU",
        [SMS_RESTRICTED] =
            "the kernels were confined to that many of this GPU's SMs, which stands in for a smaller one",
        [SMS_ROUNDED_UP] = "the kernels were confined to the next larger number of SMs that the driver offers",
        [SMS_NOT_RESTRICTED] = "only the expressions changed, since the driver did not restrict the SMs",
        [SMS_TOO_MANY] = "only the expressions changed, since the GPU has fewer SMs",
    };
    const char **texts = SB_NEW(pool, const char *, SMS_KIND_COUNT + 1), **next = texts;
    for (SmsKind kind = 0; sb_sweep_sm_count(sb_variant_sweep(variant)) && kind < SMS_KIND_COUNT; kind++) {
        g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
        g_autoptr(GString) values = g_string_new(NULL);
        for (const SbCellResult *cell = variant->cells; cell < variant->cells + variant->cell_count; cell++) {
            uint32_t wanted = sb_sweep_sm_count(cell->sweep);
            if (cell->sms && sms_kind(variant, cell, own_sms(variant, cell)) == kind &&
                g_hash_table_add(seen, GUINT_TO_POINTER(wanted)) && g_hash_table_size(seen) <= MOST_VALUES)
                g_string_append_printf(values, "%s%u", values->len ? ", " : "", wanted);
        }
        if (values->len)
            *next++ = sb_pool_printf(pool, "With sm_count at %s%s, %s", values->str,
                                     g_hash_table_size(seen) > MOST_VALUES ? " and more" : "", what[kind]);
    }
    return texts;
}
