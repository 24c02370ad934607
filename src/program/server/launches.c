#include "program/server/launches.h"

#include "program/server/capture.h"
#include "program/server/classes.h"
#include "program/server/conflicts.h"
#include "program/server/downloads.h"
#include "program/server/stacks.h"
#include "program/server/untouched.h"
#include "program/server/variants.h"
#include "sim/execute/launch.h"
#include "sim/execute/slices.h"
#include "sim/taint/undefined_host.h"

/* How long the host may wait for work that cannot go on, before none of its other threads is expected to help. */
enum { DEADLOCK_MICROSECONDS = 3 * G_USEC_PER_SEC };

/* The device borrows `launch` until it synchronises. */
typedef struct {
    SbLaunch launch;
    SbGrid *grid;
    SbOperation *operation;     /* NULL once it is complete */
    SbLaunchSnapshot *snapshot; /* NULL unless it may be captured */
    uint64_t first_step;
    bool is_checked, may_repeat;
} Running;

void sb_note_refused_launch(SbProcess *process, SbProgramKernel *kernel, const SbDeviceRequest *request)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    sb_program_skip(process->server, sb_launch_variant(process, kernel, request->marking),
                    sb_pool_printf(pool, "CUDA refuses the launch at %s, and the program got its error",
                                   sb_host_line_text(pool, process, request->stack)),
                    1);
}

static bool refuse(SbProcess *process, SbOperation *operation, const char *message, const char *repair)
{
    SbVariantResult *result = &operation->variant->result;
    SbSite site = sb_host_site(process, operation->request.stack, "launch");
    sb_program_report(
        process->server, operation->variant,
        (SbFinding){SB_CAUSE_UNSUPPORTED, .sites = &site, .site_count = 1, .message = message, .why = repair});
    result->checks.races = SB_CHECK_UNSUPPORTED;
    result->checks.races_detail = "the simulator cannot run it";
    process->fault = CUDA_ERROR_NO_BINARY_FOR_GPU;
    operation->progress = SB_COMPLETE;
    return false;
}

static bool decode(SbProcess *process, SbOperation *operation)
{
    SbProgramKernel *kernel = operation->kernel;
    const SbProgramModule *module = kernel->module;
    g_autoptr(GError) error = NULL;
    if (!module->loaded)
        return refuse(process, operation, "the simulator runs PTX, and this kernel has none that it can use",
                      module->no_ptx);
    if (kernel->decoded)
        return true;
    kernel->decoded = sb_image_kernel(module->image, kernel->format->entry, &error);
    if (!kernel->decoded)
        return refuse(process, operation, error->message, NULL);
    return true;
}

static SbDim dim_of(const uint32_t *sizes)
{
    return (SbDim){sizes[0], sizes[1], sizes[2]};
}

void sb_start_launch(SbProcess *process, SbOperation *operation)
{
    SbSimDevice *device = process->device;
    SbProgramKernel *kernel = operation->kernel;
    SbProgramVariant *variant = operation->variant;
    const SbLaunchRequest *request = &operation->request.launch;
    variant->result.kernel.launches++;
    if (!decode(process, operation))
        return;
    if (!kernel->executed[variant->marking])
        kernel->executed[variant->marking] = sb_executed_new(process->pool, &kernel->decoded, 1);
    kernel->variant = variant->is_chosen ? variant : kernel->variant;
    /* Grids that are resident together share their checkers. The first one follows what they touch. */
    bool is_alone = device->grids->len == 0;
    if (is_alone) {
        device->checker_count = variant->is_chosen ? SB_MOST_CHECKERS : process->server->settings.only_runs ? 0 : 1;
        device->random = sb_mix(device->policy.seed + process->launch_clock);
    }
    Running *running = g_new(Running, 1);
    *running = (Running){
        .launch = {.name = sb_operation_name(operation),
                   .grid = dim_of(request->grid),
                   .block = dim_of(request->block),
                   .shared = request->shared,
                   .cooperative = request->cooperative,
                   .cluster = dim_of(request->cluster),
                   .dependent = request->dependent,
                   .kernel = kernel->format - kernel->module->code->kernels,
                   .params = g_steal_pointer(&operation->bytes)},
        .operation = operation,
        .first_step = device->state.steps,
        .is_checked = device->checker_count > 1,
        /* What a kernel allocates would lie elsewhere in a repeat. */
        .may_repeat = is_alone && !kernel->decoded->uses_heap && sb_wants_repeat(variant),
    };
    if (variant->is_chosen && !running->is_checked)
        sb_program_skip(process->server, variant, "it ran beside a waiting kernel that --kernel or a region leaves out",
                        1);
    if (sb_wants_capture(process->server, variant))
        running->snapshot = sb_snapshot_new(process, operation, &running->launch);
    device->policy.most_kept = running->may_repeat ? SB_LARGEST_REPEATED_OUTPUT : 0;
    const SbHostStack *stack = sb_host_stack(process, operation->request.stack);
    running->grid = sb_device_launch(
        device, &(SbGridRequest){kernel->module->loaded, kernel->decoded, &running->launch,
                                 g_bytes_get_data(running->launch.params, NULL),
                                 g_bytes_get_size(running->launch.params), (SbGrid **)process->ended_grids->pdata,
                                 process->ended_grids->len, .registers = kernel->format->registers,
                                 .callers = stack->callers, .caller_count = stack->caller_count,
                                 .executed = kernel->executed[variant->marking]->executed[0]});
    operation->started_at = ++process->launch_clock;
    g_ptr_array_add(process->running, running);
}

