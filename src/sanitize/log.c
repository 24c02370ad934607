/* A report is a heading, then indented lines; every line starts with the prefix. */
#include "sanitize/log.h"

#include "disturb/survey.h"

#define PREFIX "========="

enum { MOST_SITES = 4 };

static const struct {
    const char *heading;
    SbCause cause;
    const char *doubt; /* why it is only a note */
} kinds[] = {
    {"Invalid __", SB_CAUSE_ILLEGAL_ACCESS, NULL},
    {"Out-of-range Shared or Local", SB_CAUSE_ILLEGAL_ACCESS, NULL},
    {"Misaligned", SB_CAUSE_ILLEGAL_ACCESS, NULL},
    {"Race reported", SB_CAUSE_DATA_RACE, NULL},
    {"Barrier error", SB_CAUSE_BARRIER_DIVERGENCE, NULL},
    {"Uninitialized __", SB_CAUSE_UNINITIALIZED_READ, "initcheck cannot tell whether the value is used"},
};

typedef struct {
    SbPool *pool;
    const SbCode *code;
    SbSurvey survey; /* empty without PTX */
    GRegex *place;
    SbFinding finding; /* without a message between reports */
    SbSite sites[MOST_SITES];
    bool is_ours, reads;
} Reader;

static bool in_toolkit(const SbCode *code, const char *file)
{
    for (size_t i = 0; i < code->toolkit_folder_count; i++)
        if (g_str_has_prefix(file, code->toolkit_folders[i]))
            return true;
    return false;
}

static void add_site(Reader *reader, SbLocation at, const char *role)
{
    SbFinding *finding = &reader->finding;
    for (const SbSite *site = reader->sites; site < reader->sites + finding->site_count; site++)
        if (site->line == at.line && site->role == role && strcmp(site->file, at.file) == 0)
            return;
    if (finding->site_count < MOST_SITES)
        reader->sites[finding->site_count++] = (SbSite){sb_pool_strdup(reader->pool, at.file), at.line, role, NULL};
}

static bool comes_from(const SbPtxModule *module, const SbPtxOrigin *origin, SbLocation at)
{
    for (size_t i = 0; origin && origin->line == at.line && i < module->file_count; i++)
        if (module->files[i].number == origin->file)
            return strcmp(module->files[i].path, at.file) == 0;
    return false;
}

/* racecheck names only the innermost line. The PTX knows which of the user's lines that was inlined into; where there
 * are several, any may be the one. */
static void add_callers(Reader *reader, SbLocation at, const char *role)
{
    size_t before = reader->finding.site_count;
    const SbPtxModule *module = reader->survey.module;
    bool found = false;
    for (size_t i = 0; module && i < module->function_count; i++)
        for (size_t j = 0; j < module->functions[i]->instruction_count; j++) {
            SbLocation caller;
            if (reader->finding.site_count < before + MOST_SITES / 2 &&
                comes_from(module, module->functions[i]->instructions[j].origin, at) && reader->survey.reached[i] &&
                sb_ptx_site(module, module->functions[i], j, &caller)) {
                add_site(reader, caller, role);
                found = true;
            }
        }
    if (!found)
        add_site(reader, at, role);
}

static void read_line(Reader *reader, const char *line)
{
    SbFinding *finding = &reader->finding;
    bool race = finding->cause == SB_CAUSE_DATA_RACE, read = strstr(line, "Read access");
    reader->reads |= read;
    reader->is_ours |= strstr(line, "at sb_turnover") || strstr(line, "at sb_hash_chunks");
    if (g_str_has_prefix(line, "by thread") && finding->site_count > 0)
        reader->sites[0].role = sb_pool_strdup(reader->pool, line);

    /* Outside a race, the frames after the first in the user's own files are its callers. */
    g_autoptr(GMatchInfo) match = NULL;
    if (finding->site_count == (race ? MOST_SITES : 1) || g_str_has_prefix(line, "Host Frame") ||
        !g_regex_match(reader->place, line, 0, &match))
        return;
    g_autofree char *file = g_match_info_fetch(match, 1), *number = g_match_info_fetch(match, 2);
    SbLocation at = {file, (int)g_ascii_strtoll(number, NULL, 10)};
    const char *role = race ? (read ? "read" : "write") : NULL;
    if (!in_toolkit(reader->code, file))
        add_site(reader, at, role);
    else if (race)
        add_callers(reader, at, role);
}

static void end_report(Reader *reader, SbRecord *record)
{
    SbFinding *finding = &reader->finding;
    if (finding->cause == SB_CAUSE_DATA_RACE && !reader->reads) {
        finding->note = true;
        finding->why = "racecheck cannot tell whether the writes store the same value";
    }
    if (finding->message && !reader->is_ours)
        sb_record_add(reader->pool, record, finding);
    *finding = (SbFinding){0};
    reader->is_ours = reader->reads = false;
}

static bool begin_report(Reader *reader, const char *heading, const char *evidence)
{
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (!strstr(heading, kinds[i].heading))
            continue;
        bool race = kinds[i].cause == SB_CAUSE_DATA_RACE;
        reader->finding = (SbFinding){
            .cause = kinds[i].cause,
            .note = kinds[i].doubt,
            .sites = reader->sites,
            .message =
                race ? "accesses to shared memory with no barrier between them" : sb_pool_strdup(reader->pool, heading),
            .why = kinds[i].doubt,
            .repair = race ? "Put __syncthreads() between them, or __syncwarp() if the threads are of one warp." : NULL,
            .evidence = evidence,
        };
        return true;
    }
    return false;
}

bool sb_sanitizer_read(SbPool *pool, const char *log, const char *tool, const SbCell *cell, SbRecord *record,
                       const char **complaint)
{
    g_autoptr(GRegex) place = g_regex_new(".* in (.+):(\\d+)(?: \\[\\d+ hazards\\])?$", G_REGEX_RAW, 0, NULL);
    Reader reader = {.pool = pool, .code = cell->code, .place = place};
    g_autoptr(SbPool) scratch = sb_pool_new();
    if (cell->code->is_ptx)
        sb_survey(scratch, cell, &reader.survey, NULL);
    const char *evidence = sb_pool_printf(pool, SB_EVIDENCE_SANITIZER " %s", tool);
    g_auto(GStrv) lines = g_strsplit(log, "\n", -1);
    bool summarised = false;
    *complaint = NULL;
    for (char **line = lines; *line; line++) {
        if (!g_str_has_prefix(*line, PREFIX))
            continue;
        bool indented = g_str_has_prefix(*line, PREFIX "  ");
        const char *text = g_strstrip(*line + strlen(PREFIX));
        if (!indented) {
            end_report(&reader, record);
            summarised |= strstr(text, "SUMMARY") != NULL;
            if (!begin_report(&reader, text, evidence) && !*complaint &&
                (g_str_has_prefix(text, "Error: ") || g_str_has_prefix(text, "Internal")))
                *complaint = sb_pool_strdup(pool, text);
        }
        if (reader.finding.message)
            read_line(&reader, text);
    }
    end_report(&reader, record);
    return summarised && !*complaint;
}
