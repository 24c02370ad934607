/* SARIF 2.1.0: a rule per cause, a result per finding, and a notification per thing that was not done or checked.
 * GitHub opens an alert for a result even if it has `suppressions`, so a waived finding is only a notification. */
#include <jansson.h>

#include "model/stack.h"
#include "report/formats.h"
#include "report/limits.h"
#include "report/phrases.h"
#include "report/terminal.h"

static const char SCHEMA[] =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

static const char *const cause_descriptions[SB_CAUSE_COUNT] = {
    [SB_CAUSE_COMPILE] = "The source does not compile.",
    [SB_CAUSE_LAUNCH] = "The kernel could not be launched.",
    [SB_CAUSE_ASSERT] = "An assertion in the kernel failed.",
    [SB_CAUSE_ILLEGAL_ACCESS] = "The kernel accessed memory that is not its own.",
    [SB_CAUSE_TIMEOUT] = "A run did not finish in time.",
    [SB_CAUSE_DEADLOCK] = "Threads wait for something that cannot happen.",
    [SB_CAUSE_UNSUPPORTED] = "The kernel needs something that the backend lacks.",
    [SB_CAUSE_DATA_RACE] = "Two threads access one byte, one of them writing, in no defined order.",
    [SB_CAUSE_MISSING_FENCE] =
        "A thread reads what others wrote with atomics, after a flag with no release and acquire.",
    [SB_CAUSE_STREAM_RACE] =
        "Two operations, such as launches or copies, access one byte, one of them writing, and nothing orders them.",
    [SB_CAUSE_BARRIER_DIVERGENCE] = "Threads of one block wait at different barriers.",
    [SB_CAUSE_UNINITIALIZED_READ] = "A value that was never set can reach an output, an address or a branch.",
    [SB_CAUSE_UNWRITTEN_OUTPUT] = "Part of an output is never written.",
    [SB_CAUSE_FLOAT_ATOMIC_ORDER] = "Rounding depends on the order of floating-point atomics, which is legal.",
    [SB_CAUSE_ATOMIC_ORDER] = "The result depends on which thread came first, which is legal.",
    [SB_CAUSE_UNEXPLAINED] = "Runs differ, and nothing that was checked tells whether that is legal or a bug.",
    [SB_CAUSE_BLOCK_SIZE] = "The result depends on the block size.",
    [SB_CAUSE_ARCHITECTURE] = "The result depends on the architecture.",
    [SB_CAUSE_SWEEP] = "The result depends on a swept param, such as the size of the batch or the number of SMs.",
    [SB_CAUSE_REFERENCE] = "The result is further from the reference than the tolerance allows.",
};

/* NULL for NULL, which json_pack's `*` then leaves out. */
static json_t *string(const char *text)
{
    g_autofree char *safe = text ? sb_terminal_safe(text) : NULL;
    return json_string(safe);
}

/* In a message, {0} would be a placeholder and [a](b) a link (sections 3.11.5 and 3.11.6). */
static json_t *message(const char *text)
{
    if (!text)
        return NULL;
    g_autoptr(GString) plain = g_string_new(text);
    g_string_replace(plain, "{", "{{", 0);
    g_string_replace(plain, "}", "}}", 0);
    g_string_replace(plain, "](", "] (", 0);
    return json_pack("{so}", "text", string(plain->str));
}

static json_t *rules(void)
{
    static const char *const levels[] = {
        [SB_KIND_FAULT] = "error", [SB_KIND_DEFECT] = "error", [SB_KIND_ORDERING] = "note", [SB_KIND_MATRIX] = "note"};
    json_t *list = json_array();
    for (SbCause cause = 0; cause < SB_CAUSE_COUNT; cause++) {
        json_t *text = message(cause_descriptions[cause]);
        json_array_append_new(list, json_pack("{ss sO sO so s{ss}}", "id", sb_cause_names[cause], "shortDescription",
                                              text, "fullDescription", text, "help", text, "defaultConfiguration",
                                              "level", levels[sb_cause_kind(cause)]));
    }
    return list;
}

static json_t *artifact(const char *path)
{
    while (g_str_has_prefix(path, "./"))
        path += strlen("./");
    g_autofree char *escaped = g_uri_escape_string(path, "/", false);
    if (g_path_is_absolute(path))
        return json_pack("{ss+}", "uri", "file://", escaped);
    return json_pack("{ssss}", "uri", escaped, "uriBaseId", "SRCROOT");
}

