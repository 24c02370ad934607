/* What changed in the verdict, the contracts and the findings. */
#include "result/diff/pair.h"

static const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* By what the lines say, so that they may move. */
static bool has_sites_of(const SbFinding *finding, const SbFinding *other)
{
    for (const SbSite *a = other->sites; a < other->sites + other->site_count; a++) {
        bool found = false;
        for (const SbSite *b = finding->sites; b < finding->sites + finding->site_count; b++)
            found |= a->source && b->source ? strcmp(a->source, b->source) == 0
                                            : a->line == b->line && strcmp(base_name(a->file), base_name(b->file)) == 0;
        if (!found)
            return false;
    }
    return true;
}

static bool same_lines(const SbFinding *a, const SbFinding *b)
{
    return has_sites_of(a, b) && has_sites_of(b, a) && (a->site_count > 0 || g_strcmp0(a->subject, b->subject) == 0);
}

/* What is left of a finding when its lines were edited. */
static bool same_subject(const SbFinding *a, const SbFinding *b)
{
    return g_strcmp0(a->subject, b->subject) == 0;
}

/* Marks findings that correspond, one to one. */
static void match(const SbPair *pair, bool (*same)(const SbFinding *, const SbFinding *), bool *old_met, bool *new_met)
{
    const SbFindings *older = &pair->older->findings, *newer = &pair->newer->findings;
    for (size_t j = 0; j < newer->count; j++)
        for (size_t i = 0; i < older->count && !new_met[j]; i++)
            if (!old_met[i] && older->items[i].cause == newer->items[j].cause &&
                same(&older->items[i], &newer->items[j]))
                old_met[i] = new_met[j] = true;
}

static bool has_cause(const SbFindings *findings, SbCause cause)
{
    for (size_t i = 0; i < findings->count; i++)
        if (findings->items[i].cause == cause)
            return true;
    return false;
}

/* The old result knew that the runs could differ in this legal way, though they happened not to. */
static bool was_predicted(const SbPair *pair, SbCause cause)
{
    return sb_cause_kind(cause) == SB_KIND_ORDERING && has_cause(&pair->older->notes, cause) &&
           pair->newer->effects.runs != SB_EFFECT_FAR;
}

/* Cells of a kernel whose runs differ cannot be expected to agree, whether or not a night's runs hide that. */
static bool was_hidden(const SbPair *pair, SbCause cause)
{
    return sb_cause_kind(cause) == SB_KIND_MATRIX && pair->newer->verdict >= SB_VERDICT_WITHIN_TOLERANCE &&
           pair->older->effects.runs >= SB_EFFECT_CLOSE;
}

/* Why a finding that the old result lacks is no regression; NULL if it is one. */
static const char *why_no_regression(const SbPair *pair, const SbFinding *finding)
{
    const SbFindings *older = &pair->older->findings;
    SbCauseKind kind = sb_cause_kind(finding->cause);
    if (finding->waiver)
        return "waived";
    if (kind > SB_KIND_DEFECT && sb_pair_improved(pair))
        return "milder than what it replaces";
    if (has_cause(older, finding->cause) && (pair->same_sources || finding->site_count == 0))
        return "a known cause, seen in another place";
    if (kind == SB_KIND_ORDERING && finding->cause != SB_CAUSE_UNEXPLAINED && has_cause(older, SB_CAUSE_UNEXPLAINED))
        return "it was unexplained";
    if (kind == SB_KIND_ORDERING && pair->same_sources && sb_findings_have(older, SB_KIND_ORDERING))
        return "the runs differed before too";
    if (kind == SB_KIND_MATRIX && pair->older->verdict == SB_VERDICT_RACY && pair->same_sources)
        return "the variant was racy already";
    if (was_predicted(pair, finding->cause))
        return "a note had predicted it";
    return was_hidden(pair, finding->cause) ? "the runs' noise hid it" : NULL;
}

