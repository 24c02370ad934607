#include "result/diff/changes.h"

void sb_change(SbChanges *changes, SbChangeKind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = sb_pool_own(changes->pool, g_strdup_vprintf(format, arguments), g_free);
    va_end(arguments);
    for (size_t i = 0; i < changes->count; i++)
        if (changes->items[i].kind == kind && strcmp(changes->items[i].text, text) == 0)
            return;
    *SB_APPEND(changes->pool, changes->items, changes->count) = (SbChange){kind, text};
}

SbChangeKind sb_most_severe_change(const SbChanges *changes)
{
    SbChangeKind most_severe = SB_CHANGE_COUNT;
    for (size_t i = 0; i < changes->count; i++)
        most_severe = MIN(most_severe, changes->items[i].kind);
    return most_severe;
}
