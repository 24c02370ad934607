/* Whether each job that came in shards is whole. */
#include "result/merge/steps.h"

static bool same_job(const SbShard *a, const SbShard *b)
{
    return a && b && a->count == b->count && sb_digest_equal(a->job, b->job);
}

/* Each device and each night brings a whole set, so every shard must come as often as any other. */
static void check_set(SbPool *pool, const SbResult *const *results, size_t count, const SbShard *job, SbResult *merged)
{
    enum { MOST_NAMED = 20 };
    g_autofree size_t *seen = g_new0(size_t, job->count);
    size_t sets = 0, missing = 0;
    bool other_jobs = false;
    for (size_t i = 0; i < count; i++)
        if (same_job(job, results[i]->shard)) {
            size_t times = ++seen[results[i]->shard->index];
            sets = MAX(sets, times);
        } else {
            other_jobs |= results[i]->shard != NULL;
        }
    g_autoptr(GString) list = g_string_new(NULL);
    for (uint32_t index = 0; index < job->count; index++)
        if (seen[index] < sets && missing++ < MOST_NAMED)
            g_string_append_printf(list, "%s%u/%u", list->len ? ", " : "", index, job->count);
    if (missing > 0)
        sb_result_problem(pool, merged, "missing shard%s %s%s of job %.8s%s%s", missing > 1 ? "s" : "", list->str,
                          missing > MOST_NAMED ? ", ..." : "", sb_digest_text(job->job).text,
                          sets > 1 ? ", on one of the devices or nights" : "",
                          other_jobs ? "; shards with other experiments or options are another job" : "");
}

/* The job's digest covers the experiments, but not the kernels that they name. */
static void check_sources(SbPool *pool, const SbResult *const *results, size_t count, const SbShard *job,
                          SbResult *merged)
{
    g_autoptr(GHashTable) digests = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; same_job(job, results[i]->shard) && j < results[i]->kernel_count; j++) {
            const SbProvenance *build = &results[i]->kernels[j].provenance.build;
            for (const SbSetting *source = build->sources; source < build->sources + build->source_count; source++) {
                const char *known = g_hash_table_lookup(digests, source->name);
                if (known && strcmp(known, source->value) != 0)
                    sb_result_problem(pool, merged, "the shards of job %.8s ran different versions of %s",
                                      sb_digest_text(job->job).text, source->name);
                g_hash_table_insert(digests, (char *)source->name, (char *)source->value);
            }
        }
}

void sb_check_shards(SbPool *pool, const SbResult *const *results, size_t count, SbResult *merged)
{
    for (size_t i = 0; i < count; i++) {
        const SbShard *job = results[i]->shard;
        size_t first = 0, members = 0;
        while (first < i && !same_job(job, results[first]->shard))
            first++;
        if (!job || first < i)
            continue;
        check_set(pool, results, count, job, merged);
        for (size_t j = i; j < count; j++)
            members += same_job(job, results[j]->shard);
        /* From one night to the next, sources may change. */
        if (members == job->count)
            check_sources(pool, results, count, job, merged);
    }
}
