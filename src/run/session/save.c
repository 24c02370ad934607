#include "run/session/save.h"

#include "base/replace.h"
#include "experiment/spec/array.h"
#include "experiment/spec/experiment.h"

/* From the easiest to read to the surest to be unique. */
typedef enum { SPELLED_PLAIN, SPELLED_ESCAPED, SPELLED_BY_PATH } Spelling;

static char *spell(const SbExperiment *experiment, size_t variant, Spelling spelling)
{
    const char *name = spelling == SPELLED_BY_PATH ? sb_experiment_path(experiment) : sb_experiment_name(experiment);
    const char *variant_name = sb_experiment_variant_name(experiment, variant);
    if (spelling == SPELLED_PLAIN)
        return g_strdelimit(g_strjoin(".", name, variant_name, NULL), "/", '_');
    g_autofree char *first = g_uri_escape_string(name, NULL, true),
                    *second = g_uri_escape_string(variant_name, NULL, true);
    return g_strjoin(".", first, second, NULL);
}

/* Among all the variants, and not only those that run now, so that shards and --variant agree on the names. */
static bool is_unique(const SbSession *session, const char *stem, Spelling spelling)
{
    size_t count = 0;
    for (size_t i = 0; i < session->experiment_count; i++)
        for (size_t j = 0; j < sb_experiment_variant_count(session->experiments[i]); j++) {
            g_autofree char *other = spell(session->experiments[i], j, spelling);
            count += strcmp(stem, other) == 0;
        }
    return count == 1;
}

static const char *saved_path(SbPool *pool, const SbTask *task, const char *output, const char *side)
{
    return sb_pool_printf(pool, "%s.%s.%s.npy", task->save_stem, output, side);
}

static bool claim(const SbSession *session, const SbTask *task, const char *path, GError **error)
{
    const char *writer = sb_pool_printf(session->pool, "--save, for %s of %s,", task->job->variant, task->job->at.file);
    if (!sb_file_uses_write(session->request.files, path, writer, error))
        return false;
    g_autoptr(GMappedFile) file =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_mapped_file_new(path, false, NULL) : NULL;
    size_t size = file ? MIN(g_mapped_file_get_length(file), strlen(SB_NPY_MAGIC)) : 0;
    return size == 0 || memcmp(g_mapped_file_get_contents(file), SB_NPY_MAGIC, size) == 0 ||
           sb_fail(error, (SbLocation){path, 0}, "is not a NumPy file, and --save would replace it");
}

bool sb_save_plan(const SbSession *session, SbTask *task, GError **error)
{
    g_autofree char *stem = NULL;
    for (Spelling spelling = SPELLED_PLAIN; spelling <= SPELLED_BY_PATH; spelling++) {
        g_free(stem);
        stem = spell(task->experiment, task->variant, spelling);
        if (is_unique(session, stem, spelling))
            break;
    }
    task->save_stem = sb_pool_printf(session->pool, "%s/%s", session->request.save, stem);
    const SbCell *cell = sb_first_cell(task->job);
    for (const SbBuffer *buffer = cell->buffers; buffer < cell->buffers + cell->buffer_count; buffer++)
        if (buffer->output_count > 0 &&
            (!claim(session, task, saved_path(session->pool, task, buffer->name, "got"), error) ||
             !claim(session, task, saved_path(session->pool, task, buffer->name, "want"), error)))
            return false;
    return true;
}

bool sb_save_worst(const SbTask *task, const SbVariantResult *variant, GError **error)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    g_autofree char *folder = g_path_get_dirname(task->save_stem);
    for (const SbWorstOutput *kept = variant->kept; kept < variant->kept + variant->kept_count; kept++)
        if (!sb_folder_make(folder, error) ||
            !sb_array_write(saved_path(pool, task, kept->output, "got"), kept->type, kept->got, error) ||
            !sb_array_write(saved_path(pool, task, kept->output, "want"), kept->type, kept->want, error))
            return false;
    return true;
}
