#include "program/monitor/checks/run.h"

#include <math.h>
#include <unistd.h>

#include "program/injected/program/allocations.h"
#include "program/injected/scratch.h"

enum { NANOSECONDS = 1000000000 };

/* The driver refuses a copy that runs from one allocation into the next. */
static size_t part_at(CUdeviceptr address, size_t size)
{
    const SbRange *range = sb_ranges_find(sb_allocations(), address);
    return range ? SB_MIN(size, range->end - address) : size;
}

bool sb_upload(const SbContext *context, CUdeviceptr to, const void *from, size_t size)
{
    for (size_t done = 0, part; done < size; done += part) {
        part = part_at(to + done, size - done);
        if (!SB_MUST(cuMemcpyHtoDAsync, to + done, (const char *)from + done, part, context->stream))
            return false;
    }
    return SB_MUST(cuStreamSynchronize, context->stream);
}

bool sb_download(const SbContext *context, void *to, CUdeviceptr from, size_t size)
{
    for (size_t done = 0, part; done < size; done += part) {
        part = part_at(from + done, size - done);
        if (!SB_MUST(cuMemcpyDtoHAsync, (char *)to + done, from + done, part, context->stream))
            return false;
    }
    return SB_MUST(cuStreamSynchronize, context->stream);
}

bool sb_fill(const SbContext *context, CUdeviceptr to, uint8_t value, size_t size)
{
    for (size_t done = 0, part; done < size; done += part) {
        part = part_at(to + done, size - done);
        if (!SB_MUST(cuMemsetD8Async, to + done, value, part, context->stream))
            return false;
    }
    return true;
}

CUdeviceptr sb_scratch_zeros(SbContext *context, uint64_t size)
{
    CUdeviceptr address = sb_scratch_take(context, size);
    return address && SB_MUST(cuMemsetD8Async, address, 0, size, context->stream) ? address : 0;
}

/* The bits of the strong instructions follow it. */
static CUdeviceptr control_of(const SbContext *context)
{
    static SbMap controls;
    CUdeviceptr *address = sb_map_get(&controls, &context, sizeof context, sizeof *address);
    if (!*address)
        sb_cuda.cuMemAlloc(address, sizeof(SbRunControl) + SB_STRONG_BITS_SIZE);
    return *address;
}

CUdeviceptr sb_run_begin(const SbCheckedLaunch *checked, SbPatchSet set, SbRunControl control)
{
    SbContext *context = checked->launch->context;
    const SbFunction *function = checked->launch->function;
    const SbInstructions *instructions = &checked->kernel->instructions;
    CUdeviceptr address = control_of(context);
    control.early_end = checked->request.launch.dependent ? instructions->early_end : 0;
    control.has_strong = instructions->strong != NULL;
    control.strong = address + sizeof control;
    bool is_ready =
        address && SB_MUST(cuFuncLoad, function->handle) && sb_patch(context, checked->kernel->module, set) &&
        SB_SANITIZE(sanitizerGetFunctionPcAndSize, function->module, function->symbol, &control.code, &(uint64_t){0}) &&
        (!control.has_strong || sb_upload(context, control.strong, instructions->strong, SB_STRONG_BITS_SIZE)) &&
        sb_upload(context, address, &control, sizeof control) &&
        SB_SANITIZE(sanitizerSetCallbackData, function->handle, address);
    return is_ready ? address : 0;
}

static SbIdleWait await_for(SbContext *context, double seconds, CUresult *fault)
{
    enum { NAP_MICROSECONDS = 1000 };
    double end = sb_monotonic_seconds() + seconds;
    SbIdleWait wait;
    while ((wait = sb_context_wait_idle(context, fault)) == SB_STILL_BUSY && sb_monotonic_seconds() < end)
        usleep(NAP_MICROSECONDS);
    return wait;
}

SbIdleWait sb_run_await(const SbCheckedLaunch *checked, CUresult *fault)
{
    bool may_wait = checked->kernel->instructions.traits & SB_IS_POLL;
    return await_for(checked->launch->context, may_wait ? 0 : INFINITY, fault);
}

bool sb_run_outcome(const SbCheckedLaunch *checked, SbRunOutcome *outcome)
{
    const SbContext *context = checked->launch->context;
    return sb_download(context, outcome, control_of(context) + offsetof(SbRunControl, outcome), sizeof *outcome);
}

void sb_run_end(const SbCheckedLaunch *checked)
{
    sb_sanitizer.sanitizerSetCallbackData(checked->launch->function->handle, 0);
}

uint32_t sb_shared_words(const SbCheckedLaunch *checked)
{
    enum { RESERVED_AND_PADDING = 2048 };
    int fixed = 0;
    sb_cuda.cuFuncGetAttribute(&fixed, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, checked->launch->function->handle);
    uint32_t size = fixed + checked->launch->shape.shared;
    return size ? (size + RESERVED_AND_PADDING) / 4 : 0;
}

CUresult sb_run_replay(const SbCheckedLaunch *checked, SbRunControl control, SbRunOutcome *outcome)
{
    /* Callbacks in shared memory can make a product of matrices this much slower again. */
    enum { MOST_SLOWDOWN = 200, LONGEST_SECONDS = 30 };
    double seconds = fmin(sb_settings.timeout / 2 + MOST_SLOWDOWN * checked->seconds, LONGEST_SECONDS);
    control.tasks |= SB_TASK_DEADLINE;
    control.deadline = (uint64_t)(seconds * NANOSECONDS);
    control.shared_words = sb_shared_words(checked);
    *outcome = (SbRunOutcome){0};
    if (!sb_run_begin(checked, SB_PATCH_EVERYTHING, control))
        return CUDA_ERROR_UNKNOWN;
    CUresult result = checked->launch->repeat(checked->launch);
    if (result == CUDA_SUCCESS && await_for(checked->launch->context, 2 * seconds, NULL) == SB_IDLE)
        sb_run_outcome(checked, outcome);
    return result;
}

void sb_tell_fault(SbCheckedLaunch *checked, CUresult fault)
{
    checked->has_defect = true;
    sb_tell_seen(checked->kernel->id, sb_request_stack(&checked->request),
                 (SbObservation){SB_SEEN_FAULT, .is_assert = fault == CUDA_ERROR_ASSERT}, sb_cuda_message(fault));
}
