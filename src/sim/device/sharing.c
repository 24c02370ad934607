#include "sim/device/sharing.h"

#include <pthread.h>

#include "sim/device/checker.h"

enum { PAGE = 4096, WORD = 64, WORDS = PAGE / WORD };
/* A kernel may update any number of regions in place, and to learn of each apart would take as many attempts. */
enum { MOST_WRONG_ASSUMPTIONS = 2 };

/* What a page held before the first write to it. */
typedef struct {
    uint8_t *bytes; /* NULL if all were `same` */
    uint8_t same;
} Saved;

/* A bit for each byte. */
typedef struct {
    pthread_mutex_t lock;
    uint64_t touched[WORDS], touched_by_several[WORDS], written[WORDS];
    bool is_saved;
    Saved data, marks;
} Page;

typedef struct {
    SbRegion *region;
    uint8_t *marks;                           /* a checker's byte for each of the region's; may be NULL */
    bool needs_claims, is_wanted_for_writing; /* the first changes only while no slice runs */
    bool had_been_written;
    GHashTable *pages; /* by number */
} SharedRegion;

struct SbSharing {
    pthread_mutex_t lock;
    SbSimDevice *whole;
    GHashTable *regions;
    unsigned wrong_assumptions;
    bool has_assumed_wrongly; /* since the last undo */
    uint64_t memory;
};

/* What one slice has claimed of a page. */
typedef struct {
    Page *shared;
    uint64_t touched[WORDS], written[WORDS];
} OwnPage;

typedef struct SbRegionView {
    SbSharing *sharing;
    SharedRegion *shared;
    bool has_claims, is_writable;
    GHashTable *pages; /* by number */
    OwnPage *latest;
    uint64_t latest_number;
} View;

static void free_page(void *data)
{
    Page *page = data;
    pthread_mutex_destroy(&page->lock);
    g_free(page->data.bytes);
    g_free(page->marks.bytes);
    g_free(page);
}

static void free_shared_region(void *shared)
{
    g_hash_table_unref(((SharedRegion *)shared)->pages);
    g_free(shared);
}

SbSharing *sb_sharing_new(SbSimDevice *whole)
{
    SbSharing *sharing = g_new(SbSharing, 1);
    *sharing = (SbSharing){.whole = whole, .regions = g_hash_table_new_full(NULL, NULL, NULL, free_shared_region)};
    pthread_mutex_init(&sharing->lock, NULL);
    return sharing;
}

void sb_sharing_free(SbSharing *sharing)
{
    SbRunState *state = &sharing->whole->state;
    state->peak_memory = MAX(state->peak_memory, state->memory + sharing->memory);
    g_hash_table_unref(sharing->regions);
    pthread_mutex_destroy(&sharing->lock);
    g_free(sharing);
}

void sb_sharing_lock(SbSharing *sharing)
{
    pthread_mutex_lock(&sharing->lock);
}

void sb_sharing_unlock(SbSharing *sharing)
{
    pthread_mutex_unlock(&sharing->lock);
}

static SharedRegion *share(SbSharing *sharing, SbRegion *region, bool writes)
{
    SharedRegion *shared = g_hash_table_lookup(sharing->regions, region);
    if (!shared) {
        shared = g_new(SharedRegion, 1);
        *shared = (SharedRegion){region, .needs_claims = writes, .had_been_written = region->was_written,
                                 .pages = g_hash_table_new_full(NULL, NULL, NULL, free_page)};
        g_hash_table_insert(sharing->regions, region, shared);
    }
    return shared;
}