/* `role` may be NULL. */
static json_t *location(SbCaller frame, const char *role)
{
    if (!sb_frame_has_file(frame))
        return json_pack("{so*}", "message", message(role));
    json_t *snippet = frame.source ? json_pack("{so}", "text", string(frame.source)) : NULL;
    return json_pack("{s{so s{si so*}} so*}", "physicalLocation", "artifactLocation", artifact(frame.file), "region",
                     "startLine", MAX(frame.line, 1), "snippet", snippet, "message", message(role));
}

/* Device code without line information is shown at its launch. */
static SbCaller shown_frame(const SbFinding *finding, size_t index)
{
    const SbSite *site = &finding->sites[index];
    SbCaller frame = sb_leading_frame(finding, site);
    return sb_frame_has_file(frame) || sb_host_depth(site) > site->stack_count
               ? frame
               : sb_site_frame(site, sb_host_depth(site));
}

static json_t *name_function(json_t *json, SbCaller frame)
{
    if (frame.function)
        json_object_set_new(json, "logicalLocations",
                            json_pack("[{so ss}]", "fullyQualifiedName", string(frame.function), "kind", "function"));
    return json;
}

static json_t *site_location(const SbFinding *finding, size_t site)
{
    SbCaller frame = shown_frame(finding, site);
    json_t *json = location(frame, finding->sites[site].role);
    return sb_frame_has_file(frame) ? json : name_function(json, frame);
}

static json_t *stack_of(const SbSite *site)
{
    json_t *frames = json_array();
    for (size_t depth = 0; depth <= site->stack_count; depth++) {
        SbCaller frame = sb_site_frame(site, depth);
        json_array_append_new(frames, json_pack("{so}", "location", name_function(location(frame, NULL), frame)));
    }
    return json_pack("{so* so}", "message", message(site->role), "frames", frames);
}

static bool has_callers(const SbFinding *finding)
{
    for (size_t i = 0; i < finding->site_count; i++)
        if (finding->sites[i].stack_count > 0)
            return true;
    return false;
}

/* The schema forbids two that are equal. */
static json_t *stacks(const SbFinding *finding)
{
    json_t *list = has_callers(finding) ? json_array() : NULL;
    for (size_t i = 0; list && i < finding->site_count; i++) {
        json_t *stack = stack_of(&finding->sites[i]);
        bool listed = false;
        for (size_t j = 0; j < json_array_size(list); j++)
            listed |= json_equal(json_array_get(list, j), stack);
        if (!listed)
            json_array_append(list, stack);
        json_decref(stack);
    }
    return list;
}

/* A program's options are its command. An interpreter or launcher is not among the user's files, but its script is. */
static const char *traced_file(const SbVariantResult *variant)
{
    const SbProvenance *command = &variant->provenance.build;
    for (size_t i = 1; i < command->option_count; i++)
        if (g_regex_match_simple("^[^-\\s]\\S*\\.(py|sh|jl)$", command->options[i], G_REGEX_RAW, 0))
            return command->options[i];
    return command->option_count ? command->options[0] : variant->experiment;
}

/* An alert belongs to a file, so the choice must not depend on which access of a race came first. A relative path is
 * likelier to be in the repository. */
static size_t main_site(const SbFinding *finding)
{
    size_t best = 0;
    for (size_t i = 1; i < finding->site_count; i++) {
        SbCaller frame = shown_frame(finding, i), chosen = shown_frame(finding, best);
        if (!sb_frame_has_file(frame))
            continue;
        int outside = sb_frame_has_file(chosen) ? g_path_is_absolute(frame.file) - g_path_is_absolute(chosen.file) : -1;
        if (outside < 0 || (outside == 0 && strcmp(frame.file, chosen.file) < 0))
            best = i;
    }
    return best;
}

/* A finding without a line is shown at its experiment or program, since GitHub refuses a result that has no file. */
static json_t *main_location(SbPool *pool, const SbVariantResult *variant, const SbFinding *finding)
{
    const char *file = variant->provenance.file ? variant->provenance.file : traced_file(variant);
    bool has_line = finding->site_count > 0 && sb_frame_has_file(shown_frame(finding, main_site(finding)));
    json_t *json = has_line ? site_location(finding, main_site(finding)) : location((SbCaller){.file = file}, NULL);
    json_object_set_new(json, "logicalLocations",
                        json_pack("[{so* so}]", "name", string(variant->name), "fullyQualifiedName",
                                  string(sb_variant_text(pool, variant))));
    return json;
}

