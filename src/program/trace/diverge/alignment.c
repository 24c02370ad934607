/* As in patience diff, results that occur once in each sequence are paired first. They leave stretches that are mostly
 * short enough for the best pairing to be found by dynamic programming. */
#include "program/trace/diverge/alignment.h"

enum { MOST_CELLS = 1 << 24, EQUAL_KINDS = 1, EQUAL_RESULTS = 2 };

typedef struct {
    const SbFingerprint *a, *b;
    uint32_t *partners;
} Alignment;

/* From `i` up to `i_end` of the first sequence, and from `j` up to `j_end` of the second. */
typedef struct {
    size_t i, i_end, j, j_end;
} Stretch;

static uint32_t score(const Alignment *alignment, size_t i, size_t j)
{
    SbFingerprint a = alignment->a[i], b = alignment->b[j];
    return a.kind != b.kind ? 0 : a.result == b.result ? EQUAL_RESULTS : EQUAL_KINDS;
}

/* Of equally good partners it takes the last, since a kernel's real launch follows those that tune it. */
static void align_best(const Alignment *alignment, Stretch stretch)
{
    size_t rows = stretch.i_end - stretch.i, columns = stretch.j_end - stretch.j, width = columns + 1;
    g_autofree uint16_t *best = g_new0(uint16_t, (rows + 1) * width);
    for (size_t i = 1; i <= rows; i++)
        for (size_t j = 1; j <= columns; j++) {
            uint16_t *cell = &best[i * width + j], *above = cell - width;
            *cell = MAX(MAX(*above, cell[-1]), above[-1] + score(alignment, stretch.i + i - 1, stretch.j + j - 1));
        }
    for (size_t i = rows, j = columns; i > 0 && j > 0;) {
        const uint16_t *cell = &best[i * width + j], *above = cell - width;
        uint32_t gain = score(alignment, stretch.i + i - 1, stretch.j + j - 1);
        if (gain && *cell == above[-1] + gain)
            alignment->partners[stretch.i + --i] = stretch.j + --j;
        else if (*cell == *above)
            i--;
        else
            j--;
    }
}

static bool is_short(Stretch stretch)
{
    return (stretch.i_end - stretch.i + 1) * (stretch.j_end - stretch.j + 1) <= MOST_CELLS;
}

/* Until the rest is short, it pairs the last launches, or passes over that of the longer side. */
static void align_stretch(const Alignment *alignment, Stretch stretch)
{
    for (; !is_short(stretch) && stretch.i < stretch.i_end && stretch.j < stretch.j_end &&
           score(alignment, stretch.i, stretch.j) == EQUAL_RESULTS;
         stretch.i++)
        alignment->partners[stretch.i] = stretch.j++;
    while (stretch.i < stretch.i_end && stretch.j < stretch.j_end) {
        size_t rows = stretch.i_end - stretch.i, columns = stretch.j_end - stretch.j;
        uint32_t gain = score(alignment, stretch.i_end - 1, stretch.j_end - 1);
        if (gain == EQUAL_RESULTS || (gain && (rows == columns || !is_short(stretch)))) {
            alignment->partners[--stretch.i_end] = --stretch.j_end;
        } else if (is_short(stretch)) {
            align_best(alignment, stretch);
            return;
        } else {
            stretch.i_end -= rows >= columns;
            stretch.j_end -= columns >= rows;
        }
    }
}

/* From each result to its index plus 1, or to 0 if it occurs again. */
static GHashTable *index_results(const SbFingerprint *sequence, size_t count)
{
    GHashTable *indices = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (size_t i = 0; i < count; i++)
        g_hash_table_insert(indices, (void *)&sequence[i].result,
                            GSIZE_TO_POINTER(g_hash_table_contains(indices, &sequence[i].result) ? 0 : i + 1));
    return indices;
}

/* Pairs the longest increasing subsequence of the unique results. */
static void pair_unique(const Alignment *alignment, const size_t counts[2])
{
    g_autoptr(GHashTable) in_a = index_results(alignment->a, counts[0]), in_b = index_results(alignment->b, counts[1]);
    g_autofree uint32_t *twins = g_new(uint32_t, counts[0]), *previous = g_new(uint32_t, counts[0]),
                        *tails = g_new(uint32_t, counts[0]);
    size_t longest = 0;
    for (size_t i = 0; i < counts[0]; i++) {
        twins[i] = GPOINTER_TO_SIZE(g_hash_table_lookup(in_b, &alignment->a[i].result)) - 1;
        if (twins[i] == SB_NO_EVENT || !g_hash_table_lookup(in_a, &alignment->a[i].result))
            continue;
        size_t low = 0;
        for (size_t high = longest; low < high;)
            if (twins[tails[(low + high) / 2]] < twins[i])
                low = (low + high) / 2 + 1;
            else
                high = (low + high) / 2;
        previous[i] = low ? tails[low - 1] : SB_NO_EVENT;
        tails[low] = i;
        longest = MAX(longest, low + 1);
    }
    for (uint32_t i = longest ? tails[longest - 1] : SB_NO_EVENT; i != SB_NO_EVENT; i = previous[i])
        alignment->partners[i] = twins[i];
}

uint32_t *sb_align(SbPool *pool, const SbFingerprint *const sequences[2], const size_t counts[2])
{
    Alignment alignment = {sequences[0], sequences[1], SB_NEW(pool, uint32_t, counts[0] + 1)};
    memset(alignment.partners, 0xff, counts[0] * sizeof *alignment.partners);
    pair_unique(&alignment, counts);
    alignment.partners[counts[0]] = counts[1];
    for (size_t i = 0, j = 0, end = 0; end <= counts[0]; end++)
        if (alignment.partners[end] != SB_NO_EVENT) {
            align_stretch(&alignment, (Stretch){i, end, j, alignment.partners[end]});
            i = end + 1;
            j = alignment.partners[end] + 1;
        }
    return alignment.partners;
}