/* The sites of flags go first, since they say how the other conflicts are to be taken. */
static bool is_flag(const SbFootprintPart *part)
{
    return part->site->op->memory.idioms.waits;
}

static void touch_part(SbProcess *process, const Running *running, const SbFootprintPart *part, GArray *touches)
{
    const SbTouchSite *site = part->site;
    SbRegion *region = sb_memory_region_at(&process->device->memory, part->address);
    if (!region)
        return;
    bool writes = site->kind != SB_ACCESS_READ;
    bool reaches_host = writes && sb_is_host_visible(sb_by_handle(process->allocations, part->address));
    g_array_set_size(touches, part->range_count);
    for (size_t i = 0; i < part->range_count; i++) {
        uint64_t start = part->bounds[2 * i], end = part->bounds[2 * i + 1];
        /* A wait that spins on atomics is a conflict of its own kind. */
        g_array_index(touches, SbTouch, i) = (SbTouch){part->address + start,
                                                       part->address + end,
                                                       writes,
                                                       site->op->memory.strength == SB_ATOMIC && !is_flag(part),
                                                       part->early,
                                                       site};
        if (reaches_host && running->is_checked)
            sb_check_download(process, running->operation, region, start, end - start);
        if (reaches_host || (writes && !running->is_checked))
            sb_undefined_define(process->undefined, region, start, end - start);
    }
    sb_note_use(process, running->operation, part->address, site, writes);
    sb_touch(process, running->operation, (SbTouch *)(void *)touches->data, touches->len, part->changes);
}

static void touch_footprint(SbProcess *process, const Running *running, const SbGridFootprint *footprint)
{
    g_autoptr(GArray) touches = g_array_new(false, false, sizeof(SbTouch));
    for (int flags = 1; flags >= 0; flags--)
        for (size_t i = 0; i < sb_footprint_count(footprint); i++)
            if (is_flag(sb_footprint_part(footprint, i)) == flags)
                touch_part(process, running, sb_footprint_part(footprint, i), touches);
}

static void end_repeats(const SbSimDevice *device, Running *running)
{
    for (size_t i = 0; running->may_repeat && i < device->memory.regions->len; i++)
        g_clear_pointer(&((SbRegion *)device->memory.regions->pdata[i])->original, g_free);
    running->may_repeat = false;
}

static void complete(SbProcess *process, Running *running)
{
    SbSimDevice *device = process->device;
    SbOperation *operation = running->operation;
    g_autoptr(SbGridFootprint) footprint = sb_footprint_take(process->footprints, running->grid);
    operation->ended_at = ++process->launch_clock;
    if (running->grid->triggered_after_wait)
        sb_order_triggers_late(operation->order);
    if (footprint)
        touch_footprint(process, running, footprint);
    SbMadeLaunch made = {running->grid, operation->kernel->module->code, footprint,
                         device->state.steps - running->first_step};
    bool repeats = running->may_repeat && footprint && device->state.status == SB_RUNNING;
    SbLaunchCauses causes = sb_classify_launch(process, operation, repeats ? &made : NULL);
    if (running->snapshot)
        sb_capture_launch(process, operation, running->snapshot, footprint, causes);
    g_clear_pointer(&running->snapshot, sb_snapshot_free);
    end_repeats(device, running);
    operation->progress = SB_COMPLETE;
    running->operation = NULL;
}