static json_t *related_locations(const SbFinding *finding)
{
    json_t *list = finding->site_count > 1 ? json_array() : NULL;
    for (size_t i = 0; i < finding->site_count; i++) {
        if (i == main_site(finding))
            continue;
        json_t *json = site_location(finding, i);
        json_object_set_new(json, "id", json_integer((json_int_t)json_array_size(list) + 1));
        json_array_append_new(list, json);
    }
    return list;
}

/* "error" for what fails its variant, "note" for what is legal and does not, and "warning" for the rest. */
static const char *level(const SbVariantResult *variant, const SbFinding *finding)
{
    bool legal = strcmp(sb_cause_nature(variant, finding->cause), "legal") == 0;
    bool decisive = variant->cause_count > 0 && variant->causes[0] == finding->cause;
    if (finding->note)
        return "note";
    if (!variant->passed && (decisive || sb_cause_kind(finding->cause) <= SB_KIND_DEFECT))
        return "error";
    return legal ? "note" : "warning";
}

/* The fingerprints that were given out. */
typedef struct {
    GHashTable *counts;       /* of the findings with each digest */
    GHashTable *by_positions; /* those that ignore the stacks, by variant and sites */
} Fingerprints;

static uint64_t site_digest(const SbSite *site, bool with_stack)
{
    g_autoptr(GString) key = g_string_new(NULL);
    for (size_t depth = 0; depth <= (with_stack ? site->stack_count : 0); depth++) {
        SbCaller frame = sb_site_frame(site, depth);
        g_autofree char *file = g_path_get_basename(sb_frame_has_file(frame) ? frame.file
                                                    : frame.function         ? frame.function
                                                                             : "");
        g_string_append_printf(key, "%s%s%s%s", depth ? "\n" : "", file, frame.source ? "\n" : "",
                               frame.source ? frame.source : "");
    }
    return sb_digest(key->str, key->len).low;
}

/* It depends on the text of the lines, but not on their numbers or on which access came first, so that a finding keeps
 * its identity from night to night. Those that are alike in all that are numbered. */
static const char *fingerprint(SbPool *pool, Fingerprints *given, const SbVariantResult *variant,
                               const SbFinding *finding, bool with_stacks)
{
    uint64_t sites = 0;
    for (size_t i = 0; i < finding->site_count; i++)
        sites += site_digest(&finding->sites[i], with_stacks);
    g_autofree char *key = g_strdup_printf("%s\n%s\n%d\n%" G_GUINT64_FORMAT "\n%s", sb_variant_text(pool, variant),
                                           sb_cause_names[finding->cause], finding->note, sites,
                                           finding->site_count || !finding->subject ? "" : finding->subject);
    const char *digest = sb_pool_strdup(pool, sb_digest_text(sb_digest(key, strlen(key))).text);
    size_t *count = g_hash_table_lookup(given->counts, digest);
    if (!count) {
        count = SB_NEW(pool, size_t, 1);
        g_hash_table_insert(given->counts, (char *)digest, count);
    }
    return sb_pool_printf(pool, "%s:%zu", digest, ++*count);
}

/* Version 1 ignores the stacks, so findings that differ only in those share it, and alerts that were stored with it
 * still match (section 3.27.17). Without callers the two versions are equal. GitHub matches alerts by
 * primaryLocationLineHash alone; its own covers the lines that follow, too. */
static json_t *fingerprints(SbPool *pool, Fingerprints *given, const SbVariantResult *variant, const SbFinding *finding)
{
    const char *key =
        sb_pool_printf(pool, "%p %s", (const void *)variant, sb_finding_key(pool, finding, SB_KEY_POSITIONS));
    const char *by_sites = g_hash_table_lookup(given->by_positions, key);
    if (!by_sites) {
        by_sites = fingerprint(pool, given, variant, finding, false);
        g_hash_table_insert(given->by_positions, (char *)key, (char *)by_sites);
    }
    const char *by_stacks = has_callers(finding) ? fingerprint(pool, given, variant, finding, true) : by_sites;
    return json_pack("{ssssss}", "samebits/v1", by_sites, "samebits/v2", by_stacks, "primaryLocationLineHash",
                     by_stacks);
}

