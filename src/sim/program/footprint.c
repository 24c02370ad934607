/* Most sites touch one range, which grows. Whatever is not next to that goes into a bitmap. */
#include "sim/program/footprint.h"

#include "sim/device/describe.h"
#include "sim/race/race.h"

enum { PAGE = 4096, WORD = 64 };

typedef struct {
    uint64_t number;
    uint64_t words[PAGE / WORD];
} Page;

typedef struct Part {
    SbFootprintPart public;
    const SbPlace *call;
    struct Part *next; /* of the same operation */
    uint64_t range[2];
    GHashTable *pages; /* by number; NULL while `range` is all */
    Page *page;        /* the latest */
    GArray *bounds;
    uint64_t first_slice, index; /* where it first appeared, if the grid ran in slices */
} Part;

struct SbGridFootprint {
    GPtrArray *parts;
    Part *by_op[];
};

typedef struct {
    size_t slot;
    SbChecker races;
    GHashTable *sites;
} Checker;

static guint hash_site(const void *key)
{
    const SbTouchSite *site = key;
    return (guint)sb_mix(GPOINTER_TO_SIZE(site->op) + 3 * GPOINTER_TO_SIZE(site->place) + site->kind);
}

static gboolean same_site(const void *left, const void *right)
{
    const SbTouchSite *a = left, *b = right;
    return a->op == b->op && a->place == b->place && a->kind == b->kind;
}

static const SbTouchSite *intern(Checker *checker, SbTouchSite site)
{
    SbTouchSite *known = g_hash_table_lookup(checker->sites, &site);
    if (!known)
        g_hash_table_add(checker->sites, known = g_memdup2(&site, sizeof site));
    return known;
}

/* If there is no such part, it makes one, to which the caller has to give its site. */
static Part *find_part(SbGridFootprint *footprint, size_t op, uint64_t address, const SbPlace *call, bool early,
                       SbAccessKind kind)
{
    Part **first = &footprint->by_op[op], *part = *first;
    for (Part *before = NULL; part; before = part, part = part->next) {
        if (part->public.address != address || part->call != call || part->public.early != early ||
            part->public.site->kind != kind)
            continue;
        if (!before)
            return part;
        before->next = part->next;
        break;
    }
    if (!part) {
        part = g_new(Part, 1);
        *part = (Part){{.address = address, .early = early}, .call = call};
        g_ptr_array_add(footprint->parts, part);
    }
    part->next = *first;
    return *first = part;
}

static Part *part_for(Checker *checker, const SbAccess *access, unsigned lane, bool early)
{
    const SbGrid *grid = access->warp->grid;
    Part *part = find_part(grid->shadows[checker->slot], access->op - grid->decoded->ops, access->region->address,
                           sb_calling_place(access->warp, lane), early, access->kind);
    if (!part->public.site)
        part->public.site =
            intern(checker, (SbTouchSite){access->op, sb_place_of(access->warp, lane, access->op), access->kind});
    return part;
}

static void set_bits(Part *part, uint64_t start, uint64_t end)
{
    for (uint64_t next; start < end; start = next) {
        uint64_t number = start / PAGE;
        if (!part->page || part->page->number != number)
            part->page = g_hash_table_lookup(part->pages, GSIZE_TO_POINTER(number));
        if (!part->page) {
            g_hash_table_insert(part->pages, GSIZE_TO_POINTER(number), part->page = g_new0(Page, 1));
            part->page->number = number;
        }
        next = MIN(end, start - start % WORD + WORD);
        part->page->words[start % PAGE / WORD] |= UINT64_MAX >> (WORD - (next - start)) << start % WORD;
    }
}

SB_INLINE void add_range(Part *part, uint64_t start, uint64_t end)
{
    uint64_t *range = part->range;
    if (start <= range[1] && end >= range[0] && range[1] > 0) {
        range[0] = MIN(range[0], start);
        range[1] = MAX(range[1], end);
        return;
    }
    if (range[1] > 0 && !part->pages)
        part->pages = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    set_bits(part, range[0], range[1]);
    range[0] = start;
    range[1] = end;
}

static SbLanes early_lanes(const Checker *checker, const SbWarp *warp, SbLanes lanes)
{
    bool is_known = warp->grid->launch->dependent && warp->device->checker_count > checker->slot + 1;
    return is_known && checker->races.state ? lanes & ~sb_race_checker_awaited(checker->races, warp, lanes) : 0;
}

static bool changes_memory(const SbAccess *access, SbLanes lanes)
{
    if (access->kind != SB_ACCESS_WRITE || !access->values)
        return access->kind != SB_ACCESS_READ && !access->keeps_values;
    SB_EACH_LANE (lane, lanes)
        if (memcmp(access->region->data + access->offsets[lane], access->values + lane * access->size, access->size) !=
            0)
            return true;
    return false;
}

