#include "support/axes.h"

size_t axis_named(const char *name)
{
    for (size_t i = 0; i < sb_axis_count; i++)
        if (strcmp(sb_axes[i].name, name) == 0)
            return i;
    g_error("there is no axis %s", name);
}
