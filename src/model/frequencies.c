#include "model/frequencies.h"

#include <stdlib.h>

enum { MOST_LISTED = 8 };

static unsigned hash(const void *key)
{
    return (unsigned)((const SbFrequency *)key)->digest.low;
}

static int equal(const void *a, const void *b)
{
    return sb_digest_equal(((const SbFrequency *)a)->digest, ((const SbFrequency *)b)->digest);
}

SbFrequencies *sb_frequencies_new(void)
{
    return g_hash_table_new_full(hash, equal, g_free, NULL);
}

void sb_frequencies_add(SbFrequencies *frequencies, SbDigest digest, uint64_t run)
{
    SbFrequency key = {digest, 1, run}, *known = g_hash_table_lookup(frequencies, &key);
    if (known)
        known->runs++;
    else
        g_hash_table_add(frequencies, g_memdup2(&key, sizeof key));
}

static int listing_order(const void *left, const void *right)
{
    const SbFrequency *a = *(SbFrequency *const *)left, *b = *(SbFrequency *const *)right;
    if (a->first_run != 0 && b->first_run != 0 && a->runs != b->runs)
        return a->runs > b->runs ? -1 : 1;
    return (a->first_run > b->first_run) - (a->first_run < b->first_run);
}

SbSpread sb_frequencies_spread(SbPool *pool, SbFrequencies *frequencies)
{
    unsigned count;
    g_autofree void **entries = g_hash_table_get_keys_as_array(frequencies, &count);
    qsort(entries, count, sizeof *entries, listing_order);
    SbSpread spread = {.distinct = count};
    for (unsigned i = 0; i < MIN(count, MOST_LISTED); i++)
        *SB_APPEND(pool, spread.digests, spread.digest_count) = *(SbFrequency *)entries[i];
    return spread;
}