static const char *finding_text(SbPool *pool, const SbFinding *finding)
{
    g_autoptr(GString) text = g_string_new(sb_cause_names[finding->cause]);
    for (size_t i = 0; i < finding->site_count; i++)
        g_string_append_printf(text, "%s%s:%d", i ? ", " : " at ", finding->sites[i].file, finding->sites[i].line);
    return sb_pool_strdup(pool, text->str);
}

static void diff_findings(const SbPair *pair)
{
    SbChanges *changes = pair->changes;
    const SbFindings *older = &pair->older->findings, *newer = &pair->newer->findings;
    bool *old_met = SB_NEW(changes->pool, bool, older->count), *new_met = SB_NEW(changes->pool, bool, newer->count);
    match(pair, same_lines, old_met, new_met);
    match(pair, same_subject, old_met, new_met);
    for (size_t i = 0; i < newer->count; i++) {
        const SbFinding *finding = &newer->items[i];
        if (new_met[i])
            continue;
        const char *reason = why_no_regression(pair, finding), *text = finding_text(changes->pool, finding);
        if (reason)
            sb_change(changes, SB_CHANGE_NOTE, "%s is now listed (%s)", text, reason);
        else
            sb_change(changes, SB_CHANGE_REGRESSION, "new finding: %s: %.*s", text,
                      (int)strcspn(finding->message, "\n"), finding->message);
    }
    /* What hides behind a worse verdict or a weaker check has not gone. */
    bool comparable =
        pair->newer->verdict >= pair->older->verdict && pair->newer->checks.races == pair->older->checks.races;
    for (size_t i = 0; i < older->count && comparable; i++)
        if (!old_met[i])
            sb_change(changes, pair->same_sources ? SB_CHANGE_NOTE : SB_CHANGE_IMPROVEMENT, "no longer found: %s",
                      finding_text(changes->pool, &older->items[i]));
}

/* Whether all that stands against the new result's contracts is waived, or noise that was known of. */
static bool has_only_known_findings(const SbPair *pair)
{
    const SbFindings *findings = &pair->newer->findings;
    for (const SbFinding *finding = findings->items; finding < findings->items + findings->count; finding++)
        if (!finding->waiver && !was_predicted(pair, finding->cause) &&
            (pair->newer->verdict < SB_VERDICT_WITHIN_TOLERANCE || sb_cause_kind(finding->cause) != SB_KIND_MATRIX ||
             !has_cause(&pair->older->findings, finding->cause)))
            return false;
    return pair->newer->passed;
}

void sb_diff_outcomes(const SbPair *pair)
{
    const SbVariantResult *older = pair->older, *newer = pair->newer;
    SbChanges *changes = pair->changes;
    SbChangeKind loss = has_only_known_findings(pair) ? SB_CHANGE_NOTE : SB_CHANGE_REGRESSION;
    if (older->verdict != newer->verdict)
        sb_change(changes, sb_pair_improved(pair) ? SB_CHANGE_IMPROVEMENT : loss, "verdict: %s -> %s",
                  sb_verdict_names[older->verdict], sb_verdict_names[newer->verdict]);
    bool lost_required = false;
    for (SbContract contract = 0; contract < SB_CONTRACT_COUNT; contract++) {
        bool required = newer->policy.required[contract],
             lost = older->contracts[contract] && !newer->contracts[contract];
        lost_required |= lost && required;
        if (lost)
            sb_change(changes, sb_pair_improved(pair) && !required ? SB_CHANGE_NOTE : loss,
                      "contract %s no longer holds", sb_contract_names[contract]);
        else if (newer->contracts[contract] && !older->contracts[contract])
            sb_change(changes, SB_CHANGE_IMPROVEMENT, "contract %s now holds", sb_contract_names[contract]);
        if (older->policy.required[contract] != required)
            sb_change(changes, SB_CHANGE_CONTEXT, "contract %s is %s required", sb_contract_names[contract],
                      required ? "now" : "no longer");
    }
    if (older->passed && !newer->passed && !lost_required)
        sb_change(changes, SB_CHANGE_REGRESSION, "it passed, and now fails");
    diff_findings(pair);
}
