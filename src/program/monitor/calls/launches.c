#include "program/monitor/calls/launches.h"

#include "program/injected/gate.h"
#include "program/injected/program/allocations.h"
#include "program/injected/program/launch_arguments.h"
#include "program/injected/replay/safety.h"
#include "program/injected/replay/tuning.h"
#include "program/injected/scratch.h"
#include "program/monitor/calls/node_stacks.h"
#include "program/monitor/calls/streams.h"
#include "program/monitor/checks/overlap.h"
#include "program/monitor/checks/overruns.h"
#include "program/monitor/checks/poison.h"
#include "program/monitor/checks/replays.h"
#include "program/monitor/checks/run.h"
#include "program/monitor/checks/undefined.h"
#include "program/standin/process/launch_log.h"

/* A race may depend on the data, so each place that launches a kernel gets a check of its own, up to this many. */
enum { MOST_RACE_CHECKS = 16 };

/* Of the thread that owns the gate. */
static SbCheckedLaunch checked;
static _Thread_local struct {
    SbMonitoredKernel *kernel;
    SbHandle stream;
    const char *reason;
} passed;

void sb_pass_launch(SbMonitoredKernel *kernel, const char *reason)
{
    sb_undefined_forget_all();
    if (reason)
        sb_tell_seen(kernel->id, 0, (SbObservation){SB_SEEN_RESTING, .count = 1}, reason);
    else
        sb_sampling_pass(kernel);
}

