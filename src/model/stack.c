#include "model/stack.h"

#include "base/digest.h"

/* Counted from the outermost. */
static size_t shared_frames(const SbSite *a, const SbSite *b)
{
    size_t shared = 0;
    for (; shared <= MIN(a->stack_count, b->stack_count); shared++) {
        SbCaller x = sb_site_frame(a, a->stack_count - shared), y = sb_site_frame(b, b->stack_count - shared);
        if (x.line != y.line || g_strcmp0(x.file, y.file) != 0)
            break;
    }
    return shared;
}

static size_t innermost_in_kernel_file(const SbSite *site)
{
    const char *kernel_file = sb_site_frame(site, site->stack_count).file;
    size_t depth = 0;
    while (g_strcmp0(sb_site_frame(site, depth).file, kernel_file) != 0)
        depth++;
    return depth;
}

size_t sb_leading_depth(const SbFinding *finding, const SbSite *site)
{
    bool diverges = false;
    size_t most_shared = 0;
    for (const SbSite *other = finding->sites; other < finding->sites + finding->site_count; other++) {
        size_t shared = shared_frames(site, other);
        if (shared > site->stack_count && shared > other->stack_count)
            continue;
        diverges = true;
        most_shared = MAX(most_shared, shared);
    }
    return diverges ? site->stack_count - MIN(most_shared, site->stack_count) : innermost_in_kernel_file(site);
}

SbCaller sb_leading_frame(const SbFinding *finding, const SbSite *site)
{
    return sb_site_frame(site, sb_leading_depth(finding, site));
}

const char *sb_finding_location_text(SbPool *pool, const SbFinding *finding)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < finding->site_count; i++) {
        SbCaller frame = sb_leading_frame(finding, &finding->sites[i]);
        g_string_append_printf(text, "%s%s:%d", i ? ", " : " at ", frame.file, frame.line);
    }
    return sb_pool_strdup(pool, text->str);
}

static char *site_key(const SbSite *site, SbKeyKind kind)
{
    if (kind == SB_KEY_POSITIONS)
        return g_strdup_printf("%s:%d\n", site->file, site->line);
    GString *key = g_string_new(NULL);
    for (size_t depth = 0; depth <= (kind == SB_KEY_STACK_TEXTS ? site->stack_count : 0); depth++) {
        SbCaller frame = sb_site_frame(site, depth);
        const char *slash = strrchr(frame.file, '/');
        if (frame.source)
            g_string_append_printf(key, "%s\n", frame.source);
        else
            g_string_append_printf(key, "%s:%d\n", slash ? slash + 1 : frame.file, frame.line);
    }
    return g_string_free(key, false);
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

const char *sb_finding_key(SbPool *pool, const SbFinding *finding, SbKeyKind kind)
{
    g_autoptr(GPtrArray) sites = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < finding->site_count; i++)
        g_ptr_array_add(sites, site_key(&finding->sites[i], kind));
    g_ptr_array_sort(sites, compare_texts);
    g_autoptr(GString) key = g_string_new(NULL);
    g_string_printf(key, "%d %d %s", (int)finding->cause, finding->note,
                    finding->site_count == 0 && finding->subject ? finding->subject : "");
    for (unsigned i = 0; i < sites->len; i++)
        if (i == 0 || strcmp(sites->pdata[i], sites->pdata[i - 1]) != 0)
            g_string_append_printf(key, "\t%s", (const char *)sites->pdata[i]);
    return sb_pool_strdup(pool, sb_digest_text(sb_digest(key->str, key->len)).text);
}
