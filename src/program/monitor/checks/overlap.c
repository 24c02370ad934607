#include "program/monitor/checks/overlap.h"

#include "program/monitor/checks/run.h"

/* A failure takes as long as the predecessor can last, and comes back if launches block. */
enum { MOST_FAILURES = 3 };

typedef struct {
    CUfunction predecessor, successor;
    SbPinned is_issued;
    SbOverlapArguments arguments;
} Neighbours;

static Neighbours *neighbours_of(const SbContext *context)
{
    static SbMap neighbours;
    return sb_map_get(&neighbours, &context, sizeof context, sizeof(Neighbours));
}

static bool is_needed(const SbCheckedLaunch *checked)
{
    return checked->request.launch.dependent && checked->kernel->instructions.is_overlap_unclear;
}

static bool is_tried(const SbCheckedLaunch *checked)
{
    return checked->footprint.table.tasks & SB_TASK_OVERLAP;
}

/* Loading a kernel waits for the device, so it must not be left to the kernel's first launch. */
static bool load(Neighbours *own)
{
    CUmodule module;
    return own->successor ||
           (sb_pinned_fit(&own->is_issued, sizeof(uint32_t)) && SB_MUST(cuModuleLoadData, &module, sb_overlap_ptx) &&
            SB_MUST(cuModuleGetFunction, &own->predecessor, module, "sb_overlap_predecessor") &&
            SB_MUST(cuModuleGetFunction, &own->successor, module, "sb_overlap_successor") &&
            SB_MUST(cuFuncLoad, own->predecessor) && SB_MUST(cuFuncLoad, own->successor));
}

bool sb_overlap_prepare(const SbCheckedLaunch *checked)
{
    SbContext *context = checked->launch->context;
    return is_needed(checked) && checked->kernel->failed_overlaps < MOST_FAILURES && load(neighbours_of(context)) &&
           sb_patch_entries(context, checked->kernel->module);
}

bool sb_overlap_begin(const SbCheckedLaunch *checked, CUdeviceptr control)
{
    if (!is_tried(checked))
        return true;
    Neighbours *own = neighbours_of(checked->launch->context);
    *(volatile uint32_t *)own->is_issued.host = false;
    own->arguments = (SbOverlapArguments){control + offsetof(SbRunControl, outcome.overlap), own->is_issued.device};
    return sb_context_launch(own->predecessor, checked->launch->stream, 1, 1, &own->arguments);
}

void sb_overlap_follow(const SbCheckedLaunch *checked)
{
    if (!is_tried(checked))
        return;
    Neighbours *own = neighbours_of(checked->launch->context);
    CUlaunchAttribute dependent = {CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                                   .value.programmaticStreamSerializationAllowed = true};
    CUlaunchConfig config = {1, 1, 1, 1, 1, 1, 0, checked->launch->stream, &dependent, 1};
    if (checked->request.launch.triggers_late)
        SB_MUST(cuLaunchKernelEx, &config, own->successor, (void *[]){&own->arguments}, NULL);
    *(volatile uint32_t *)own->is_issued.host = true;
}

const char *sb_overlap_conclude(SbCheckedLaunch *checked)
{
    static const char UNSEEN[] = "it could not be made to overlap its predecessor for long enough, so some accesses "
                                 "before its wait may be missed";
    SbRunOutcome outcome;
    if (!is_tried(checked) || !sb_run_outcome(checked, &outcome))
        return is_needed(checked) ? UNSEEN : NULL;
    checked->request.launch.triggers_late &= !outcome.overlap.has_triggered;
    bool is_whole = outcome.overlap.has_entered && !outcome.overlap.was_cut_short;
    checked->kernel->failed_overlaps = is_whole ? 0 : checked->kernel->failed_overlaps + 1;
    return is_whole ? NULL : UNSEEN;
}
