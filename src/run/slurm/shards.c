#include "run/slurm/shards.h"

#include <glib/gstdio.h>

#include "experiment/compile/toolkit.h"
#include "experiment/spec/experiment.h"
#include "result/merge/merge.h"
#include "result/store/store.h"

/* "" if it cannot be read. */
static const char *file_digest(const SbShards *shards, const char *path)
{
    const char *text = g_hash_table_lookup(shards->digests, path);
    if (text)
        return text;
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);
    SbDigestText digest = {""};
    if (file)
        digest = sb_digest_text(sb_digest(g_mapped_file_get_contents(file), g_mapped_file_get_length(file)));
    text = sb_pool_strdup(shards->session->pool, digest.text);
    g_hash_table_insert(shards->digests, (char *)path, (char *)text);
    return text;
}

static void add_input_files(const SbShards *shards, const SbVariant *variant, GString *key)
{
    for (const SbBufferSpec *buffer = variant->buffers; buffer < variant->buffers + variant->buffer_count; buffer++) {
        const char *paths[] = {buffer->file.path, buffer->expected.path};
        for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
            g_string_append(key, paths[i] ? file_digest(shards, paths[i]) : "");
    }
}

/* Which headers the kernels include is known only once they are compiled, so is_current checks those. */
void sb_shards_place(SbShards *shards, const char *parent)
{
    const SbSession *session = shards->session;
    shards->digests =
        sb_pool_own(session->pool, g_hash_table_new(g_str_hash, g_str_equal), (GDestroyNotify)g_hash_table_unref);
    g_autoptr(GString) key = g_string_new(NULL);
    g_string_printf(key, "%s %s %u %s ", SB_VERSION, sb_digest_text(sb_session_digest(session)).text,
                    shards->job.shard_count, session->request.backend);
    g_autofree char *environment = sb_toolkit_environment();
    g_string_append(key, environment);
    for (size_t i = 0; i < session->experiment_count; i++)
        for (size_t j = 0; j < sb_experiment_variant_count(session->experiments[i]); j++)
            add_input_files(shards, sb_experiment_variant(session->experiments[i], j), key);
    g_autofree char *absolute = g_canonicalize_filename(parent, NULL);
    shards->job.folder =
        sb_pool_printf(session->pool, "%s/%.12s", absolute, sb_digest_text(sb_digest(key->str, key->len)).text);
}

static bool is_current(const SbShards *shards, const SbResult *result)
{
    for (size_t i = 0; i < result->kernel_count; i++) {
        const SbProvenance *build = &result->kernels[i].provenance.build;
        for (size_t j = 0; j < build->source_count; j++)
            if (strcmp(file_digest(shards, build->sources[j].name), build->sources[j].value) != 0)
                return false;
    }
    return true;
}

size_t sb_shards_variants(const SbSession *session, SbShard part)
{
    size_t count = 0;
    for (size_t i = 0; i < session->experiment_count; i++)
        for (size_t j = 0; j < sb_experiment_variant_count(session->experiments[i]); j++)
            count += sb_session_wants(session, part, session->experiments[i], j);
    return count;
}

/* No GPU is asked for to do nothing. */
static bool has_work(const SbShards *shards, unsigned shard)
{
    return sb_shards_variants(shards->session, (SbShard){.index = shard, .count = shards->job.shard_count}) > 0;
}

static const char *result_path(const SbShards *shards, const SbArray *array, unsigned shard)
{
    return sb_task_file(shards->session->pool, &shards->job, array, shard, "json");
}

size_t sb_shards_find_missing(SbShards *shards)
{
    const SbSession *session = shards->session;
    size_t missing = 0, kept = 0;
    for (SbArray *array = shards->arrays; array < shards->arrays + shards->array_count; array++)
        for (unsigned shard = 0; shard < shards->job.shard_count; shard++) {
            if (!has_work(shards, shard))
                continue;
            const SbResult *done = sb_result_read(session->pool, result_path(shards, array, shard), NULL);
            if (done && !session->request.fresh && done->problem_count == 0 && is_current(shards, done)) {
                kept++;
                continue;
            }
            *SB_APPEND(session->pool, array->shards, array->shard_count) = shard;
            missing++;
        }
    if (kept > 0)
        session->request.listener.message("resumed: %zu of the %zu tasks are done, in %s", kept, kept + missing,
                                          shards->job.folder);
    return missing;
}

void sb_shards_remove_outdated(const SbShards *shards)
{
    for (const SbArray *array = shards->arrays; array < shards->arrays + shards->array_count; array++)
        for (size_t i = 0; i < array->shard_count; i++)
            g_unlink(result_path(shards, array, array->shards[i]));
}

static void report_lost(const SbShards *shards, const SbArray *array, unsigned shard)
{
    const SbSession *session = shards->session;
    const char *log = sb_task_file(session->pool, &shards->job, array, shard, "log");
    const char *advice = g_file_test(log, G_FILE_TEST_EXISTS) ? sb_pool_printf(session->pool, "; see %s", log) : "";
    if (array->failure)
        sb_result_problem(session->pool, session->result, "job array %s: %s", array->name, array->failure);
    else
        sb_result_problem(session->pool, session->result, "lost task: %s %u/%u left no result%s", array->name, shard,
                          shards->job.shard_count, advice);
}

SbResult sb_shards_merge(const SbShards *shards, bool *whole)
{
    const SbSession *session = shards->session;
    g_autoptr(GPtrArray) results = g_ptr_array_new();
    g_ptr_array_add(results, session->result);
    *whole = true;
    for (const SbArray *array = shards->arrays; array < shards->arrays + shards->array_count; array++)
        for (unsigned shard = 0; shard < shards->job.shard_count; shard++) {
            if (!has_work(shards, shard))
                continue;
            SbResult *result = sb_result_read(session->pool, result_path(shards, array, shard), NULL);
            *whole &= result && result->problem_count == 0;
            if (!result) {
                report_lost(shards, array, shard);
                continue;
            }
            /* Lost tasks are reported here, and empty ones never ran, so the merge is to miss no shard. */
            if (result->shard)
                *result->shard = (SbShard){.count = 1, .job = result->shard->job};
            if (!is_current(shards, result))
                sb_result_problem(session->pool, session->result, "the sources changed while the tasks ran");
            g_ptr_array_add(results, result);
        }
    return sb_merge(session->pool, (const SbResult *const *)results->pdata, results->len);
}

void sb_shards_remove_all(const SbShards *shards)
{
    for (size_t i = 0; i < shards->array_count; i++)
        for (unsigned shard = 0; shard < shards->job.shard_count; shard++)
            g_unlink(result_path(shards, &shards->arrays[i], shard));
}
