#include "model/finding.h"

#include "model/mix.h"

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
    [SB_CAUSE_STREAM_RACE] = "stream-race",
    [SB_CAUSE_BARRIER_DIVERGENCE] = "barrier-divergence",
    [SB_CAUSE_UNINITIALIZED_READ] = "uninitialized-read",
    [SB_CAUSE_UNWRITTEN_OUTPUT] = "unwritten-output",
    [SB_CAUSE_FLOAT_ATOMIC_ORDER] = "float-atomic-order",
    [SB_CAUSE_ATOMIC_ORDER] = "atomic-order",
    [SB_CAUSE_UNEXPLAINED] = "unexplained",
    [SB_CAUSE_BLOCK_SIZE] = "block-size",
    [SB_CAUSE_ARCHITECTURE] = "architecture",
    [SB_CAUSE_SWEEP] = "sweep",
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
        copy[i] = (SbSite){sb_pool_strdup(pool, site->file ? site->file : ""),
                           site->line,
                           sb_pool_strdup(pool, site->role),
                           sb_pool_strdup(pool, site->source),
                           sb_pool_strdup(pool, site->function),
                           site->stack_count ? SB_NEW(pool, SbCaller, site->stack_count) : NULL,
                           site->stack_count,
                           site->on_host};
        for (size_t k = 0; k < site->stack_count; k++) {
            const SbCaller *caller = &site->stack[k];
            copy[i].stack[k] = (SbCaller){sb_pool_strdup(pool, caller->file ? caller->file : ""), caller->line,
                                          sb_pool_strdup(pool, caller->function), sb_pool_strdup(pool, caller->source),
                                          caller->on_host};
        }
    }
    return copy;
}

static SbStreamStep *copy_steps(SbPool *pool, const SbStreamStep *steps, size_t count)
{
    SbStreamStep *copy = count ? SB_NEW(pool, SbStreamStep, count) : NULL;
    for (size_t i = 0; i < count; i++) {
        copy[i] = (SbStreamStep){.stream = sb_pool_strdup(pool, steps[i].stream),
                                 .label = sb_pool_strdup(pool, steps[i].label),
                                 .races = steps[i].races};
        for (size_t k = 0; k < steps[i].follows_count; k++)
            *SB_APPEND(pool, copy[i].follows, copy[i].follows_count) = steps[i].follows[k];
    }
    return copy;
}

SbCaller sb_site_frame(const SbSite *site, size_t depth)
{
    return depth ? site->stack[depth - 1]
                 : (SbCaller){site->file, site->line, site->function, site->source, site->on_host};
}

bool sb_frame_has_file(SbCaller frame)
{
    return frame.file && *frame.file;
}

bool sb_frames_same(SbCaller a, SbCaller b)
{
    if (!sb_frame_has_file(a) && !sb_frame_has_file(b))
        return a.line == b.line && g_strcmp0(a.function, b.function) == 0;
    return a.line == b.line && g_strcmp0(a.file, b.file) == 0;
}

static bool same_site(const SbSite *a, const SbSite *b)
{
    if (a->stack_count != b->stack_count)
        return false;
    for (size_t depth = 0; depth <= a->stack_count; depth++)
        if (!sb_frames_same(sb_site_frame(a, depth), sb_site_frame(b, depth)))
            return false;
    return true;
}

static bool has_sites_of(const SbFinding *finding, const SbFinding *other)
{
    for (size_t i = 0; i < other->site_count; i++) {
        bool found = false;
        for (size_t j = 0; j < finding->site_count && !found; j++)
            found = same_site(&finding->sites[j], &other->sites[i]);
        if (!found)
            return false;
    }
    return true;
}

static bool same_finding(const SbFinding *a, const SbFinding *b)
{
    return a->cause == b->cause && a->note == b->note && has_sites_of(a, b) && has_sites_of(b, a) &&
           (a->site_count > 0 || (g_strcmp0(a->subject, b->subject) == 0 && g_strcmp0(a->param, b->param) == 0));
}

static uint64_t hash_site(const SbSite *site)
{
    uint64_t hash = sb_hash_word((uint64_t)site->line);
    for (size_t i = 0; i < site->stack_count; i++)
        hash = sb_hash_word(hash + (uint64_t)site->stack[i].line);
    return hash;
}

/* Paths are left out, since they are made relative after the findings are listed. The sites are a set, so only the
 * least and the greatest of their hashes count. */
