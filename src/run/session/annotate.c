#include "run/session/annotate.h"

#include "base/demangle.h"
#include "base/quote.h"
#include "experiment/spec/files.h"
#include "run/sanitize/log.h"
#include "run/session/race_check.h"

enum { LONGEST_QUOTE = 160 };

/* A few files hold thousands of frames, so what is worked out for a path is kept. */
typedef struct {
    SbPool *pool;
    GHashTable *by_path;
} Files;

static void resolve_path(Files *files, const char **path)
{
    if (!**path)
        return;
    if (!g_hash_table_contains(files->by_path, *path))
        g_hash_table_insert(files->by_path, (char *)*path, (char *)sb_file_resolve(files->pool, ".", *path));
    *path = g_hash_table_lookup(files->by_path, *path);
}

static void resolve(Files *files, SbSite *sites, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        resolve_path(files, &sites[i].file);
        for (size_t j = 0; j < sites[i].stack_count; j++)
            resolve_path(files, &sites[i].stack[j].file);
    }
}

void sb_resolve_sites(SbPool *pool, SbVariantResult *variant)
{
    g_autoptr(GHashTable) resolved = g_hash_table_new(g_str_hash, g_str_equal);
    Files files = {pool, resolved};
    const SbFindings *lists[] = {&variant->findings, &variant->notes};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        for (size_t j = 0; j < lists[i]->count; j++)
            resolve(&files, lists[i]->items[j].sites, lists[i]->items[j].site_count);
    for (size_t i = 0; i < variant->symptom_count; i++)
        resolve(&files, variant->symptoms[i].sites, variant->symptoms[i].site_count);
    SbVariantCoverage *coverage = &variant->coverage;
    for (size_t i = 0; i < coverage->line_count; i++)
        resolve_path(&files, &coverage->lines[i].file);
    coverage->line_count = sb_source_lines_sort(coverage->lines, coverage->line_count);
}

/* Where each line starts; none if the file cannot be read. The caller frees the array. */
static GPtrArray *read_lines(SbPool *pool, const char *path)
{
    GPtrArray *lines = g_ptr_array_new();
    GBytes *source = sb_pool_own_bytes(pool, sb_file_read_source(path, SB_NOWHERE, NULL));
    for (const char *line = source ? g_bytes_get_data(source, NULL) : NULL; line;) {
        g_ptr_array_add(lines, (char *)line);
        line = strchr(line, '\n');
        line = line ? line + 1 : NULL;
    }
    return lines;
}

/* NULL if there is no such line. */
static const char *quote_line(Files *files, const char *path, int number)
{
    if (!g_hash_table_contains(files->by_path, path))
        g_hash_table_insert(files->by_path, (char *)path, read_lines(files->pool, path));
    const GPtrArray *lines = g_hash_table_lookup(files->by_path, path);
    if (number < 1 || (unsigned)number > lines->len)
        return NULL;
    const char *line = lines->pdata[number - 1];
    line += strspn(line, " \t");
    size_t length = strcspn(line, "\r\n");
    return sb_pool_printf(files->pool, "%.*s%s", (int)MIN(length, LONGEST_QUOTE), line,
                          length > LONGEST_QUOTE ? "..." : "");
}

static void quote_site(Files *files, SbSite *site)
{
    site->source = quote_line(files, site->file, site->line);
    for (size_t i = 0; i < site->stack_count; i++)
        site->stack[i].source = quote_line(files, site->stack[i].file, site->stack[i].line);
}

static bool has_param(const SbJob *job, const char *setting)
{
    g_autofree char *name = sb_setting_name(setting);
    for (size_t i = 0; i < job->provenance.param_count; i++)
        if (strcmp(name, job->provenance.params[i].name) == 0)
            return true;
    return false;
}

/* One cell's values, or else the sweeps that were typed. */
static void add_sweeps(SbPool *pool, GString *command, const SbCell *cell, bool one_cell, const char *const *typed)
{
    for (size_t i = 0; one_cell && i < cell->sweep.count; i++)
        g_string_append_printf(command, " --sweep %s", sb_sweep_text(pool, (SbSweep){&cell->sweep.items[i], 1}));
    for (; !one_cell && typed && *typed; typed++) {
        g_autofree char *name = sb_setting_name(*typed);
        if (sb_sweep_find(cell->sweep, name))
            g_string_append_printf(command, " --sweep %s", sb_shell_word(pool, *typed));
    }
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
    /* A block that no launch has would only mislead, unless it is needed to choose the cell. */
    bool names_block = one_cell && (!variant->cells[finding->cell].block_label || sb_job_varies_block(job));
    const struct {
        const char *option, *value;
    } choices[] = {
        {"--variant", job->variant},
        {"--backend", strstr(evidence, SB_EVIDENCE_AT_SIM_SIZES) ? "sim" : variant->backend},
        {"--blocks", names_block ? sb_block_text(pool, cell->block) : request->overrides.blocks},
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
    add_sweeps(pool, command, cell, one_cell, request->overrides.sweeps);
    if (sanitized)
        g_string_append(command, " --sanitize");
    for (const char *const *setting = request->overrides.set; setting && *setting; setting++)
        if (has_param(job, *setting))
            g_string_append_printf(command, " --set %s", sb_shell_word(pool, *setting));
    return sb_pool_strdup(pool, command->str);
}

void sb_quote_lines(SbPool *pool, SbVariantResult *variant)
{
    g_autoptr(GHashTable) lines =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    Files files = {pool, lines};
    const SbFindings *lists[] = {&variant->findings, &variant->notes};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        for (SbFinding *finding = lists[i]->items; finding < lists[i]->items + lists[i]->count; finding++) {
            for (size_t j = 0; j < finding->site_count; j++)
                quote_site(&files, &finding->sites[j]);
            finding->message = sb_demangle_text(pool, finding->message);
        }
    for (size_t i = 0; i < variant->coverage.line_count; i++) {
        SbSourceLine *line = &variant->coverage.lines[i];
        line->source = quote_line(&files, line->file, line->line);
    }
    SbChecks *checks = &variant->checks;
    const char **details[] = {&checks->races_detail, &checks->disturbance_detail, &checks->sanitizer_detail};
    for (size_t i = 0; i < G_N_ELEMENTS(details); i++)
        *details[i] = sb_demangle_text(pool, *details[i]);
}

void sb_session_annotate(const SbSession *session, SbPool *pool, const SbJob *job, SbVariantResult *variant)
{
    sb_quote_lines(pool, variant);
    const SbFindings *lists[] = {&variant->findings, &variant->notes};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        for (SbFinding *finding = lists[i]->items; finding < lists[i]->items + lists[i]->count; finding++)
            finding->replay = replay(session, pool, job, variant, finding);
}
