#include "program/server/race_text.h"

#include <inttypes.h>

#include "program/server/monitored/blocks.h"
#include "program/server/monitored/kernels.h"
#include "program/server/stacks.h"
#include "program/server/steps.h"
#include "program/server/variants.h"
#include "sim/device/describe.h"

typedef struct {
    const char *why, *repair;
} Advice;

static bool is(const SbOperation *operation, SbDeviceAsk ask)
{
    return operation->request.ask == ask;
}

static const char *action_of(const SbOperation *operation, const SbTouch *touch)
{
    if (is(operation, SB_ASK_FREE) || is(operation, SB_ASK_ACQUIRE))
        return is(operation, SB_ASK_FREE) ? "free" : "allocation";
    return touch->atomic ? touch->writes ? "atomic write" : "atomic read" : touch->writes ? "write" : "read";
}

static SbSite site_of(SbPool *pool, SbProcess *process, const SbOperation *operation, const SbTouch *touch)
{
    bool is_lifetime = is(operation, SB_ASK_FREE) || is(operation, SB_ASK_ACQUIRE);
    bool is_monitored = operation->kernel && operation->kernel->monitored;
    const char *name = is_monitored ? sb_launch_text(pool, process, operation->kernel, operation->request.stack)
                                    : sb_operation_name(operation);
    const char *who =
        is_lifetime ? action_of(operation, touch) : sb_pool_printf(pool, "%s by %s", action_of(operation, touch), name);
    const char *role = operation->stream.number
                           ? sb_pool_printf(pool, "%s, in %s", who, sb_stream_text(pool, process, operation->stream))
                           : who;
    /* On a GPU, only a kernel that was captured has a place of its own in a graph. */
    SbHandle stack = sb_request_stack(&operation->request);
    if (is_monitored && touch->site)
        return sb_site_in_machine_code(pool, process, operation->kernel,
                                       ((const SbMonitoredSite *)touch->site)->instructions, stack, role);
    if (!operation->kernel || !touch->site)
        return sb_host_site(process, touch->site ? GPOINTER_TO_SIZE(touch->site) : stack, role);
    SbSite site = sb_site_at(process->device, ((const SbTouchSite *)touch->site)->place, role);
    sb_site_add_host(pool, &site, sb_host_stack(process, operation->request.stack));
    return site;
}

/* "the copy" for "a copy". */
static const char *definite_name(SbPool *pool, const SbOperation *operation)
{
    const char *name = sb_operation_name(operation);
    return !operation->kernel && name[0] == 'a' ? sb_pool_printf(pool, "the%s", strchr(name, ' ')) : name;
}

static const char *name_in(SbPool *pool, SbProcess *process, const SbOperation *operation)
{
    if (operation->stream.role == SB_STREAM_ROLE_GRAPH)
        return "the stream that its graph is launched in";
    return sb_stream_text(pool, process, operation->stream);
}

static Advice advise(SbPool *pool, SbProcess *process, const SbOperation *first, const SbOperation *second,
                     bool is_early)
{
    const char *earlier = definite_name(pool, first), *later = definite_name(pool, second),
               *stream = name_in(pool, process, first);
    if (is_early)
        return (Advice){
            "a programmatic dependent launch follows the launches before it only from each thread's own wait on",
            sb_pool_printf(pool, "call cudaGridDependencySynchronize() in %s before this access", later)};
    if (!second->stream.number)
        return (Advice){
            sb_pool_printf(pool, "%s goes on after its call has returned, and the host has not waited for it", earlier),
            sb_pool_printf(pool,
                           "call cudaStreamSynchronize on %s first, or cudaEventSynchronize on an event that is "
                           "recorded there after %s",
                           stream, earlier)};
    if (first->request.graph_stack && first->request.graph_stack == second->request.graph_stack)
        return (Advice){
            "the graph has no path from one node to the other, so they may run in either order",
            sb_pool_printf(
                pool, "add a dependency of %s on %s; in a capture, join their streams with an event before the second",
                later, earlier)};
    const char *wait =
        sb_pool_printf(pool, "record an event in %s after %s, and call cudaStreamWaitEvent on it in %s before %s",
                       stream, earlier, name_in(pool, process, second), later);
    if (is(second, SB_ASK_FREE))
        return (Advice){
            "cudaFreeAsync waits only for its own stream, and the pool may hand the memory out again at once",
            sb_pool_printf(pool, "free it in %s; or %s", stream, wait)};
    if (first->is_upload && first->stream.role == SB_STREAM_ROLE_LEGACY)
        return (Advice){"a copy from pageable memory may return once its data is staged, and a non-blocking stream "
                        "does not wait for the legacy default stream",
                        wait};
    bool has_legacy = first->stream.role == SB_STREAM_ROLE_LEGACY || second->stream.role == SB_STREAM_ROLE_LEGACY;
    bool has_non_blocking =
        first->stream.role == SB_STREAM_ROLE_NON_BLOCKING || second->stream.role == SB_STREAM_ROLE_NON_BLOCKING;
    if (has_legacy && has_non_blocking)
        return (Advice){"a non-blocking stream and the legacy default stream do not wait for each other",
                        sb_pool_printf(pool, "%s; or create the stream without cudaStreamNonBlocking", wait)};
    return (Advice){"they are in different streams, and no event or wait by the host lies between them", wait};
}

