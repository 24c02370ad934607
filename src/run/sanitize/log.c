/* A report is a heading, then indented lines; every line starts with the prefix. */
#include "run/sanitize/log.h"

#include <inttypes.h>

#include "gpu/disturb/survey.h"

#define PREFIX "========="
#define RACE_HEADING "Race reported"

enum { MOST_SITES = 4 };

static const struct {
    const char *heading;
    SbCause cause;
    const char *doubt; /* why it is only a note */
} kinds[] = {
    {"Invalid __", SB_CAUSE_ILLEGAL_ACCESS, NULL},
    {"Out-of-range Shared or Local", SB_CAUSE_ILLEGAL_ACCESS, NULL},
    {"Misaligned", SB_CAUSE_ILLEGAL_ACCESS, NULL},
    {"Malloc/Free Error", SB_CAUSE_ILLEGAL_ACCESS, NULL},
    {"Trace/breakpoint trap", SB_CAUSE_ASSERT, NULL},
    {RACE_HEADING, SB_CAUSE_DATA_RACE, NULL},
    /* Nothing orders the access with the start or the exit of the block of the cluster that owns the memory. */
    {"Potential invalid __shared__", SB_CAUSE_DATA_RACE, NULL},
    {"Barrier error", SB_CAUSE_BARRIER_DIVERGENCE, NULL},
    {"Warpgroup MMA sequence error", SB_CAUSE_BARRIER_DIVERGENCE, NULL},
    {"Uninitialized __", SB_CAUSE_UNINITIALIZED_READ, "initcheck cannot tell whether the value is used"},
};

/* A report with another heading is of the kind that its tool looks for. */
static SbCause usual_cause(const char *tool)
{
    return strcmp(tool, "racecheck") == 0   ? SB_CAUSE_DATA_RACE
           : strcmp(tool, "initcheck") == 0 ? SB_CAUSE_UNINITIALIZED_READ
           : strcmp(tool, "synccheck") == 0 ? SB_CAUSE_BARRIER_DIVERGENCE
                                            : SB_CAUSE_ILLEGAL_ACCESS;
}

