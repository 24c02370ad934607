#include "model/finding.h"

const char *const sb_cause_names[SB_CAUSE_COUNT] = {
    [SB_CAUSE_COMPILE] = "compile",
    [SB_CAUSE_LAUNCH] = "launch",
    [SB_CAUSE_ASSERT] = "assert",
    [SB_CAUSE_ILLEGAL_ACCESS] = "illegal-access",
    [SB_CAUSE_TIMEOUT] = "timeout",
    [SB_CAUSE_DEADLOCK] = "deadlock",
    [SB_CAUSE_UNSUPPORTED] = "unsupported",
    [SB_CAUSE_DATA_RACE] = "data-race",
    [SB_CAUSE_MISSING_FENCE] = "missing-fence",
    [SB_CAUSE_BARRIER_DIVERGENCE] = "barrier-divergence",
    [SB_CAUSE_UNINITIALIZED_READ] = "uninitialized-read",
    [SB_CAUSE_UNWRITTEN_OUTPUT] = "unwritten-output",
    [SB_CAUSE_FLOAT_ATOMIC_ORDER] = "float-atomic-order",
    [SB_CAUSE_ATOMIC_ORDER] = "atomic-order",
    [SB_CAUSE_UNEXPLAINED] = "unexplained",
    [SB_CAUSE_BLOCK_SIZE] = "block-size",
    [SB_CAUSE_ARCHITECTURE] = "architecture",
    [SB_CAUSE_REFERENCE] = "reference",
};

SbCauseKind sb_cause_kind(SbCause cause)
{
    if (cause <= SB_CAUSE_UNSUPPORTED)
        return SB_KIND_FAULT;
    if (cause <= SB_CAUSE_UNWRITTEN_OUTPUT)
        return SB_KIND_DEFECT;
    return cause <= SB_CAUSE_UNEXPLAINED ? SB_KIND_ORDERING : SB_KIND_MATRIX;
}

bool sb_cause_prevents_running(SbCause cause)
{
    return cause == SB_CAUSE_COMPILE || cause == SB_CAUSE_LAUNCH || cause == SB_CAUSE_UNSUPPORTED;
}

bool sb_cause_parse(const char *name, SbCause *cause)
{
    for (*cause = 0; *cause < SB_CAUSE_COUNT; ++*cause)
        if (g_ascii_strcasecmp(name, sb_cause_names[*cause]) == 0)
            return true;
    return false;
}

SbSite *sb_sites_copy(SbPool *pool, const SbSite *sites, size_t count)
{
    SbSite *copy = SB_NEW(pool, SbSite, count);
    for (size_t i = 0; i < count; i++) {
        const SbSite *site = &sites[i];
        copy[i] = (SbSite){sb_pool_strdup(pool, site->file),
                           site->line,
                           sb_pool_strdup(pool, site->role),
                           sb_pool_strdup(pool, site->source),
                           sb_pool_strdup(pool, site->function),
                           site->stack_count ? SB_NEW(pool, SbCaller, site->stack_count) : NULL,
                           site->stack_count};
        for (size_t k = 0; k < site->stack_count; k++) {
            const SbCaller *caller = &site->stack[k];
            copy[i].stack[k] = (SbCaller){sb_pool_strdup(pool, caller->file), caller->line,
                                          sb_pool_strdup(pool, caller->function), sb_pool_strdup(pool, caller->source)};
        }
    }
    return copy;
}

static bool has_sites_of(const SbFinding *finding, const SbFinding *other)
{
    for (size_t i = 0; i < other->site_count; i++) {
        bool found = false;
        for (size_t j = 0; j < finding->site_count && !found; j++)
            found = finding->sites[j].line == other->sites[i].line &&
                    g_strcmp0(finding->sites[j].file, other->sites[i].file) == 0;
        if (!found)
            return false;
    }
    return true;
}

static bool same_finding(const SbFinding *a, const SbFinding *b)
{
    return a->cause == b->cause && a->note == b->note && has_sites_of(a, b) && has_sites_of(b, a) &&
           (a->site_count > 0 || g_strcmp0(a->subject, b->subject) == 0);
}

SbFinding *sb_findings_add(SbPool *pool, SbFindings *findings, const SbFinding *finding)
{
    uint64_t count = MAX(finding->count, 1);
    for (size_t i = 0; i < findings->count; i++)
        if (same_finding(&findings->items[i], finding)) {
            findings->items[i].count += count;
            return &findings->items[i];
        }

    SbFinding copy = *finding;
    copy.count = count;
    copy.sites = sb_sites_copy(pool, finding->sites, finding->site_count);
    const char **texts[] = {&copy.subject,  &copy.message, &copy.why,   &copy.repair,
                            &copy.evidence, &copy.replay,  &copy.waiver};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        *texts[i] = sb_pool_strdup(pool, *texts[i]);
    SbFinding *listed = SB_APPEND(pool, findings->items, findings->count);
    *listed = copy;
    return listed;
}

bool sb_findings_have(const SbFindings *findings, SbCauseKind kind)
{
    for (size_t i = 0; i < findings->count; i++)
        if (!findings->items[i].note && sb_cause_kind(findings->items[i].cause) == kind)
            return true;
    return false;
}