static SbRegion *make_view(SbSimDevice *slice, SharedRegion *shared)
{
    SbSharing *sharing = slice->sharing;
    SbRegion *region = shared->region;
    SbRegion *view = sb_memory_place(&slice->memory, region->name, region->space, region->address, region->size,
                                     region->data, false);
    SbPool *pool = view->arena->pool;
    view->buffer = region->buffer;
    view->view = SB_NEW(pool, View, 1);
    *view->view = (View){sharing, shared, shared->needs_claims || sharing->wrong_assumptions >= MOST_WRONG_ASSUMPTIONS,
                         .pages = sb_pool_own(pool, g_hash_table_new_full(NULL, NULL, NULL, g_free),
                                              (GDestroyNotify)g_hash_table_unref)};
    view->assumed_read_only = !view->view->has_claims;
    for (const SbChecker *checker = sharing->whole->checkers;
         checker < sharing->whole->checkers + sharing->whole->checker_count; checker++) {
        uint8_t *marks = checker->hooks->on_view ? checker->hooks->on_view(checker->state, region, view) : NULL;
        if (marks && !shared->marks)
            shared->marks = marks;
    }
    return view;
}

SbRegion *sb_view_at(SbSimDevice *slice, uint64_t address, bool writes)
{
    SbRegion *view = sb_memory_find(&slice->memory, address);
    if (view && address - view->address < view->size)
        return view;
    SbSharing *sharing = slice->sharing;
    sb_sharing_lock(sharing);
    SbRegion *region = sb_memory_find(&sharing->whole->memory, address);
    view = region && address - region->address < region->size ? make_view(slice, share(sharing, region, writes)) : NULL;
    view = sharing->whole->state.status == SB_RUNNING ? view : NULL;
    sb_sharing_unlock(sharing);
    return view;
}

/* A borrowed region moves. Other views go on reading it where it was, which is right for all that they may claim. */
static bool make_writable(SbRegion *view)
{
    View *own = view->view;
    sb_sharing_lock(own->sharing);
    own->shared->is_wanted_for_writing = true;
    own->sharing->has_assumed_wrongly |= !own->has_claims;
    own->is_writable = own->has_claims && sb_region_prepare_write(own->shared->region);
    view->data = own->shared->region->data;
    sb_sharing_unlock(own->sharing);
    if (!own->has_claims)
        sb_state_exhaust(view->arena->state, sb_read_only_assumption);
    return own->is_writable;
}

/* NULL if there is no room. */
static Page *shared_page(const View *own, uint64_t number)
{
    SbSharing *sharing = own->sharing;
    Page *fresh = g_new0(Page, 1);
    pthread_mutex_init(&fresh->lock, NULL);
    sb_sharing_lock(sharing);
    Page *page = g_hash_table_lookup(own->shared->pages, GSIZE_TO_POINTER(number));
    if (!page && sharing->whole->state.memory + sharing->memory < sharing->whole->policy.memory_limit) {
        g_hash_table_insert(own->shared->pages, GSIZE_TO_POINTER(number), page = g_steal_pointer(&fresh));
        sharing->memory += sizeof *page + PAGE;
    }
    sb_sharing_unlock(sharing);
    g_clear_pointer(&fresh, free_page);
    return page;
}

static OwnPage *own_page(View *own, uint64_t number)
{
    if (own->latest && own->latest_number == number)
        return own->latest;
    OwnPage *page = g_hash_table_lookup(own->pages, GSIZE_TO_POINTER(number));
    if (!page) {
        g_hash_table_insert(own->pages, GSIZE_TO_POINTER(number), page = g_new0(OwnPage, 1));
        page->shared = shared_page(own, number);
    }
    own->latest_number = number;
    return own->latest = page;
}

static Saved save(uint8_t *bytes, size_t size, size_t claimed)
{
    /* To read a fresh page first would map the shared page of zeros, and the write would then interrupt every core. */
    __atomic_fetch_or(&bytes[claimed], 0, __ATOMIC_RELAXED);
    return (Saved){memcmp(bytes, bytes + 1, size - 1) == 0 ? NULL : g_memdup2(bytes, size), bytes[0]};
}

/* The bits of `word` for the bytes from `start` up to `end`. */
static uint64_t bits_between(size_t word, size_t start, size_t end)
{
    size_t first = MAX(start, word * WORD), stop = MIN(end, (word + 1) * WORD);
    return UINT64_MAX >> (WORD - (stop - first)) << first % WORD;
}