typedef struct {
    SbPool *pool;
    const SbCode *code;
    SbSurvey survey; /* empty without PTX */
    GRegex *place;
    SbFinding finding; /* without a message between reports */
    SbSite sites[MOST_SITES];
    bool is_ours, is_hazard, reads;

    const char *tool, *complaint, *warning; /* the last two are the first of their kind that has no place */
    uint64_t reports, errors;               /* read so far; `errors` leaves out the warnings */
    uint64_t summarised, unprinted;         /* what the summary claims */
    bool has_summary;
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
        reader->sites[finding->site_count++] =
            (SbSite){sb_pool_strdup(reader->pool, at.file), at.line, role, .source = NULL};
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
    bool race = reader->is_hazard, read = strstr(line, "Read access");
    reader->reads |= read;
    reader->is_ours |= strstr(line, "at sb_reset") || strstr(line, "at sb_hash_chunks");
    if (g_str_has_prefix(line, "Address ") && strstr(line, "in a block that"))
        finding->why = sb_pool_strdup(reader->pool, line);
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

/* A heading with no lines below it is the tool's word on itself, and none on the kernel. */
static void end_report(Reader *reader, size_t line_count, SbVariantResult *variant)
{
    SbFinding *finding = &reader->finding;
    if (reader->is_hazard && !reader->reads) {
        finding->note = true;
        finding->why = "racecheck cannot tell whether the writes store the same value";
    }
    if (finding->message && line_count > 1 && !reader->is_ours)
        sb_variant_add_finding(reader->pool, variant, finding);
    if (finding->message && line_count == 1) {
        const char **remark = g_str_has_prefix(finding->message, "Warning") ? &reader->warning : &reader->complaint;
        *remark = *remark ? *remark : finding->message;
    }
    *finding = (SbFinding){0};
    reader->is_ours = reader->is_hazard = reader->reads = false;
}

static void begin_report(Reader *reader, const char *heading)
{
    SbFinding *finding = &reader->finding;
    bool is_warning = g_str_has_prefix(heading, "Warning");
    *finding = (SbFinding){.cause = usual_cause(reader->tool),
                           .note = is_warning,
                           .sites = reader->sites,
                           .message = sb_pool_strdup(reader->pool, heading),
                           .evidence = sb_pool_printf(reader->pool, SB_EVIDENCE_SANITIZER " %s", reader->tool)};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (strstr(heading, kinds[i].heading)) {
            finding->cause = kinds[i].cause;
            finding->note = kinds[i].doubt;
            finding->why = kinds[i].doubt;
        }
    reader->is_hazard = strstr(heading, RACE_HEADING);
    if (reader->is_hazard) {
        finding->message = "accesses to shared memory with no barrier between them";
        finding->repair = "Put __syncthreads() between them, or __syncwarp() if the threads are of one warp.";
    }
    if (!reader->complaint && g_str_has_prefix(heading, "Internal"))
        reader->complaint = finding->message;
    reader->reports++;
    reader->errors += !is_warning;
}

static void read_heading(Reader *reader, const char *heading)
{
    const char *summary = strstr(heading, "SUMMARY: ");
    if (summary) {
        uint64_t count = g_ascii_strtoull(summary + strlen("SUMMARY: "), NULL, 10);
        *(strstr(summary, "not printed") ? &reader->unprinted : &reader->summarised) += count;
        reader->has_summary = true;
    } else if (*heading && strcmp(heading, "COMPUTE-SANITIZER") != 0 &&
               !g_str_has_prefix(heading, "Target application returned")) {
        begin_report(reader, heading);
    }
}

/* The summary counts some warnings, such as that too many barriers were tracked, and leaves others out. */
static SbSanitizerReading conclude(const Reader *reader)
{
    uint64_t printed = reader->summarised - MIN(reader->unprinted, reader->summarised);
    if (reader->complaint || !reader->has_summary)
        return (SbSanitizerReading){SB_CHECK_UNSUPPORTED, reader->complaint};
    if (printed < reader->errors || printed > reader->reports)
        return (SbSanitizerReading){SB_CHECK_UNSUPPORTED,
                                    sb_pool_printf(reader->pool,
                                                   "its summary counts %" PRIu64 " reports, but %" PRIu64 " were read",
                                                   printed, reader->reports)};
    if (reader->warning)
        return (SbSanitizerReading){SB_CHECK_REDUCED, reader->warning};
    if (reader->unprinted > 0)
        return (SbSanitizerReading){SB_CHECK_REDUCED,
                                    sb_pool_printf(reader->pool, "it printed %" PRIu64 " of its %" PRIu64 " reports",
                                                   printed, reader->summarised)};
    return (SbSanitizerReading){SB_CHECK_DONE, NULL};
}

SbSanitizerReading sb_sanitizer_read(SbPool *pool, const char *log, const char *tool, const SbCell *cell,
                                     SbVariantResult *variant)
{
    g_autoptr(GRegex) place = g_regex_new(".* in (.+):(\\d+)(?: \\[\\d+ hazards\\])?$", G_REGEX_RAW, 0, NULL);
    Reader reader = {.pool = pool, .code = cell->code, .place = place, .tool = tool};
    g_autoptr(SbPool) scratch = sb_pool_new();
    if (cell->code->is_ptx)
        sb_survey(scratch, cell, &reader.survey, NULL);
    g_auto(GStrv) lines = g_strsplit(log, "\n", -1);
    size_t report_lines = 0;
    for (char **line = lines; *line; line++) {
        if (!g_str_has_prefix(*line, PREFIX))
            continue;
        bool indented = g_str_has_prefix(*line, PREFIX "  ");
        const char *text = g_strstrip(*line + strlen(PREFIX));
        if (!indented) {
            end_report(&reader, report_lines, variant);
            read_heading(&reader, text);
            report_lines = 0;
        }
        if (reader.finding.message)
            read_line(&reader, text);
        report_lines++;
    }
    end_report(&reader, report_lines, variant);
    return conclude(&reader);
}
