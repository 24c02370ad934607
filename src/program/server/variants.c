#include "program/server/variants.h"

#include "program/code/load.h"
#include "program/trace/names.h"

SbProgramVariant *sb_program_variant(SbServer *server, const char *name, bool is_kernel)
{
    SbProgramVariant *variant = g_hash_table_lookup(server->variants_by_name, name);
    if (variant)
        return variant;
    SbPool *pool = server->pool;
    const regex_t *chosen = server->settings.kernels;
    name = sb_pool_strdup(pool, name);
    variant = SB_NEW(pool, SbProgramVariant, 1);
    *variant = (SbProgramVariant){
        .result = {.name = name,
                   .backend = "sim",
                   .kernel = {is_kernel ? sb_short_name(pool, name) : name, .is_checked = true, .device = "simulator",
                              .arch = sb_pool_printf(pool, "sm_%u", server->settings.facts.arch)},
                   .checks = {.races = SB_CHECK_DONE, .plain = SB_CHECK_DONE}},
        .is_kernel = is_kernel,
        .is_chosen = !server->settings.only_runs && (!chosen || (is_kernel && regexec(chosen, name, 0, NULL, 0) == 0)),
        .harmless = sb_pool_own(pool, g_hash_table_new(g_str_hash, g_str_equal), (GDestroyNotify)g_hash_table_unref),
    };
    g_ptr_array_add(server->variants, variant);
    g_hash_table_insert(server->variants_by_name, (char *)name, variant);
    return variant;
}

const char *sb_operation_name(const SbOperation *operation)
{
    static const char *const names[SB_ASK_COUNT] = {
        [SB_ASK_COPY] = "a copy",
        [SB_ASK_FILL] = "a fill",
        [SB_ASK_ACQUIRE] = "an allocation",
        [SB_ASK_FREE] = "a free",
        [SB_ASK_WAIT_VALUE] = "a wait for a value",
        [SB_ASK_HOST_CALL] = "a host function",
        [SB_ASK_HOST_ACCESS] = "the host",
    };
    return operation->kernel ? operation->kernel->variant->result.kernel.short_name : names[operation->request.ask];
}

SbProgramVariant *sb_operation_variant(SbServer *server, const SbOperation *operation)
{
    return operation->kernel ? operation->kernel->variant
                             : sb_program_variant(server, sb_operation_name(operation), false);
}

/* The user has no such file to look at, so the function stands for the place. */
static void drop_ptx_line(const char **file, int *line)
{
    if (strcmp(*file, sb_program_ptx_path) == 0) {
        *file = "";
        *line = 0;
    }
}

void sb_program_report(SbServer *server, SbProgramVariant *variant, SbFinding finding)
{
    g_autoptr(SbPool) scratch = sb_pool_new();
    finding.evidence = SB_EVIDENCE_SIMULATOR;
    finding.sites = sb_sites_copy(scratch, finding.sites, finding.site_count);
    for (SbSite *site = finding.sites; site < finding.sites + finding.site_count; site++) {
        drop_ptx_line(&site->file, &site->line);
        for (size_t i = 0; i < site->stack_count; i++)
            drop_ptx_line(&site->stack[i].file, &site->stack[i].line);
    }
    sb_variant_add_finding(server->pool, &variant->result, &finding);
}

void sb_program_skip(SbServer *server, const SbProgramVariant *variant, const char *reason)
{
    SbResult *result = server->result;
    for (SbUnchecked *left = result->unchecked; left < result->unchecked + result->unchecked_count; left++)
        if (left->variant == variant->result.name && strcmp(left->reason, reason) == 0) {
            left->launches++;
            return;
        }
    *SB_APPEND(server->pool, result->unchecked, result->unchecked_count) = (SbUnchecked){
        NULL, variant->result.name, variant->result.kernel.short_name, sb_pool_strdup(server->pool, reason), 1};
}