/* Under the page's lock, for bytes that no other slice has touched. */
static void prepare_write(const SbRegion *view, uint64_t number, OwnPage *own, size_t start, size_t end)
{
    Page *page = own->shared;
    if (!page->is_saved) {
        uint8_t *marks = view->view->shared->marks;
        size_t size = MIN(PAGE, view->size - number * PAGE);
        page->data = save(view->data + number * PAGE, size, start);
        page->marks = marks ? save(marks + number * PAGE, size, start) : (Saved){0};
        page->is_saved = true;
    }
    for (size_t word = start / WORD; word * WORD < end; word++) {
        page->written[word] |= bits_between(word, start, end);
        own->written[word] |= bits_between(word, start, end);
    }
}

static bool claim_in_page(const SbRegion *view, uint64_t number, size_t start, size_t end, bool writes)
{
    OwnPage *own = own_page(view->view, number);
    Page *page = own->shared;
    uint64_t unclaimed = 0, conflicts = 0;
    for (size_t word = start / WORD; word * WORD < end; word++)
        unclaimed |= bits_between(word, start, end) & ~(writes ? own->written : own->touched)[word];
    if (!page || !unclaimed)
        return page;
    pthread_mutex_lock(&page->lock);
    for (size_t word = start / WORD; word * WORD < end; word++) {
        uint64_t bits = bits_between(word, start, end);
        page->touched_by_several[word] |= page->touched[word] & bits & ~own->touched[word];
        page->touched[word] |= bits;
        own->touched[word] |= bits;
        conflicts |= page->touched_by_several[word] & bits & (writes ? bits : page->written[word]);
    }
    if (writes && !conflicts)
        prepare_write(view, number, own, start, end);
    pthread_mutex_unlock(&page->lock);
    return !conflicts;
}

bool sb_claim(SbRegion *view, uint64_t offset, uint64_t size, bool writes)
{
    bool is_granted = !writes || view->view->is_writable || make_writable(view);
    for (uint64_t end = offset + size, next; is_granted && view->view->has_claims && offset < end; offset = next) {
        next = MIN(end, offset - offset % PAGE + PAGE);
        is_granted = claim_in_page(view, offset / PAGE, offset % PAGE, offset % PAGE + (next - offset), writes);
    }
    if (!is_granted)
        sb_state_abandon(view->arena->state);
    return is_granted;
}

/* Only the bytes that were claimed: a program's own threads may be writing to the others. */
static void restore(uint8_t *bytes, Saved saved, const uint64_t *written)
{
    for (size_t word = 0; word < WORDS; word++)
        for (uint64_t bits = written[word]; bits; bits &= bits - 1) {
            size_t at = word * WORD + __builtin_ctzll(bits);
            bytes[at] = saved.bytes ? saved.bytes[at] : saved.same;
        }
}

static void undo_region(G_GNUC_UNUSED void *key, void *value, G_GNUC_UNUSED void *nothing)
{
    SharedRegion *shared = value;
    GHashTableIter pages;
    void *number, *found;
    for (g_hash_table_iter_init(&pages, shared->pages); g_hash_table_iter_next(&pages, &number, &found);) {
        const Page *page = found;
        restore(shared->region->data + GPOINTER_TO_SIZE(number) * PAGE, page->data, page->written);
        if (shared->marks)
            restore(shared->marks + GPOINTER_TO_SIZE(number) * PAGE, page->marks, page->written);
    }
    g_hash_table_remove_all(shared->pages);
    shared->needs_claims |= shared->is_wanted_for_writing;
    shared->region->was_written = shared->had_been_written;
}

void sb_sharing_undo(SbSharing *sharing)
{
    g_hash_table_foreach(sharing->regions, undo_region, NULL);
    sharing->wrong_assumptions += sharing->has_assumed_wrongly;
    sharing->has_assumed_wrongly = false;
    sharing->memory = 0;
}
