#include "experiment/spec/suggest.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum { LONGEST_NAME = 64, MOST_LISTED = 40 };

/* Insertions, deletions, replacements and swaps of neighbours; letter case is free. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t rows = strlen(a), columns = strlen(b);
    if (rows > LONGEST_NAME || columns > LONGEST_NAME)
        return SIZE_MAX;
    size_t cost[LONGEST_NAME + 1][LONGEST_NAME + 1] = {0};
    for (size_t r = 0; r <= rows; r++)
        for (size_t c = 0; c <= columns; c++) {
            if (r == 0 || c == 0) {
                cost[r][c] = r + c;
                continue;
            }
            size_t replace = cost[r - 1][c - 1] + (g_ascii_tolower(a[r - 1]) != g_ascii_tolower(b[c - 1]));
            cost[r][c] = MIN(replace, 1 + MIN(cost[r - 1][c], cost[r][c - 1]));
            if (r > 1 && c > 1 && a[r - 1] == b[c - 2] && a[r - 2] == b[c - 1])
                cost[r][c] = MIN(cost[r][c], cost[r - 2][c - 2] + 1);
        }
    return cost[rows][columns];
}

char *sb_suggest(const char *name, const char *const *known, const char *kinds)
{
    const char *nearest = NULL;
    size_t least = 1 + (strlen(name) + 1) / 4, count = 0;
    for (; known[count]; count++) {
        size_t distance = edit_distance(name, known[count]);
        if (distance < least) {
            least = distance;
            nearest = known[count];
        }
    }
    if (nearest)
        return g_strdup_printf("did you mean '%s'?", nearest);
    if (count == 0)
        return g_strdup_printf("there are no %s", kinds);

    GString *text = g_string_new(NULL);
    g_string_printf(text, "the %s are ", kinds);
    for (size_t i = 0; i < MIN(count, MOST_LISTED); i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "", known[i]);
    if (count > MOST_LISTED)
        g_string_append_printf(text, " and %zu more", count - MOST_LISTED);
    return g_string_free(text, false);
}
