#include "base/time_left.h"

#include <glib.h>
#include <math.h>

SbTimeLeft sb_time_left(double share_done, double seconds)
{
    SbTimeLeft left = {""};
    if (share_done <= 0 || share_done >= 1 || seconds < 1)
        return left;
    double amount = seconds / share_done - seconds;
    const char *unit = amount < 90 ? "s" : amount < 90 * 60 ? "min" : "h";
    amount /= amount < 90 ? 1 : amount < 90 * 60 ? 60 : 3600;
    g_snprintf(left.text, sizeof left.text, ", about %.0f %s left", fmax(amount, 1), unit);
    return left;
}