static json_t *details(SbPool *pool, const SbVariantResult *variant, const SbFinding *finding)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s: %s (%s)", sb_variant_text(pool, variant), sb_finding_name(finding),
                    sb_finding_nature(variant, finding));
    const char *const parts[][2] = {
        {": ", finding->message}, {"\nWhy: ", finding->why}, {"\nRepair: ", finding->repair}};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (parts[i][1])
            g_string_append_printf(text, "%s%s", parts[i][0], parts[i][1]);
    return message(text->str);
}

static json_t *result_of(SbPool *pool, Fingerprints *given, const SbVariantResult *variant, const SbFinding *finding)
{
    json_t *properties = json_pack("{ss ss sb ss so* so*}", "verdict", sb_verdict_names[variant->verdict], "nature",
                                   sb_finding_nature(variant, finding), "passed", variant->passed, "races",
                                   sb_check_names[variant->checks.races], "evidence",
                                   string(sb_evidence_text(pool, finding)), "replay", string(finding->replay));
    return json_pack("{ss si ss so s[o] so* so* so s[] so}", "ruleId", sb_cause_names[finding->cause], "ruleIndex",
                     (int)finding->cause, "level", level(variant, finding), "message", details(pool, variant, finding),
                     "locations", main_location(pool, variant, finding), "relatedLocations", related_locations(finding),
                     "stacks", stacks(finding), "partialFingerprints", fingerprints(pool, given, variant, finding),
                     "suppressions", "properties", properties);
}

static json_t *results(SbPool *pool, const SbResult *result)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal),
                          by_positions = g_hash_table_new(g_str_hash, g_str_equal);
    Fingerprints given = {counts, by_positions};
    json_t *list = json_array();
    for (size_t i = 0; i < result->kernel_count; i++) {
        const SbVariantResult *variant = &result->kernels[i];
        for (size_t j = 0; j < variant->findings.count; j++)
            if (!variant->findings.items[j].waiver)
                json_array_append_new(list, result_of(pool, &given, variant, &variant->findings.items[j]));
        for (size_t j = 0; j < variant->notes.count; j++)
            json_array_append_new(list, result_of(pool, &given, variant, &variant->notes.items[j]));
    }
    return list;
}

static void notify(json_t *list, const char *grade, const char *text)
{
    json_array_append_new(list, json_pack("{ssso}", "level", grade, "message", message(text)));
}

static bool all_was_run(const SbResult *result)
{
    for (size_t i = 0; i < result->kernel_count; i++)
        if (sb_variant_not_run(&result->kernels[i]) && !result->kernels[i].passed)
            return false;
    return result->problem_count == 0;
}

static json_t *invocation(SbPool *pool, const SbResult *result)
{
    json_t *list = json_array();
    for (size_t i = 0; i < result->problem_count; i++)
        notify(list, "error", result->problems[i]);
    for (size_t i = 0; i < result->regression_count; i++)
        notify(list, "warning", sb_pool_printf(pool, "Worse than the baseline: %s", result->regressions[i]));
    for (const char *const *idle = sb_no_output_warnings(pool, result); *idle; idle++)
        notify(list, "warning", *idle);
    for (const char *const *limit = sb_limits(pool, result, SIZE_MAX); *limit; limit++)
        notify(list, "warning", *limit);
    for (const char *const *waiver = sb_waivers(pool, result); *waiver; waiver++)
        notify(list, "note", sb_pool_printf(pool, "Waived: %s", *waiver));
    return json_pack("{sbso}", "executionSuccessful", all_was_run(result), "toolExecutionNotifications", list);
}

char *sb_report_sarif(const SbResult *result)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    json_t *driver =
        json_pack("{ss so* so}", "name", "samebits", "version",
                  string(result->kernel_count ? result->kernels[0].provenance.samebits : NULL), "rules", rules());
    json_t *run = json_pack("{s{so} s{s{so}} s[o] so}", "tool", "driver", driver, "originalUriBaseIds", "SRCROOT",
                            "description", message("The folder in which samebits ran."), "invocations",
                            invocation(pool, result), "results", results(pool, result));
    json_t *log = json_pack("{ss ss s[o]}", "$schema", SCHEMA, "version", "2.1.0", "runs", run);
    char *text = json_dumps(log, JSON_INDENT(2));
    json_decref(log);
    return text;
}
