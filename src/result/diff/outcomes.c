/* What changed in the verdict, the contracts and the findings. */
#include "model/stack.h"
#include "result/diff/match.h"
#include "result/diff/pair.h"

/* Of the findings with one cause that changed in one way. The rest are counted. */
enum { MOST_LISTED = 10 };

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

/* Why a finding that the old result lacks, and that is not waived, is no regression; NULL if it is one. */
static const char *why_no_regression(const SbPair *pair, SbCause cause, bool has_sites)
{
    const SbFindings *older = &pair->older->findings;
    SbCauseKind kind = sb_cause_kind(cause);
    if (kind > SB_KIND_DEFECT && sb_pair_improved(pair))
        return "milder than what it replaces";
    if (kind > SB_KIND_DEFECT && pair->older->verdict == SB_VERDICT_NO_DEFECT)
        return "no launch was repeated before";
    if (has_cause(older, cause) && (pair->same_sources || !has_sites))
        return "a known cause, seen in another place";
    if (kind == SB_KIND_ORDERING && cause != SB_CAUSE_UNEXPLAINED && has_cause(older, SB_CAUSE_UNEXPLAINED))
        return "it was unexplained";
    if (kind == SB_KIND_ORDERING && pair->same_sources && sb_findings_have(older, SB_KIND_ORDERING))
        return "the runs differed before too";
    if (kind == SB_KIND_MATRIX && pair->older->verdict == SB_VERDICT_RACY && pair->same_sources)
        return "the variant was racy already";
    if (was_predicted(pair, cause))
        return "a note had predicted it";
    return was_hidden(pair, cause) ? "the runs' noise hid it" : NULL;
}

/* Findings with one cause that changed in the same way. */
typedef struct {
    const SbFinding *first[MOST_LISTED];
    size_t count;
} Changed;

static void include(Changed *changed, const SbFinding *finding)
{
    if (changed->count < MOST_LISTED)
        changed->first[changed->count] = finding;
    changed->count++;
}

/* States their number if they are too many to list. Returns how many to list. */
static size_t announce(SbChanges *changes, SbChangeKind kind, const char *how, const Changed *changed)
{
    if (changed->count > MOST_LISTED)
        sb_change(changes, kind, "%zu findings of %s are %s; the first %d follow", changed->count,
                  sb_cause_names[changed->first[0]->cause], how, MOST_LISTED);
    return MIN(changed->count, MOST_LISTED);
}

static const char *finding_text(SbPool *pool, const SbFinding *finding)
{
    return sb_pool_printf(pool, "%s%s", sb_cause_names[finding->cause], sb_finding_location_text(pool, finding));
}

static void list_new(const SbPair *pair, const bool *matched, SbCause cause)
{
    SbChanges *changes = pair->changes;
    const SbFindings *newer = &pair->newer->findings;
    const char *const reasons[] = {why_no_regression(pair, cause, false), why_no_regression(pair, cause, true)};
    Changed excused = {0}, worse = {0};
    for (size_t i = 0; i < newer->count; i++) {
        const SbFinding *finding = &newer->items[i];
        if (!matched[i] && finding->cause == cause)
            include(finding->waiver || reasons[finding->site_count > 0] ? &excused : &worse, finding);
    }
    for (size_t i = 0, listed = announce(changes, SB_CHANGE_NOTE, "now listed", &excused); i < listed; i++) {
        const SbFinding *finding = excused.first[i];
        sb_change(changes, SB_CHANGE_NOTE, "%s is now listed (%s)", finding_text(changes->pool, finding),
                  finding->waiver ? "waived" : reasons[finding->site_count > 0]);
    }
    for (size_t i = 0, listed = announce(changes, SB_CHANGE_REGRESSION, "new", &worse); i < listed; i++) {
        const SbFinding *finding = worse.first[i];
        sb_change(changes, SB_CHANGE_REGRESSION, "new finding: %s: %.*s", finding_text(changes->pool, finding),
                  (int)strcspn(finding->message, "\n"), finding->message);
    }
}

static void list_gone(const SbPair *pair, const bool *matched, SbCause cause)
{
    SbChanges *changes = pair->changes;
    const SbFindings *older = &pair->older->findings;
    SbChangeKind kind = pair->same_sources ? SB_CHANGE_NOTE : SB_CHANGE_IMPROVEMENT;
    Changed gone = {0};
    for (size_t i = 0; i < older->count; i++)
        if (!matched[i] && older->items[i].cause == cause)
            include(&gone, &older->items[i]);
    for (size_t i = 0, listed = announce(changes, kind, "no longer found", &gone); i < listed; i++)
        sb_change(changes, kind, "no longer found: %s", finding_text(changes->pool, gone.first[i]));
}

