#include "report/finding_groups.h"

enum { MOST_SHOWN_APART = 3, MOST_RANGES = 12 };

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

/* Findings without sites have no lines by which a group could tell them apart. */
static char *likeness(const SbFinding *finding, size_t position)
{
    if (finding->site_count == 0)
        return g_strdup_printf("%zu", position);
    return g_strjoin("\n", sb_cause_names[finding->cause], or_empty(finding->subject), or_empty(finding->why),
                     or_empty(finding->waiver), NULL);
}

/* Findings that differ only below their leading frames would look like repetitions. */
static bool reads_better_apart(SbPool *pool, const SbFindingGroup *group)
{
    if (group->count > MOST_SHOWN_APART)
        return false;
    const char *lines[MOST_SHOWN_APART];
    for (size_t i = 0; i < group->count; i++) {
        lines[i] = sb_lines_text(pool, sb_group_lines(pool, &(SbFindingGroup){&group->findings[i], 1}));
        for (size_t j = 0; j < i; j++)
            if (strcmp(lines[i], lines[j]) == 0)
                return false;
    }
    return true;
}

static void add_group(SbPool *pool, SbFindingGroups *groups, const SbFindingGroup *group)
{
    if (!reads_better_apart(pool, group)) {
        *SB_APPEND(pool, groups->items, groups->count) = *group;
        return;
    }
    for (size_t i = 0; i < group->count; i++)
        *SB_APPEND(pool, groups->items, groups->count) = (SbFindingGroup){&group->findings[i], 1};
}

SbFindingGroups sb_finding_groups(SbPool *pool, const SbFindings *findings)
{
    g_autoptr(GHashTable) by_likeness = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) in_order = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < findings->count; i++) {
        g_autofree char *key = likeness(&findings->items[i], i);
        SbFindingGroup *group = g_hash_table_lookup(by_likeness, key);
        if (!group) {
            group = g_new0(SbFindingGroup, 1);
            g_ptr_array_add(in_order, group);
            g_hash_table_insert(by_likeness, g_steal_pointer(&key), group);
        }
        *SB_APPEND(pool, group->findings, group->count) = &findings->items[i];
    }
    SbFindingGroups groups = {0};
    for (SbCause cause = 0; cause < SB_CAUSE_COUNT; cause++)
        for (unsigned i = 0; i < in_order->len; i++) {
            const SbFindingGroup *group = in_order->pdata[i];
            if (group->findings[0]->cause == cause)
                add_group(pool, &groups, group);
        }
    return groups;
}

SbSourceLines sb_group_lines(SbPool *pool, const SbFindingGroup *group)
{
    size_t site_count = 0;
    for (size_t i = 0; i < group->count; i++)
        site_count += group->findings[i]->site_count;
    SbSourceLines lines = {SB_NEW(pool, SbSourceLine, site_count), 0};
    for (size_t i = 0; i < group->count; i++) {
        const SbFinding *finding = group->findings[i];
        for (size_t j = 0; j < finding->site_count; j++) {
            SbCaller frame = sb_leading_frame(finding, &finding->sites[j]);
            lines.items[lines.count++] = (SbSourceLine){
                sb_frame_has_file(frame) ? frame.file : sb_frame_place(pool, frame), frame.line, true, frame.source};
        }
    }
    lines.count = sb_source_lines_sort(lines.items, lines.count);
    return lines;
}

const char *sb_lines_text(SbPool *pool, SbSourceLines lines)
{
    g_autoptr(GString) text = g_string_new(NULL);
    size_t next = 0;
    for (size_t ranges = 0; next < lines.count && ranges < MOST_RANGES; ranges++) {
        const SbSourceLine *first = &lines.items[next], *last = first;
        if (next > 0 && strcmp(first[-1].file, first->file) == 0)
            g_string_append_printf(text, ", %d", first->line);
        else if (first->line == 0)
            g_string_append_printf(text, "%s%s", next ? "; " : "", first->file);
        else
            g_string_append_printf(text, "%s%s:%d", next ? "; " : "", first->file, first->line);
        while (++next < lines.count && strcmp(last[1].file, last->file) == 0 && last[1].line - 1 == last->line)
            last++;
        if (last > first)
            g_string_append_printf(text, "-%d", last->line);
    }
    if (next < lines.count)
        g_string_append_printf(text, " and %zu more", lines.count - next);
    return sb_pool_strdup(pool, text->str);
}

const char *sb_group_text(SbPool *pool, const SbFindingGroup *group)
{
    SbSourceLines lines = sb_group_lines(pool, group);
    if (lines.count > 0 && lines.items[0].line == 0)
        return sb_pool_printf(pool, "%zu findings like this, in %s", group->count, sb_lines_text(pool, lines));
    return sb_pool_printf(pool, "%zu findings like this, on %zu line%s: %s", group->count, lines.count,
                          lines.count == 1 ? "" : "s", sb_lines_text(pool, lines));
}
