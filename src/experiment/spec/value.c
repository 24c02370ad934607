#include "experiment/spec/value.h"

#include <glib.h>
#include <inttypes.h>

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
