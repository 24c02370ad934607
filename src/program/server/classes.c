#include "program/server/classes.h"

#include "model/stack.h"
#include "program/server/stacks.h"
#include "program/server/variants.h"
#include "sim/run.h"

/* Budgets count a warp's instructions, not seconds, so that a result does not depend on the host's speed. */
enum { REPEATED_LAUNCHES = 2, LONGEST_REPEATED = 1 << 23, LONGEST_EXCUSED = 1 << 26, ALL_REPEATS = 1 << 27 };

bool sb_wants_repeat(const SbProgramVariant *variant)
{
    return variant->is_chosen && variant->repeats_tried < REPEATED_LAUNCHES;
}

/* The same wherever the kernel is launched. */
static const char *key_of(SbPool *pool, const SbFinding *finding)
{
    g_autofree SbSite *sites = g_memdup2(finding->sites, finding->site_count * sizeof *sites);
    for (SbSite *site = sites; site < sites + finding->site_count; site++)
        while (site->stack_count > 0 && site->stack[site->stack_count - 1].on_host)
            site->stack_count--;
    return sb_finding_key(pool, &(SbFinding){finding->cause, .sites = sites, .site_count = finding->site_count},
                          SB_KEY_POSITIONS);
}

static bool is_race(const SbFinding *finding)
{
    return finding->cause == SB_CAUSE_DATA_RACE && !finding->note;
}

static uint64_t new_count(const SbProcess *process, size_t index)
{
    return process->device->state.findings.items[index].count - g_array_index(process->reported, uint64_t, index);
}

static void excuse_races(SbProcess *process, SbProgramVariant *variant, SbMadeLaunch made)
{
    const SbFindings *found = &process->device->state.findings;
    bool has_race = false;
    for (size_t i = 0; i < found->count; i++)
        has_race |= is_race(&found->items[i]) && new_count(process, i) > 0;
    if (!has_race || made.steps > LONGEST_EXCUSED)
        return;
    g_autoptr(SbPool) scratch = sb_pool_new();
    SbFindings notes = {0};
    sb_find_harmless_races(scratch, &made, &notes);
    g_hash_table_remove_all(variant->harmless);
    for (size_t i = 0; i < notes.count; i++)
        g_hash_table_add(variant->harmless, (char *)key_of(process->server->pool, &notes.items[i]));
}

/* Returns whether one of them is a defect. */
static bool pass_on_findings(SbProcess *process, SbProgramVariant *variant, SbLaunchCauses *causes)
{
    const SbFindings *found = &process->device->state.findings;
    bool has_defect = false;
    for (size_t i = 0; i < found->count; i++) {
        SbFinding finding = found->items[i];
        finding.count = new_count(process, i);
        if (finding.count == 0)
            continue;
        g_array_index(process->reported, uint64_t, i) += finding.count;
        g_autoptr(SbPool) scratch = sb_pool_new();
        if (is_race(&finding) && g_hash_table_contains(variant->harmless, key_of(scratch, &finding))) {
            finding.note = true;
            finding.why = sb_read_reaches_nothing;
            finding.repair = NULL;
        }
        has_defect |= !finding.note;
        causes->has[finding.cause] |= !finding.note;
        sb_program_report(process->server, variant, finding);
    }
    return has_defect;
}

static void add_cell(SbProcess *process, const SbOperation *operation, const SbLaunch *launch, SbSeries series)
{
    SbPool *pool = process->server->pool;
    SbVariantResult *result = &operation->variant->result;
    SbCellResult *cell = SB_APPEND(pool, result->cells, result->cell_count);
    *cell = (SbCellResult){
        .block = launch->block,
        .arch = result->kernel.arch,
        .device = result->kernel.device,
        .plain = series,
        .launch = SB_NEW(pool, SbProgramLaunch, 1),
    };
    *cell->launch = (SbProgramLaunch){result->kernel.launches - 1, launch->grid, .shared = launch->shared};
    result->kernel.replayed++;
    for (const SbOutputResult *output = series.outputs; output < series.outputs + series.output_count; output++) {
        bool is_listed = false;
        for (size_t i = 0; i < result->tolerance_count; i++)
            is_listed |= strcmp(result->tolerances[i].output, output->name) == 0;
        if (!is_listed)
            *SB_APPEND(pool, result->tolerances, result->tolerance_count) = *output->tolerance;
    }
}

static void repeat(SbProcess *process, const SbOperation *operation, SbMadeLaunch made, SbLaunchCauses *causes)
{
    SbServer *server = process->server;
    SbProgramVariant *variant = operation->variant;
    if (made.steps > LONGEST_REPEATED || server->repeated_steps > ALL_REPEATS)
        return;
    SbSeries series;
    SbFindings findings = {0};
    bool is_repeated = sb_repeat_launch(server->pool, &made, &series, &findings);
    server->repeated_steps += made.steps;
    /* Times that a kernel stores differ by design, and cannot be told from its other results. */
    if (!is_repeated || (operation->kernel->decoded->reads_clock && series.spread.distinct > 1 && findings.count == 0))
        return;
    add_cell(process, operation, made.grid->launch, series);
    for (SbFinding *finding = findings.items; finding < findings.items + findings.count; finding++) {
        for (size_t i = 0; i < finding->site_count; i++)
            sb_site_add_host(server->pool, &finding->sites[i], sb_host_stack(process, operation->request.stack));
        finding->cell = variant->result.cell_count - 1;
        causes->has[finding->cause] |= !finding->note;
        if (!finding->note)
            sb_program_report(server, variant, *finding);
    }
}

SbLaunchCauses sb_classify_launch(SbProcess *process, const SbOperation *operation, SbMadeLaunch *made)
{
    SbProgramVariant *variant = operation->variant;
    g_array_set_size(process->reported, process->device->state.findings.count);
    if (made)
        excuse_races(process, variant, *made);
    SbLaunchCauses causes = {0};
    bool has_defect = pass_on_findings(process, variant, &causes);
    variant->repeats_tried += variant->repeats_tried < REPEATED_LAUNCHES;
    if (made && !has_defect)
        repeat(process, operation, *made, &causes);
    return causes;
}