void sb_diff_gone(SbChanges *changes, const SbVariantResult *older)
{
    const bool *matched = SB_NEW(changes->pool, bool, older->findings.count);
    for (SbCause cause = 0; cause < SB_CAUSE_COUNT; cause++)
        list_gone(&(SbPair){.older = older, .changes = changes}, matched, cause);
}

static void diff_findings(const SbPair *pair)
{
    SbMatches matches = sb_match_findings(pair->changes->pool, &pair->older->findings, &pair->newer->findings);
    for (SbCause cause = 0; cause < SB_CAUSE_COUNT; cause++)
        list_new(pair, matches.newer, cause);
    /* What hides behind a worse verdict or a weaker check has not gone. */
    bool comparable =
        pair->newer->verdict >= pair->older->verdict && pair->newer->checks.races == pair->older->checks.races;
    bool repeated = pair->newer->verdict != SB_VERDICT_NO_DEFECT;
    for (SbCause cause = 0; cause < SB_CAUSE_COUNT && comparable; cause++)
        if (repeated || sb_cause_kind(cause) <= SB_KIND_DEFECT)
            list_gone(pair, matches.older, cause);
}

/* Whether all that stands against the new result's contracts is waived, or noise that was known of. */
static bool has_only_known_findings(const SbPair *pair)
{
    const SbFindings *findings = &pair->newer->findings;
    bool unwaived[SB_CAUSE_COUNT] = {0};
    for (size_t i = 0; i < findings->count; i++)
        unwaived[findings->items[i].cause] |= !findings->items[i].waiver;
    for (SbCause cause = 0; cause < SB_CAUSE_COUNT; cause++)
        if (unwaived[cause] && !was_predicted(pair, cause) &&
            (pair->newer->verdict < SB_VERDICT_WITHIN_TOLERANCE || sb_cause_kind(cause) != SB_KIND_MATRIX ||
             !has_cause(&pair->older->findings, cause)))
            return false;
    return pair->newer->passed;
}

void sb_diff_outcomes(const SbPair *pair)
{
    const SbVariantResult *older = pair->older, *newer = pair->newer;
    SbChanges *changes = pair->changes;
    SbChangeKind loss = has_only_known_findings(pair) ? SB_CHANGE_NOTE : SB_CHANGE_REGRESSION;
    bool was_repeated = older->verdict != SB_VERDICT_NO_DEFECT, is_repeated = newer->verdict != SB_VERDICT_NO_DEFECT;
    if (!was_repeated && newer->passed)
        loss = SB_CHANGE_NOTE;
    if (older->verdict != newer->verdict)
        sb_change(changes, sb_pair_improved(pair) ? SB_CHANGE_IMPROVEMENT : loss, "verdict: %s -> %s",
                  sb_verdict_names[older->verdict], sb_verdict_names[newer->verdict]);
    bool lost_required = false;
    for (SbContract contract = 0; contract < SB_CONTRACT_COUNT; contract++) {
        bool required = newer->policy.required[contract],
             lost = older->contracts[contract] && !newer->contracts[contract];
        lost_required |= lost && required;
        if (lost && !is_repeated && required)
            sb_change(changes, SB_CHANGE_REGRESSION, "lost coverage: contract %s is no longer tested",
                      sb_contract_names[contract]);
        else if (lost && is_repeated)
            sb_change(changes, sb_pair_improved(pair) && !required ? SB_CHANGE_NOTE : loss,
                      "contract %s no longer holds", sb_contract_names[contract]);
        else if (newer->contracts[contract] && !older->contracts[contract] && was_repeated)
            sb_change(changes, SB_CHANGE_IMPROVEMENT, "contract %s now holds", sb_contract_names[contract]);
        if (older->policy.required[contract] != required)
            sb_change(changes, SB_CHANGE_CONTEXT, "contract %s is %s required", sb_contract_names[contract],
                      required ? "now" : "no longer");
    }
    if (older->passed && !newer->passed && !lost_required)
        sb_change(changes, SB_CHANGE_REGRESSION, "it passed, and now fails");
    diff_findings(pair);
}
