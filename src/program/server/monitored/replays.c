/* Gives each kernel the class that its replays on the GPU have shown. The monitor logs those as the tracer does. */
#include "program/trace/replays.h"
#include "program/server/server.h"
#include "program/server/state.h"
#include "program/server/variants.h"

/* A kernel that is launched in a region is replayed there too, and reported there. */
static SbProgramVariant *variant_named(const SbServer *server, const char *name)
{
    SbProgramVariant *inside = g_hash_table_lookup(server->variants_by_name[SB_MARKED_INSIDE], name);
    return inside ? inside : g_hash_table_lookup(server->variants_by_name[SB_UNMARKED], name);
}

/* A defect explains whatever varies, and one process stands for the others. */
static void merge(SbServer *server, SbProgramVariant *variant, const SbVariantResult *replayed)
{
    SbVariantResult *own = &variant->result;
    bool takes_cells = own->cell_count == 0 && !sb_findings_have(&own->findings, SB_KIND_DEFECT) &&
                       replayed->cell_count <= own->kernel.launches;
    own->kernel.atomics = replayed->kernel.atomics;
    if (takes_cells) {
        own->cells = replayed->cells;
        own->cell_count = replayed->cell_count;
        own->tolerances = replayed->tolerances;
        own->tolerance_count = replayed->tolerance_count;
        own->kernel.replayed = replayed->kernel.replayed;
    }
    for (size_t i = 0; i < replayed->symptom_count; i++) {
        SbSymptom symptom = replayed->symptoms[i];
        if (symptom.kind == SB_SYMPTOM_VARIES_IN_REPLAY && symptom.cell < variant->monitored.replayed_count) {
            symptom.sites = &variant->monitored.replayed_at[symptom.cell];
            symptom.site_count = 1;
        }
        if (takes_cells || symptom.kind == SB_SYMPTOM_IS_TUNED)
            sb_variant_add_symptom(server->pool, own, symptom);
    }
}

/* The monitor itself tells of all other launches that it leaves. */
static void tell_workspaces(SbServer *server, const SbResult *replayed)
{
    for (const SbUnchecked *left = replayed->unchecked; left < replayed->unchecked + replayed->unchecked_count;
         left++) {
        const SbProgramVariant *variant = variant_named(server, left->variant);
        if (variant && strstr(left->reason, SB_IS_A_WORKSPACE))
            sb_program_skip(server, variant, left->reason, left->launches);
    }
}

void sb_server_add_replays(SbServer *server, const SbLogSet *logs)
{
    for (size_t i = 0; i < logs->count; i++) {
        const SbLog *log = logs->logs[i];
        sb_log_problems(server->pool, log, server->result);
        SbResult left = {0};
        const SbVariantResult *replayed = sb_replayed_variants(server->pool, &(SbTraceJob){.program = ""}, log, &left);
        tell_workspaces(server, &left);
        for (size_t id = 1; id < log->kernel_count; id++) {
            SbProgramVariant *variant = variant_named(server, replayed[id].name);
            if (variant && variant->is_chosen && variant->result.kernel.launches > 0)
                merge(server, variant, &replayed[id]);
        }
    }
}