static CUresult error_of(SbProcess *process)
{
    const SbRunState *state = &process->device->state;
    SbServer *server = process->server;
    if (state->status == SB_EXHAUSTED && state->exhaustion != sb_time_resource)
        sb_result_problem(server->pool, server->result, "the simulator ran out of %s; give the program a smaller size",
                          state->exhaustion);
    SbCause cause = state->status == SB_FAULTED ? state->findings.items[state->fault - 1].cause : SB_CAUSE_COUNT;
    return cause == SB_CAUSE_ASSERT           ? CUDA_ERROR_ASSERT
           : cause == SB_CAUSE_ILLEGAL_ACCESS ? CUDA_ERROR_ILLEGAL_ADDRESS
           : cause == SB_CAUSE_UNSUPPORTED    ? CUDA_ERROR_ILLEGAL_INSTRUCTION
                                              : CUDA_ERROR_LAUNCH_FAILED;
}

static void note_unfinished(SbProcess *process, const Running *running)
{
    SbChecks *checks = &running->operation->variant->result.checks;
    const SbRunState *state = &process->device->state;
    bool is_unsupported =
        state->status == SB_FAULTED && state->findings.items[state->fault - 1].cause == SB_CAUSE_UNSUPPORTED;
    checks->races = is_unsupported ? SB_CHECK_UNSUPPORTED : SB_CHECK_REDUCED;
    checks->races_detail = is_unsupported ? "the simulator cannot run it" : "a launch did not finish";
}

static void free_running(void *running)
{
    g_bytes_unref(((Running *)running)->launch.params);
    g_free(running);
}

static void make_ready_for_next(SbProcess *process)
{
    SbRunState *state = &process->device->state;
    if (state->status != SB_RUNNING)
        process->fault = error_of(process);
    sb_device_synchronize(process->device);
    g_ptr_array_set_size(process->ended_grids, 0);
    while (process->running->len > 0)
        free_running(g_ptr_array_steal_index_fast(process->running, 0));
    state->status = SB_RUNNING;
    state->step_limit = UINT64_MAX;
    state->fault = 0;
    state->has_raced = state->used_undefined = state->fault_is_certain = false;
}

void sb_run_launches(SbProcess *process)
{
    SbSimDevice *device = process->device;
    /* The host may have written for a kernel that has been waiting. */
    if (device->schedule)
        sb_untouched_refresh(process);
    SbLaunchMeter *meter = &process->server->meter;
    sb_meter_start(meter, "checking");
    sb_run_in_slices(device);
    SbStall stall = sb_device_run(device);
    sb_meter_start(meter, "repeating");
    process->is_busy = stall == SB_STALL_LIKELY;
    device->policy.most_kept = 0;
    for (size_t i = process->running->len; i-- > 0;) {
        Running *running = process->running->pdata[i];
        if (!running->operation)
            continue;
        if (running->grid->state != SB_GRID_ENDED) {
            end_repeats(device, running);
            if (running->snapshot)
                running->snapshot->was_suspended = true;
            continue;
        }
        if (device->state.status != SB_RUNNING)
            note_unfinished(process, running);
        if (running->operation->started_at == process->launch_clock)
            g_ptr_array_set_size(process->ended_grids, 0);
        g_ptr_array_add(process->ended_grids, running->grid);
        complete(process, running);
    }
    sb_meter_clear(meter);
    if (!stall)
        make_ready_for_next(process);
}

static void report_endless_wait(SbProcess *process, const SbOperation *operation)
{
    SbSite site = sb_host_site(process, operation->request.stack, "wait");
    sb_program_report(
        process->server, sb_operation_variant(process, operation),
        (SbFinding){SB_CAUSE_DEADLOCK, .sites = &site, .site_count = 1,
                    .message = "a stream waits for a value that nothing writes, and the host waits for that stream"});
    process->fault = CUDA_ERROR_LAUNCH_FAILED;
}

bool sb_give_up_if_stalled(const SbServedCall *call)
{
    SbProcess *process = call->process;
    if (process->is_busy || g_get_monotonic_time() - MAX(call->since, process->progressed_at) < DEADLOCK_MICROSECONDS)
        return false;
    const SbOperation *waiter = NULL;
    for (size_t i = 0; i < process->unfinished->len; i++) {
        const SbOperation *operation = process->unfinished->pdata[i];
        if (operation->progress == SB_STARTED && operation->request.ask == SB_ASK_HOST_CALL)
            return false;
        waiter = operation->progress == SB_STARTED && !operation->kernel ? operation : waiter;
    }
    process->device->policy.suspends = false;
    if (process->running->len > 0)
        sb_run_launches(process);
    else if (waiter && !process->fault)
        report_endless_wait(process, waiter);
    process->device->policy.suspends = true;
    return false;
}

void sb_abandon_launches(SbProcess *process)
{
    if (process->running->len == 0)
        return;
    sb_state_abandon(&process->device->state);
    sb_run_launches(process);
}
