#include "spec/value.h"

#include <glib.h>
#include <inttypes.h>
#include <math.h>

bool sb_value_whole(SbValue value, SbInteger *whole)
{
    if (!value.is_real) {
        *whole = value.integer;
        return true;
    }
    if (!(value.real >= -0x1p63 && value.real < 0x1p64) || value.real != floor(value.real))
        return false;
    *whole = value.real < 0 ? (SbInteger)(int64_t)value.real : (SbInteger)(uint64_t)value.real;
    return true;
}

bool sb_value_bits(SbValue value, SbType type, uint64_t *bits)
{
    const SbTypeInfo *info = sb_type_info(type);
    if (info->fraction_bits) {
        *bits = sb_float_bits(type, sb_value_double(value));
        return true;
    }
    SbInteger whole, span = (SbInteger)1 << (8 * info->size), least = info->is_signed ? -span / 2 : 0;
    if (!sb_value_whole(value, &whole) || whole < least || whole >= least + span)
        return false;
    *bits = (uint64_t)(whole & (span - 1));
    return true;
}

SbValueText sb_value_text(SbValue value)
{
    SbValueText out;
    SbInteger whole;
    if (sb_value_whole(value, &whole)) {
        g_snprintf(out.text, sizeof out.text, "%s%" PRIu64, whole < 0 ? "-" : "",
                   (uint64_t)(whole < 0 ? -whole : whole));
        return out;
    }
    g_ascii_formatd(out.text, sizeof out.text, "%.15g", value.real);
    if (g_ascii_strtod(out.text, NULL) != value.real)
        g_ascii_dtostr(out.text, sizeof out.text, value.real);
    return out;
}
