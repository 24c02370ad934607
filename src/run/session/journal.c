#include "run/session/journal.h"

#include <glib/gstdio.h>

#include "base/path.h"
#include "base/replace.h"
#include "result/store/store.h"

const char *sb_journal_folder(SbPool *pool, const char *report)
{
    g_autofree char *target = g_file_test(report, G_FILE_TEST_IS_SYMLINK) ? sb_file_target(report) : NULL;
    return sb_pool_printf(pool, "%s.partial", target ? target : report);
}

static void add_text(GString *key, const char *text)
{
    g_string_append_len(key, text ? text : "", text ? (ssize_t)strlen(text) + 1 : 1);
}

/* Cells mostly share their data, which `seen` keeps from being hashed again. */
static void add_data(GString *key, GHashTable *seen, GBytes *data)
{
    if (data && g_hash_table_add(seen, data))
        add_text(key, sb_digest_text(sb_digest(g_bytes_get_data(data, NULL), g_bytes_get_size(data))).text);
}

static void add_cell(GString *key, GHashTable *seen, const SbCell *cell)
{
    add_text(key, cell->code ? sb_digest_text(cell->code->digest).text : cell->skipped);
    for (size_t i = 0; i < cell->buffer_count; i++) {
        add_data(key, seen, cell->buffers[i].data);
        add_data(key, seen, cell->buffers[i].expected);
    }
}

const char *sb_journal_entry(SbPool *pool, const SbSessionRequest *request, const SbDevice *device, const SbJob *job)
{
    g_autoptr(GString) key = g_string_new(NULL);
    const SbProvenance *build = &job->provenance;
    const char *texts[] = {SB_VERSION,   device->name,    device->driver, job->at.file,
                           job->variant, build->compiler, request->save};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        add_text(key, texts[i]);

    for (char **word = request->words; *word; word++)
        add_text(key, *word);
    for (size_t i = 0; i < build->source_count; i++)
        add_text(key, build->sources[i].value);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < job->cell_count; i++)
        add_cell(key, seen, &job->cells[i]);
    if (job->reference)
        add_cell(key, seen, job->reference);
    return sb_pool_printf(pool, "%s/%s.json", request->journal, sb_digest_text(sb_digest(key->str, key->len)).text);
}

bool sb_journal_read(SbPool *pool, const char *entry, SbVariantResult *variant)
{
    const SbResult *result = sb_result_read(pool, entry, NULL);
    if (!result || result->kernel_count != 1)
        return false;
    *variant = result->kernels[0];
    return true;
}

bool sb_journal_write(const char *entry, SbVariantResult *variant, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(entry);
    return sb_folder_make(folder, error) &&
           sb_result_write(&(SbResult){.kernels = variant, .kernel_count = 1}, entry, error);
}

void sb_journal_remove(const char *folder)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        /* Only what is ours: entries, and what a kill left of one that was being written. */
        if (g_regex_match_simple("^[0-9a-f]{32}\\.json", name, G_REGEX_RAW, 0)) {
            g_autofree char *path = g_build_filename(folder, name, NULL);
            g_unlink(path);
        }
    g_rmdir(folder);
}
