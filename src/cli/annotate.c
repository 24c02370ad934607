/* Makes findings usable on their own: with the lines that they name, and a command that shows them again. */
#include <inttypes.h>

#include "session.h"
#include "spec/files.h"

enum { LONGEST_QUOTE = 160 };

static const char *source_line(SbPool *pool, const char *path, int number)
{
    g_autoptr(GBytes) source = sb_file_read_source(path, SB_NOWHERE, NULL);
    const char *line = source ? g_bytes_get_data(source, NULL) : NULL;
    for (int i = 1; line && i < number; i++) {
        line = strchr(line, '\n');
        line = line ? line + 1 : NULL;
    }
    if (!line || number < 1)
        return NULL;
    line += strspn(line, " \t");
    size_t length = strcspn(line, "\r\n");
    return sb_pool_printf(pool, "%.*s%s", (int)MIN(length, LONGEST_QUOTE), line, length > LONGEST_QUOTE ? "..." : "");
}

static void quote(SbPool *pool, const SbFindings *findings)
{
    for (const SbFinding *finding = findings->items; finding < findings->items + findings->count; finding++)
        for (SbSite *site = finding->sites; site < finding->sites + finding->site_count; site++) {
            site->file = sb_file_resolve(pool, ".", site->file);
            site->source = source_line(pool, site->file, site->line);
        }
}

void sb_session_quote_sources(const SbSession *session, SbRecord *record)
{
    quote(session->pool, &record->findings);
    quote(session->pool, &record->notes);
}

static void add_word(GString *command, const char *option, const char *word)
{
    bool plain = *word && word[strspn(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+=.,/:")] == '\0';
    g_autofree char *quoted = plain ? g_strdup(word) : g_shell_quote(word);
    g_string_append_printf(command, " %s%s", option, quoted);
}

static const char *replay(const SbSession *session, const SbJob *job, const SbRecord *record, const SbFinding *finding)
{
    const SbRunOptions *options = &session->options;
    const char *evidence = finding->evidence ? finding->evidence : "";
    g_autoptr(GString) command = g_string_new("samebits run");
    add_word(command, job->at.file[0] == '-' ? "./" : "", job->at.file);
    add_word(command, "--variant ", job->variant);
    bool at_sim_sizes = strstr(evidence, "`sim:`");
    add_word(command, "--backend ", at_sim_sizes ? "sim" : record->backend);

    /* A difference between cells needs them all. The reference and the setup are those of the first cell, so when it is
     * one of them that faulted, that is the cell. */
    bool one_cell = sb_cause_kind(finding->cause) != SB_KIND_MATRIX && !strstr(evidence, "compute-sanitizer");
    const SbCell *cell = &job->cells[finding->cell];
    const char *const narrowed[][2] = {
        {"--blocks ", one_cell ? sb_block_text(session->pool, cell->block) : options->blocks},
        {"--archs ", one_cell ? cell->arch : options->archs},
        {"--seed ", options->seed},
        {"--runs ", options->runs},
        {"--device ", session->ordinal ? sb_pool_printf(session->pool, "%d", session->ordinal) : NULL},
        {"--until-diff ", options->until_diff},
        {"--sim-budget ", options->sim_budget},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(narrowed); i++)
        if (narrowed[i][1])
            add_word(command, narrowed[i][0], narrowed[i][1]);
    if (strstr(evidence, "compute-sanitizer"))
        g_string_append(command, " --sanitize");
    for (char **setting = options->set; setting && *setting; setting++)
        for (size_t i = 0; i < job->provenance.param_count; i++) {
            g_autofree char *name = g_strstrip(g_strndup(*setting, strcspn(*setting, "=")));
            if (strcmp(name, job->provenance.params[i].name) == 0)
                add_word(command, "--set ", *setting);
        }
    return sb_pool_strdup(session->pool, command->str);
}

void sb_session_add_replays(const SbSession *session, const SbJob *job, SbRecord *record)
{
    const SbFindings *lists[] = {&record->findings, &record->notes};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        for (SbFinding *finding = lists[i]->items; finding < lists[i]->items + lists[i]->count; finding++)
            finding->replay = replay(session, job, record, finding);
}