/* Zeros if neither is PyTorch's, or it has no words of its own for this. */
static Advice advise_for_pytorch(SbPool *pool, SbProcess *process, const SbOperation *first, const SbOperation *second,
                                 uint64_t address)
{
    SbHandle stacks[] = {first->request.graph_stack ? first->request.graph_stack : first->request.stack,
                         second->request.graph_stack ? second->request.graph_stack : second->request.stack};
    bool in_one_graph = first->request.graph_stack && first->request.graph_stack == second->request.graph_stack;
    if (!process->monitored || in_one_graph || !sb_host_stack(process, stacks[0])->is_pytorch)
        return (Advice){0};
    const char *earlier = sb_host_line_text(pool, process, stacks[0]),
               *later = sb_host_line_text(pool, process, stacks[1]);
    const SbCachedBlock *block = sb_cached_block_at(process, address);
    if (block && block->step >= first->step && second->stream.number)
        return (Advice){
            sb_pool_printf(pool,
                           "the tensor that %s used was freed, and the caching allocator handed its memory out again "
                           "at %s without waiting for that stream",
                           earlier, sb_host_line_text(pool, process, block->stack)),
            sb_pool_printf(
                pool,
                "call tensor.record_stream(stream) with the stream of %s, or keep the tensor until a wait_stream on it",
                earlier)};
    if (!second->stream.number)
        return (Advice){
            "a copy with non_blocking=True goes on after its call has returned, and the host has not waited for it",
            sb_pool_printf(pool, "call synchronize() on the stream of %s, or on an event recorded after it, before %s",
                           earlier, later)};
    return (Advice){
        "they are in different streams, and no wait lies between them",
        sb_pool_printf(pool, "before %s, call wait_stream on its stream, with the stream of %s", later, earlier)};
}

static void name_bytes(SbPool *pool, SbProcess *process, uint64_t address, const char **subject, const char **element)
{
    const SbRegion *region = sb_memory_find(&process->device->memory, address);
    *subject = process->monitored ? sb_monitored_memory_name(pool, process, address, &(uint64_t){0})
                                  : sb_pool_strdup(pool, sb_region_name(process->device, region));
    *element = process->monitored ? sb_monitored_byte_name(pool, process, address)
                                  : sb_element_name(process->device, region, (int64_t)(address - region->address));
}

SbFinding sb_describe_race(SbPool *pool, SbProcess *process, const SbOrderConflict *conflict, SbRaceKind kind)
{
    static const Advice notes[] = {
        [SB_RACE_SAME_VALUE] = {"they store the same values, so their order does not matter", NULL},
        [SB_RACE_AFTER_HOST_FUNCTION] =
            {"a host function has run since, and whether this thread has waited for that is not checked", NULL},
        [SB_RACE_AMONG_FLAGS] =
            {"they signal to each other through a flag in memory, and whether that orders this pair is not checked",
             NULL},
    };
    const SbOperation *operations[] = {sb_order_op_tag(conflict->first), sb_order_op_tag(conflict->second)};
    const SbTouch *touches[] = {&conflict->first_touch, &conflict->second_touch};
    size_t later = operations[1]->step > operations[0]->step;
    const SbOperation *first = operations[!later], *second = operations[later];
    bool is_early = sb_order_precedes(conflict->first, conflict->second);
    const char *subject, *element;
    name_bytes(pool, process, touches[0]->start, &subject, &element);
    Advice advice = kind != SB_RACE_DEFECT ? notes[kind]
                    : is_early             ? (Advice){0}
                                           : advise_for_pytorch(pool, process, first, second, touches[0]->start);
    if (!advice.why)
        advice = advise(pool, process, first, second, is_early);
    SbFinding finding = {
        SB_CAUSE_STREAM_RACE,
        .note = kind != SB_RACE_DEFECT,
        .subject = subject,
        .message = sb_pool_printf(pool, "unordered %s and %s of %s", action_of(first, touches[!later]),
                                  action_of(second, touches[later]), element),
        .why = advice.why,
        .repair = advice.repair,
    };
    *SB_APPEND(pool, finding.sites, finding.site_count) = site_of(pool, process, first, touches[!later]);
    *SB_APPEND(pool, finding.sites, finding.site_count) = site_of(pool, process, second, touches[later]);
    if (first->request.graph_stack)
        *SB_APPEND(pool, finding.sites, finding.site_count) =
            sb_host_site(process, first->request.graph_stack, "launch of the graph");
    if (second->request.graph_stack && second->request.graph_stack != first->request.graph_stack)
        *SB_APPEND(pool, finding.sites, finding.site_count) =
            sb_host_site(process, second->request.graph_stack, "launch of the graph");
    if (kind == SB_RACE_DEFECT)
        sb_steps_draw(pool, process, first, second, &finding);
    return finding;
}

SbFinding sb_describe_use_after_free(SbPool *pool, SbProcess *process, const SbOperation *operation, const void *site,
                                     bool writes, const SbAllocation *allocation)
{
    SbSite *sites = SB_NEW(pool, SbSite, 2);
    sites[0] = site_of(pool, process, operation, &(SbTouch){.writes = writes, .site = site});
    sites[1] = site_of(pool, process, allocation->free, &(SbTouch){.writes = true});
    return (SbFinding){
        SB_CAUSE_ILLEGAL_ACCESS,
        .sites = sites,
        .site_count = 2,
        .subject = allocation->region->name,
        .message = sb_pool_printf(pool, "%s %s %s after it has been freed", sb_operation_name(operation),
                                  writes ? "writes" : "reads", allocation->region->name),
        .why = "the pool may have handed the memory out again, so on a GPU this seldom faults",
        .repair = "call cudaFreeAsync after the last use",
    };
}