static void describe_shape(const SbTracedLaunch *launch, SbLaunchRequest *request)
{
    memcpy(request->grid, launch->shape.grid, sizeof request->grid);
    memcpy(request->block, launch->shape.block, sizeof request->block);
    request->shared = launch->shape.shared;
    for (unsigned i = 0; i < launch->attribute_count; i++) {
        const CUlaunchAttribute *attribute = &launch->attributes[i];
        if (attribute->id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
            request->cooperative = attribute->value.cooperative;
        else if (attribute->id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)
            request->dependent = attribute->value.programmaticStreamSerializationAllowed;
        else if (attribute->id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
            memcpy(request->cluster, &attribute->value.clusterDim, sizeof request->cluster);
    }
}

/* Such an event may come before the kernel has ended. Taking it for later gives no false alarm. */
static void record_launch_events(const SbTracedLaunch *launch, SbHandle stream)
{
    for (unsigned i = 0; i < launch->attribute_count; i++)
        if (launch->attributes[i].id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT)
            sb_tell_record(sb_event_id(launch->attributes[i].value.programmaticEvent.event), stream);
        else if (launch->attributes[i].id == CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT)
            sb_tell_record(sb_event_id(launch->attributes[i].value.launchCompletionEvent.event), stream);
}

/* Returns why there is none, or NULL. */
static const char *take_snapshot(SbCheckedLaunch *own)
{
    const SbTracedLaunch *launch = own->launch;
    const char *reason = sb_never_safe(launch);
    if (reason || (reason = sb_unsafe_now(launch, own->arguments)))
        return reason;
    own->printed_mark = sb_printed_mark(launch);
    bool is_mapped = sb_memory_map_make(&own->runs.map, launch->context, own->arguments);
    return sb_runs_refusal(is_mapped ? sb_runs_snapshot(&own->runs) : SB_RUNS_FAILED);
}

static void end_check(SbCheckedLaunch *own)
{
    sb_runs_clear(&own->runs);
    sb_footprint_clear(&own->footprint);
    /* Code, stacks, arrays and other processes need memory too, and do not ask us for it. */
    if (own->wants_snapshot)
        sb_scratch_make_room(own->launch->context, sb_scratch_held(own->launch->context) / 2);
    *own = (SbCheckedLaunch){0};
}

/* For an idle context. Returns why the launch cannot be checked, or NULL. */
static const char *prepare(const SbTracedLaunch *launch, SbMonitoredKernel *kernel, SbDeviceRequest request,
                           bool is_new)
{
    if (!kernel->module)
        return "its code was not seen being loaded";
    if (launch->kernel->waits)
        return sb_never_safe(launch);
    request.ask = SB_ASK_LAUNCH;
    request.id = kernel->id;
    describe_shape(launch, &request.launch);
    request.launch.triggers_late = !kernel->instructions.triggers_early;
    checked = (SbCheckedLaunch){launch, kernel, request, sb_launch_arguments(launch), .is_new = is_new};
    checked.checks_races = launch->kernel->wanted && is_new && kernel->spent.race_checks < MOST_RACE_CHECKS;
    checked.wants_snapshot = checked.checks_races || (launch->kernel->wanted && sb_poison_wants_snapshot(&checked));
    checked.no_replay = checked.wants_snapshot ? take_snapshot(&checked) : "no snapshot was taken before it";
    const char *reason = sb_footprint_begin(&checked);
    if (reason)
        end_check(&checked);
    return reason;
}

static bool touches_managed(const SbLaunchFootprint *footprint)
{
    SB_EACH (range, sb_allocations())
        if (range->kind == SB_RANGE_MANAGED && (sb_intervals_find(&footprint->read, range->start, range->end) ||
                                                sb_intervals_find(&footprint->written, range->start, range->end)))
            return true;
    return false;
}

static void tell_limits(const SbCheckedLaunch *own, const char *unseen_overlap)
{
    uint32_t traits = own->kernel->instructions.traits;
    if (!own->launch->kernel->wanted)
        return;
    if (traits & (SB_IS_TENSOR_READ | SB_IS_TENSOR_WRITE))
        sb_monitored_skip(own->kernel, "what it moves through tensor maps cannot be seen on a GPU");
    if (traits & (SB_IS_TEXTURE_READ | SB_IS_SURFACE_WRITE))
        sb_monitored_skip(own->kernel, "its accesses to textures and surfaces cannot be seen on a GPU");
    if (traits & SB_IS_BULK_COPY && !sb_patches_see_bulk_copies())
        sb_monitored_skip(own->kernel, "this Sanitizer API does not show its bulk copies; that of CUDA 13 does");
    if (touches_managed(&own->footprint))
        sb_monitored_skip(own->kernel,
                          "on a GPU, the host's accesses to managed memory, and its unwritten bytes, cannot be seen");
    if (unseen_overlap)
        sb_monitored_skip(own->kernel, unseen_overlap);
    if (own->footprint.is_partial)
        sb_monitored_skip(own->kernel, "it touches too many pages or separate ranges for all to be compared");
}

/* Returns why the launch was not checked, or NULL. */
static const char *conclude(SbCheckedLaunch *own)
{
    CUresult fault;
    sb_overlap_follow(own);
    SbIdleWait wait = sb_gate_bypassed() ? SB_STILL_BUSY : sb_run_await(own, &fault);
    if (wait == SB_FAULTED) {
        sb_tell(own->request, NULL, 0);
        sb_tell_fault(own, fault);
        return NULL;
    }
    own->launch->kernel->waits = wait != SB_IDLE;
    if (own->launch->kernel->waits)
        return sb_never_safe(own->launch);
    if (!sb_footprint_collect(own))
        return "the monitor failed";
    own->request.launch.changes_nothing = own->footprint.changes_nothing;
    const char *unseen_overlap = sb_overlap_conclude(own);
    sb_tell(own->request, own->footprint.touches.items, own->footprint.touches.count * sizeof(SbMonitoredTouch));
    tell_limits(own, unseen_overlap);
    sb_check_overruns(own);
    if (!own->no_replay && sb_printed_mark(own->launch) != own->printed_mark)
        own->no_replay = "it prints, and would have printed again";
    sb_check_by_replays(own);
    return NULL;
}

void sb_monitor_before(const SbTracedLaunch *launch)
{
    passed.kernel = NULL;
    if (launch->graph || launch->captured)
        return;
    sb_tuning_see(launch);
    SbLaunchRequest shape = {0};
    describe_shape(launch, &shape);
    sb_launch_log_add(launch->function->symbol, &shape);
    SbMonitoredKernel *kernel = sb_monitored_kernel(launch->context, launch->function);
    SbHandle stream = sb_stream_id(launch->context, launch->stream);
    SbSample sample = sb_sample(kernel, stream);
    const char *reason = launch->untouchable || launch->function->communicates ? launch->unsafe : NULL;
    if (sample.is_taken && !reason) {
        SbIdleWait wait = sb_gate_own() ? sb_context_wait_idle(launch->context, NULL) : SB_STILL_BUSY;
        reason = wait != SB_IDLE ? sb_idle_wait_reason(wait)
                                 : prepare(launch, kernel, (SbDeviceRequest){.stream = stream, .stack = sample.stack},
                                           sample.is_new);
        if (!reason)
            return;
    }
    sb_unpatch_all();
    passed = (__typeof__(passed)){kernel, stream, sample.is_taken ? reason : NULL};
}

void sb_monitor_after(const SbTracedLaunch *launch, CUresult result)
{
    if (launch->captured && !launch->graph && result == CUDA_SUCCESS)
        sb_note_captured_node(launch->stream);
    bool is_checked = checked.launch == launch;
    if (!is_checked && !passed.kernel)
        return;
    SbMonitoredKernel *kernel = is_checked ? checked.kernel : passed.kernel;
    SbHandle stream = is_checked ? checked.request.stream : passed.stream;
    const char *reason = passed.reason;
    if (result != CUDA_SUCCESS) {
        sb_monitored_skip(kernel, "CUDA refused the launch, and the program got its error");
    } else if (!is_checked || (reason = conclude(&checked))) {
        sb_tell_unchecked(stream);
        sb_pass_launch(kernel, reason);
    }
    if (result == CUDA_SUCCESS)
        record_launch_events(launch, stream);
    if (is_checked) {
        sb_run_end(&checked);
        end_check(&checked);
    }
}

bool sb_monitor_node(const SbTracedLaunch *launch, SbDeviceRequest place)
{
    SbMonitoredKernel *kernel = sb_monitored_kernel(launch->context, launch->function);
    bool is_new = sb_sample_node_is_new(kernel, sb_request_stack(&place));
    const char *reason = prepare(launch, kernel, place, is_new);
    if (reason)
        sb_unpatch_all();
    bool has_run = launch->repeat(launch) == CUDA_SUCCESS;
    if (reason || !has_run || (reason = conclude(&checked))) {
        sb_tell_unchecked(place.stream);
        sb_pass_launch(kernel, reason);
    }
    if (checked.launch) {
        sb_run_end(&checked);
        end_check(&checked);
    }
    return has_run && sb_context_wait_idle(launch->context, NULL) == SB_IDLE;
}