static uint64_t hash_finding(const SbFinding *finding)
{
    if (finding->site_count == 0)
        return finding->subject ? sb_hash_word(g_str_hash(finding->subject)) : 0;
    uint64_t least = UINT64_MAX, greatest = 0;
    for (size_t i = 0; i < finding->site_count; i++) {
        uint64_t hash = hash_site(&finding->sites[i]);
        least = MIN(least, hash);
        greatest = MAX(greatest, hash);
    }
    return sb_hash_word(least + sb_hash_word(greatest));
}

/* A hash table with linear probing. It holds positions and not pointers, because the items move as they grow. */
struct SbFindingIndex {
    size_t count;    /* of the findings that it knows */
    size_t capacity; /* a power of two */
    size_t *slots;   /* a finding's position, from 1; 0 if free */
};

/* The slot of the listed finding that is the same, or else the free one where it belongs. */
static size_t *find_slot(const SbFindings *findings, const SbFinding *finding)
{
    const struct SbFindingIndex *index = findings->index;
    for (uint64_t at = hash_finding(finding);; at++) {
        size_t *slot = &index->slots[at & (index->capacity - 1)];
        if (!*slot || same_finding(&findings->items[*slot - 1], finding))
            return slot;
    }
}

/* A list that was read from a file has no index, and one from which findings were dropped has a stale one. */
static void update_index(SbPool *pool, SbFindings *findings)
{
    const struct SbFindingIndex *old = findings->index;
    if (old && old->count == findings->count && 2 * old->count < old->capacity)
        return;
    size_t capacity = (size_t)4 << g_bit_storage(findings->count);
    findings->index = SB_NEW(pool, struct SbFindingIndex, 1);
    *findings->index = (struct SbFindingIndex){findings->count, capacity, SB_NEW(pool, size_t, capacity)};
    for (size_t i = findings->count; i-- > 0;)
        *find_slot(findings, &findings->items[i]) = i + 1;
}

SbFinding *sb_findings_add(SbPool *pool, SbFindings *findings, const SbFinding *finding)
{
    uint64_t count = MAX(finding->count, 1);
    update_index(pool, findings);
    size_t *slot = find_slot(findings, finding);
    if (*slot) {
        findings->items[*slot - 1].count += count;
        return &findings->items[*slot - 1];
    }

    SbFinding copy = *finding;
    copy.count = count;
    copy.sites = sb_sites_copy(pool, finding->sites, finding->site_count);
    copy.steps = copy_steps(pool, finding->steps, finding->step_count);
    const char **texts[] = {&copy.subject,  &copy.message, &copy.why,    &copy.repair,
                            &copy.evidence, &copy.replay,  &copy.waiver, &copy.param};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        *texts[i] = sb_pool_strdup(pool, *texts[i]);
    SbFinding *listed = SB_APPEND(pool, findings->items, findings->count);
    *listed = copy;
    *slot = findings->index->count = findings->count;
    return listed;
}

bool sb_finding_has_stacks(const SbFinding *finding)
{
    for (size_t i = 0; i < finding->site_count; i++)
        if (finding->sites[i].function || finding->sites[i].stack_count > 0)
            return true;
    return false;
}

void sb_findings_prefer_stacks(SbFindings *findings)
{
    g_autoptr(SbPool) scratch = sb_pool_new();
    SbFindings stripped = {0};
    for (size_t i = 0; i < findings->count; i++) {
        SbFinding finding = findings->items[i];
        if (!sb_finding_has_stacks(&finding))
            continue;
        g_autofree SbSite *sites = finding.sites = g_memdup2(finding.sites, finding.site_count * sizeof *sites);
        for (size_t j = 0; j < finding.site_count; j++)
            sites[j].stack_count = 0;
        sb_findings_add(scratch, &stripped, &finding);
    }
    update_index(scratch, &stripped);
    size_t kept = 0;
    for (size_t i = 0; i < findings->count; i++)
        if (sb_finding_has_stacks(&findings->items[i]) || !*find_slot(&stripped, &findings->items[i]))
            findings->items[kept++] = findings->items[i];
    findings->count = kept;
}

bool sb_findings_have(const SbFindings *findings, SbCauseKind kind)
{
    for (size_t i = 0; i < findings->count; i++)
        if (!findings->items[i].note && sb_cause_kind(findings->items[i].cause) == kind)
            return true;
    return false;
}

bool sb_findings_have_cause(const SbFindings *findings, SbCause cause)
{
    for (size_t i = 0; i < findings->count; i++)
        if (findings->items[i].cause == cause && !findings->items[i].note)
            return true;
    return false;
}
