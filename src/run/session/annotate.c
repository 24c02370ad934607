#include "run/session/annotate.h"

#include "base/quote.h"
#include "experiment/spec/files.h"
#include "run/sanitize/log.h"
#include "run/session/race_check.h"

enum { LONGEST_QUOTE = 160 };

static void resolve(SbPool *pool, SbSite *sites, size_t count)
{
    for (size_t i = 0; i < count; i++)
        sites[i].file = sb_file_resolve(pool, ".", sites[i].file);
}

void sb_resolve_sites(SbPool *pool, SbVariantResult *variant)
{
    const SbFindings *lists[] = {&variant->findings, &variant->notes};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        for (size_t j = 0; j < lists[i]->count; j++)
            resolve(pool, lists[i]->items[j].sites, lists[i]->items[j].site_count);
    for (size_t i = 0; i < variant->symptom_count; i++)
        resolve(pool, variant->symptoms[i].sites, variant->symptoms[i].site_count);
}

/* NULL if it cannot be read. `files` keeps the texts, by path. */
static const char *source_text(GHashTable *files, const char *path)
{
    if (!g_hash_table_contains(files, path)) {
        g_autoptr(GBytes) source = sb_file_read_source(path, SB_NOWHERE, NULL);
        const char *text = source ? g_bytes_get_data(source, NULL) : NULL;
        g_hash_table_insert(files, (char *)path, g_strdup(text));
    }
    return g_hash_table_lookup(files, path);
}

static const char *quote_line(SbPool *pool, const char *text, int number)
{
    const char *line = number > 0 ? text : NULL;
    for (int i = 1; line && i < number; i++) {
        line = strchr(line, '\n');
        line = line ? line + 1 : NULL;
    }
    if (!line)
        return NULL;
    line += strspn(line, " \t");
    size_t length = strcspn(line, "\r\n");
    return sb_pool_printf(pool, "%.*s%s", (int)MIN(length, LONGEST_QUOTE), line, length > LONGEST_QUOTE ? "..." : "");
}

static bool has_param(const SbJob *job, const char *setting)
{
    g_autofree char *name = sb_setting_name(setting);
    for (size_t i = 0; i < job->provenance.param_count; i++)
        if (strcmp(name, job->provenance.params[i].name) == 0)
            return true;
    return false;
}

static const char *replay(const SbSession *session, SbPool *pool, const SbJob *job, const SbVariantResult *variant,
                          const SbFinding *finding)
{
    const SbSessionRequest *request = &session->request;
    const char *evidence = finding->evidence ? finding->evidence : "";
    bool sanitized = strstr(evidence, SB_EVIDENCE_SANITIZER);
    /* A difference between cells needs them all. The reference and the setup are those of the first cell, so when it is
     * one of them that faulted, that is the cell. */
    bool one_cell = sb_cause_kind(finding->cause) != SB_KIND_MATRIX && !sanitized;
    const SbCell *cell = &job->cells[finding->cell];
    const struct {
        const char *option, *value;
    } choices[] = {
        {"--variant", job->variant},
        {"--backend", strstr(evidence, SB_EVIDENCE_AT_SIM_SIZES) ? "sim" : variant->backend},
        {"--blocks", one_cell ? sb_block_text(pool, cell->block) : request->overrides.blocks},
        {"--archs", one_cell ? cell->arch : request->overrides.archs},
        {"--seed", request->overrides.seed},
        {"--runs", request->overrides.runs},
        {"--device", session->ordinal ? sb_pool_printf(pool, "%d", session->ordinal) : NULL},
        {"--until-diff", request->until_diff},
        {"--sim-budget", request->sim_budget},
    };

    g_autoptr(GString) command = g_string_new(NULL);
    g_string_printf(command, "samebits run %s%s", job->at.file[0] == '-' ? "./" : "",
                    sb_shell_word(pool, job->at.file));
    for (size_t i = 0; i < G_N_ELEMENTS(choices); i++)
        if (choices[i].value)
            g_string_append_printf(command, " %s %s", choices[i].option, sb_shell_word(pool, choices[i].value));
    if (sanitized)
        g_string_append(command, " --sanitize");
    for (const char *const *setting = request->overrides.set; setting && *setting; setting++)
        if (has_param(job, *setting))
            g_string_append_printf(command, " --set %s", sb_shell_word(pool, *setting));
    return sb_pool_strdup(pool, command->str);
}

void sb_session_annotate(const SbSession *session, SbPool *pool, const SbJob *job, SbVariantResult *variant)
{
    g_autoptr(GHashTable) files = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    const SbFindings *lists[] = {&variant->findings, &variant->notes};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        for (SbFinding *finding = lists[i]->items; finding < lists[i]->items + lists[i]->count; finding++) {
            for (SbSite *site = finding->sites; site < finding->sites + finding->site_count; site++)
                site->source = quote_line(pool, source_text(files, site->file), site->line);
            finding->replay = replay(session, pool, job, variant, finding);
        }
}