static void add_lanes(Part *part, const SbAccess *access, SbLanes lanes)
{
    part->public.changes = part->public.changes || changes_memory(access, lanes);
    if (access->is_run && lanes == SB_ALL_LANES)
        return add_range(part, access->offsets[0], access->offsets[0] + SB_WARP_SIZE * access->size);
    SB_EACH_LANE (lane, lanes)
        add_range(part, access->offsets[lane], access->offsets[lane] + access->size);
}

static bool is_followed(const SbRegion *region)
{
    return region->space == SB_SPACE_GLOBAL || region->space == SB_SPACE_CONST;
}

static void on_access(void *state, const SbAccess *access)
{
    if (!is_followed(access->region))
        return;
    SbLanes early = early_lanes(state, access->warp, access->lanes);
    for (SbLanes rest = access->lanes, alike; rest; rest &= ~alike) {
        unsigned first = sb_first_lane(rest);
        alike = rest & (early >> first & 1 ? early : ~early);
        SB_EACH_LANE (lane, access->warp->has_called ? alike : 0)
            if (sb_calling_place(access->warp, lane) != sb_calling_place(access->warp, first))
                alike &= ~sb_lane_bit(lane);
        add_lanes(part_for(state, access, first, early >> first & 1), access, alike);
    }
}

static bool on_tile_load(G_GNUC_UNUSED void *state, const SbAccess *rows)
{
    return !is_followed(rows->region);
}

static void on_spans(void *state, const SbSpanAccess *spans)
{
    bool early = early_lanes(state, spans->warp, sb_lane_bit(spans->lane));
    SbAccess access = {spans->warp, spans->op, .kind = spans->kind};
    for (const SbSpan *span = spans->spans; span < spans->spans + spans->count; span++) {
        if (span->size == 0 || !is_followed(span->region))
            continue;
        access.region = span->region;
        Part *part = part_for(state, &access, spans->lane, early);
        part->public.changes |= spans->kind != SB_ACCESS_READ && !spans->keeps_values;
        add_range(part, span->offset, span->offset + span->size);
    }
}

static void free_part(void *data)
{
    Part *part = data;
    g_clear_pointer(&part->pages, g_hash_table_unref);
    g_clear_pointer(&part->bounds, g_array_unref);
    g_free(part);
}

static void on_grid_start(void *state, SbGrid *grid)
{
    if (grid->shadows[((Checker *)state)->slot])
        return;
    SbGridFootprint *footprint = g_malloc0(sizeof *footprint + grid->decoded->op_count * sizeof(Part *));
    footprint->parts = g_ptr_array_new_with_free_func(free_part);
    grid->shadows[((Checker *)state)->slot] = footprint;
}

static int compare_pages(const void *left, const void *right)
{
    return (((const Page *)left)->number > ((const Page *)right)->number) -
           (((const Page *)left)->number < ((const Page *)right)->number);
}

/* A bound is where the bits change. */
static void add_bounds(GArray *bounds, const Page *page)
{
    uint64_t start = page->number * PAGE, inside = 0;
    if (bounds->len > 0 && g_array_index(bounds, uint64_t, bounds->len - 1) == start) {
        g_array_set_size(bounds, bounds->len - 1);
        inside = 1;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(page->words); inside = page->words[i++] >> (WORD - 1))
        for (uint64_t changes = page->words[i] ^ (page->words[i] << 1 | inside); changes; changes &= changes - 1) {
            uint64_t bound = start + i * WORD + __builtin_ctzll(changes);
            g_array_append_val(bounds, bound);
        }
    uint64_t end = start + PAGE;
    if (inside)
        g_array_append_val(bounds, end);
}

static void list_ranges(Part *part)
{
    part->public.bounds = part->range;
    part->public.range_count = 1;
    if (!part->pages)
        return;
    set_bits(part, part->range[0], part->range[1]);
    part->bounds = g_array_new(false, false, sizeof(uint64_t));
    g_autoptr(GList) pages = g_list_sort(g_hash_table_get_values(part->pages), compare_pages);
    for (const GList *link = pages; link; link = link->next)
        add_bounds(part->bounds, link->data);
    g_clear_pointer(&part->pages, g_hash_table_unref);
    part->public.bounds = (const uint64_t *)(void *)part->bounds->data;
    part->public.range_count = part->bounds->len / 2;
}

static guint hash_copy(const void *key)
{
    const SbFootprintPart *part = key;
    return (guint)sb_mix(GPOINTER_TO_SIZE(part->site->place) + part->address);
}

/* Whether the two are copies of one access in the source, as in an unrolled loop, and would be judged alike. */
static gboolean are_copies(const void *left, const void *right)
{
    const SbFootprintPart *a = left, *b = right;
    return a->site->place == b->site->place && a->site->kind == b->site->kind && a->address == b->address &&
           a->site->op->memory.releases == b->site->op->memory.releases && a->early == b->early &&
           a->changes == b->changes && a->site->op->memory.idioms.waits == b->site->op->memory.idioms.waits &&
           strcmp(a->site->op->instruction->mnemonic, b->site->op->instruction->mnemonic) == 0;
}

