#include "program/injected/replay/workspaces.h"

#include "program/injected/program/allocations.h"

typedef struct {
    uint64_t start, end;
    SbWorkspaceFrame *frame;
    bool is_gone;
} Written;

static SB_LIST(Written) written;

void sb_workspaces_watch(uint64_t start, uint64_t end, SbWorkspaceFrame *frame)
{
    /* The host reads managed memory without a call, and a mapping may have other addresses too. */
    const SbRange *range = sb_ranges_find(sb_allocations(), start);
    if (frame)
        frame->may_be_read = !range || range->kind != SB_RANGE_OWN || range->handle;
    *SB_PUSH(&written) = (Written){start, end, frame, false};
}

static void note_read(uint64_t start, uint64_t size)
{
    bool any = false;
    SB_EACH (memory, &written)
        if (!memory->is_gone && start < memory->end && memory->start < start + size) {
            any = true;
            if (memory->frame)
                memory->frame->may_be_read = true;
        }
    SB_EACH (memory, &written)
        if (any && memory->frame)
            memory->frame->launch_is_used = true;
}

/* Under capture, a call only adds a node to a graph. */
void sb_workspaces_discard(uint64_t start, uint64_t size)
{
    SB_EACH (memory, &written)
        if (!sb_capture_count && start <= memory->start && memory->end <= start + size) {
            memory->is_gone = true;
            if (memory->frame)
                memory->frame->is_gone = true;
        }
}

static void may_read_anything(const SbCall *call)
{
    (void)call;
    note_read(0, UINT64_MAX);
    written.count = 0;
}

/* The linear copies' arguments differ only in their names and types. */
static void before_copy(const SbCall *call)
{
    const cuMemcpy_params *p = call->params;
    note_read(p->src, p->ByteCount);
}

static void copied(const SbCall *call)
{
    const cuMemcpy_params *p = call->params;
    sb_workspaces_discard(p->dst, p->ByteCount);
}

#define FILL_HOOK(bits)                                          \
    static void filled##bits(const SbCall *call)                 \
    {                                                            \
        const cuMemsetD##bits##_v2_params *p = call->params;     \
        sb_workspaces_discard(p->dstDevice, p->N *((bits) / 8)); \
    }

FILL_HOOK(8)
FILL_HOOK(16)
FILL_HOOK(32)

static void freeing(const SbCall *call)
{
    uint64_t address = ((const cuMemFree_v2_params *)call->params)->dptr;
    const SbRange *range = written.count > 0 ? sb_ranges_find(sb_allocations(), address) : NULL;
    if (range && range->start == address)
        sb_workspaces_discard(range->start, range->end - range->start);
}

const SbHook sb_workspace_hooks[] = {
    {"cuMemcpy", before_copy, copied, SB_HOOK_PLAIN},
    {"cuMemcpyAsync", before_copy, copied, SB_HOOK_PLAIN},
    {"cuMemcpyHtoD", NULL, copied, SB_HOOK_PLAIN},
    {"cuMemcpyHtoDAsync", NULL, copied, SB_HOOK_PLAIN},
    {"cuMemcpyDtoH", before_copy, NULL, SB_HOOK_PLAIN},
    {"cuMemcpyDtoHAsync", before_copy, NULL, SB_HOOK_PLAIN},
    {"cuMemcpyDtoD", before_copy, copied, SB_HOOK_PLAIN},
    {"cuMemcpyDtoDAsync", before_copy, copied, SB_HOOK_PLAIN},
    {"cuMemsetD8", NULL, filled8, SB_HOOK_PLAIN},
    {"cuMemsetD8Async", NULL, filled8, SB_HOOK_PLAIN},
    {"cuMemsetD16", NULL, filled16, SB_HOOK_PLAIN},
    {"cuMemsetD16Async", NULL, filled16, SB_HOOK_PLAIN},
    {"cuMemsetD32", NULL, filled32, SB_HOOK_PLAIN},
    {"cuMemsetD32Async", NULL, filled32, SB_HOOK_PLAIN},
    {"cuMemFree", freeing, NULL, SB_HOOK_PLAIN},
    {"cuMemFreeAsync", freeing, NULL, SB_HOOK_PLAIN},
    {"cuLaunch*", may_read_anything, NULL, SB_HOOK_PLAIN},
    {"cuGraphLaunch", may_read_anything, NULL, SB_HOOK_PLAIN},
    {"cuMemcpy*", may_read_anything, NULL, SB_HOOK_PLAIN},
    {"cuMemBatchDecompressAsync", may_read_anything, NULL, SB_HOOK_PLAIN},
    {"cuStreamWaitValue*", may_read_anything, NULL, SB_HOOK_PLAIN},
    {"cuStreamBatchMemOp", may_read_anything, NULL, SB_HOOK_PLAIN},
    {"cuIpcGetMemHandle", may_read_anything, NULL, SB_HOOK_PLAIN},
    {"cuMemPoolExportPointer", may_read_anything, NULL, SB_HOOK_PLAIN},
    {"cuMemGetHandleForAddressRange", may_read_anything, NULL, SB_HOOK_PLAIN},
    {"cuPointerSetAttribute", may_read_anything, NULL, SB_HOOK_PLAIN},
    {0},
};