static void take_bytes(Part *into, Part *from)
{
    add_range(into, from->range[0], from->range[1]);
    if (!from->pages)
        return;
    if (!into->pages)
        into->pages = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    GHashTableIter iterator;
    void *number, *page;
    for (g_hash_table_iter_init(&iterator, from->pages); g_hash_table_iter_next(&iterator, &number, &page);) {
        Page *known = g_hash_table_lookup(into->pages, number);
        for (size_t i = 0; known && i < G_N_ELEMENTS(known->words); i++)
            known->words[i] |= ((const Page *)page)->words[i];
        if (!known) {
            g_hash_table_iter_steal(&iterator);
            g_hash_table_insert(into->pages, number, page);
        }
    }
}

static void on_slice_end(void *state, SbGrid *grid, SbGrid *slice)
{
    Checker *checker = state;
    g_autoptr(SbGridFootprint) own = g_steal_pointer(&slice->shadows[checker->slot]);
    on_grid_start(checker, grid);
    for (size_t i = 0; own && i < own->parts->len; i++) {
        Part *from = own->parts->pdata[i];
        const SbTouchSite *site = from->public.site;
        Part *into = find_part(grid->shadows[checker->slot], site->op - grid->decoded->ops, from->public.address,
                               from->call, false, site->kind);
        if (!into->public.site || slice->first_block < into->first_slice) {
            into->public.site = intern(checker, *site);
            into->first_slice = slice->first_block;
            into->index = i;
        }
        into->public.changes |= from->public.changes;
        take_bytes(into, from);
    }
}

static void on_slices_undone(void *state, SbGrid *grid)
{
    g_clear_pointer(&grid->shadows[((Checker *)state)->slot], sb_footprint_free);
}

static int by_first_appearance(const void *left, const void *right)
{
    const Part *a = *(Part *const *)left, *b = *(Part *const *)right;
    return a->first_slice != b->first_slice ? (a->first_slice > b->first_slice) - (a->first_slice < b->first_slice)
                                            : (a->index > b->index) - (a->index < b->index);
}

/* Each copy alone touches every fourth element, say, and that would be as many ranges. */
static void merge_copies(SbGridFootprint *footprint)
{
    g_autoptr(GHashTable) firsts = g_hash_table_new(hash_copy, are_copies);
    g_ptr_array_sort(footprint->parts, by_first_appearance);
    size_t count;
    g_autofree Part **parts = (Part **)g_ptr_array_steal(footprint->parts, &count);
    for (size_t i = 0; i < count; i++) {
        Part *first = g_hash_table_lookup(firsts, parts[i]);
        if (first) {
            take_bytes(first, parts[i]);
            free_part(parts[i]);
        } else {
            g_hash_table_add(firsts, parts[i]);
            g_ptr_array_add(footprint->parts, parts[i]);
        }
    }
}

SbGridFootprint *sb_footprint_take(SbChecker footprints, SbGrid *grid)
{
    SbGridFootprint *footprint = g_steal_pointer(&grid->shadows[((Checker *)footprints.state)->slot]);
    if (footprint)
        merge_copies(footprint);
    for (size_t i = 0; footprint && i < footprint->parts->len; i++)
        list_ranges(footprint->parts->pdata[i]);
    return footprint;
}

void sb_footprint_free(SbGridFootprint *footprint)
{
    g_ptr_array_unref(footprint->parts);
    g_free(footprint);
}

size_t sb_footprint_count(const SbGridFootprint *footprint)
{
    return footprint->parts->len;
}

const SbFootprintPart *sb_footprint_part(const SbGridFootprint *footprint, size_t index)
{
    return footprint->parts->pdata[index];
}

void sb_footprint_follow_waits(SbChecker footprints, SbChecker races)
{
    ((Checker *)footprints.state)->races = races;
}

static SbChecker for_slice(G_GNUC_UNUSED void *state, SbSimDevice *slice, size_t slot)
{
    return sb_footprint_checker(slice, slot);
}

SbChecker sb_footprint_checker(SbSimDevice *device, size_t slot)
{
    static const SbHooks hooks = {.on_grid_start = on_grid_start,
                                  .for_slice = for_slice,
                                  .on_slice_end = on_slice_end,
                                  .on_slices_undone = on_slices_undone,
                                  .on_access = on_access,
                                  .on_tile_load = on_tile_load,
                                  .on_spans = on_spans};
    SbPool *pool = device->state.pool;
    Checker *checker = SB_NEW(pool, Checker, 1);
    *checker = (Checker){slot, .sites = sb_pool_own(pool, g_hash_table_new_full(hash_site, same_site, g_free, NULL),
                                                    (GDestroyNotify)g_hash_table_unref)};
    return (SbChecker){&hooks, checker};
}
