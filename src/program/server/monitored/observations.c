#include "program/server/monitored/observations.h"

#include <inttypes.h>

#include "program/server/monitored/blocks.h"
#include "program/server/monitored/kernels.h"
#include "program/server/stacks.h"
#include "program/server/variants.h"

static const char RESTING[] = "the program was repeating itself; --every-launch checks them all";

typedef struct {
    SbPool *pool;
    SbProcess *process;
    SbProgramKernel *kernel;
    SbProgramVariant *variant;
    const SbDeviceRequest *request;
    SbObservation seen;
    const char *text;
} Observed;

static void reduce(SbServer *server, SbProgramVariant *variant, const char *detail)
{
    SbChecks *checks = &variant->result.checks;
    if (checks->races == SB_CHECK_DONE) {
        checks->races = SB_CHECK_REDUCED;
        checks->races_detail = sb_pool_strdup(server->pool, detail);
    }
}

void sb_count_race_check(SbProcess *process, SbProgramKernel *kernel, SbProgramVariant *variant, SbHandle stack,
                         const char *limit)
{
    SbPool *pool = process->server->pool;
    variant->monitored.race_checks++;
    if (limit)
        reduce(process->server, variant, limit);
    g_autoptr(SbPool) scratch = sb_pool_new();
    SbSite site = sb_site_in_machine_code(scratch, process, kernel, (SbInstructionSpan){0}, stack, "launch");
    *SB_APPEND(pool, variant->monitored.replayed_at, variant->monitored.replayed_count) =
        *sb_sites_copy(pool, &site, 1);
}

void sb_settle_checks(SbProgramVariant *variant)
{
    SbChecks *checks = &variant->result.checks;
    uint64_t launches = variant->result.kernel.launches;
    if (variant->is_chosen && launches > 0 && launches == variant->monitored.unseen)
        *checks = (SbChecks){SB_CHECK_UNSUPPORTED, .races_detail = "none of its launches could be looked into"};
    else if (variant->is_chosen && checks->races == SB_CHECK_DONE && variant->monitored.race_checks < launches)
        *checks =
            (SbChecks){SB_CHECK_REDUCED, .plain = checks->plain,
                       .races_detail = variant->monitored.race_checks
                                           ? "races within a kernel were sought in the first launch from each place"
                                           : "races within the kernel were not sought"};
}

static void report(const Observed *observed, SbFinding finding)
{
    sb_program_report(observed->process->server, observed->variant, finding);
}

static SbSite site_at(const Observed *observed, SbInstructionSpan instructions, const char *role)
{
    return sb_site_in_machine_code(observed->pool, observed->process, observed->kernel, instructions,
                                   observed->request->stack, role);
}

static const char *launch_text(const Observed *observed)
{
    return sb_launch_text(observed->pool, observed->process, observed->kernel, observed->request->stack);
}

static const char *why_pair(const SbObservation *seen)
{
    switch (seen->pair.standing) {
    case SB_PAIR_IS_UNORDERED:
        return "no barrier lies between them, and the kernel has no fence";
    case SB_PAIR_IS_CONFIRMED:
        return "no barrier lies between them, and replays with delays gave different results, though the kernel has no "
               "legal way to tell which thread came first";
    case SB_PAIR_STORES_SAME_VALUE:
        return "the value is the same in either order";
    default:
        return seen->pair.may_be_fenced
                   ? "no barrier lies between them, but the kernel has fences, which cannot be followed on a GPU"
                   : "no barrier lies between them, but replays with delays did not show that their order matters";
    }
}

static const char *repair_of_pair(const Observed *observed)
{
    const char *op = sb_host_operator(observed->process, observed->request->stack);
    if (op && g_regex_match_simple("index|scatter|put", op, 0, 0))
        return "remove the repeated indices, or call torch.use_deterministic_algorithms(True)";
    return observed->seen.pair.is_across_blocks
               ? observed->seen.pair.is_shared
                     ? "put a cluster.sync() between them"
                     : "give each block its own elements, use atomics, or split the launch in two"
               : "put a __syncthreads() between them, or a __syncwarp() within a warp";
}

static void tell_pair(const Observed *observed)
{
    enum { SHARED_OFFSET_MASK = (1 << 24) - 1 };
    SbPool *pool = observed->pool;
    const SbObservation *seen = &observed->seen;
    const char *actions[2];
    SbSite sites[2];
    for (int i = 0; i < 2; i++) {
        actions[i] = seen->pair.writes[i] ? "write" : "read";
        sites[i] = site_at(observed, (SbInstructionSpan){seen->pair.instructions[i], seen->pair.instructions[i]},
                           sb_pool_printf(pool, "%s by thread %u of block %u, in %s", actions[i], seen->pair.threads[i],
                                          seen->pair.blocks[i], launch_text(observed)));
    }
    bool is_note = seen->pair.standing > SB_PAIR_IS_CONFIRMED;
    const char *where = seen->pair.is_shared
                            ? sb_pool_printf(pool, "shared memory at 0x%" PRIx64, seen->address & SHARED_OFFSET_MASK)
                            : sb_monitored_byte_name(pool, observed->process, seen->address);
    report(observed, (SbFinding){SB_CAUSE_DATA_RACE, is_note, sites, 2,
                                 seen->pair.is_shared
                                     ? "shared memory"
                                     : sb_monitored_memory_name(pool, observed->process, seen->address, &(uint64_t){0}),
                                 sb_pool_printf(pool, "unordered %s and %s of %s", actions[0], actions[1], where),
                                 why_pair(seen), .repair = is_note ? NULL : repair_of_pair(observed)});
    if (seen->pair.standing == SB_PAIR_IS_UNCONFIRMED)
        reduce(observed->process->server, observed->variant,
               "a pair of its accesses may race, which only the simulator could settle, given PTX");
}

static void tell_undefined_read(const Observed *observed)
{
    static const char *const reasons[] = {
        [SB_UNDEFINED_IS_DOWNLOADED] = "in a replay with poison there, what the host gets is different",
        [SB_UNDEFINED_DECIDES_ADDRESS] = "in a replay with poison there, the kernel goes to other addresses",
        [SB_UNDEFINED_STOPS_KERNEL] = "in a replay with poison there, the kernel faults or does not end",
        [SB_UNDEFINED_IS_LOST] = "poison there changes the kernel's outputs, but could not be followed to the host",
        [SB_UNDEFINED_IS_UNTESTED] = "the launch could not be replayed, so whether the value matters is not known",
    };
    SbPool *pool = observed->pool;
    SbProcess *process = observed->process;
    const SbObservation *seen = &observed->seen;
    SbHandle allocation = seen->undefined.allocation_stack;
    bool is_note = seen->undefined.fate >= SB_UNDEFINED_IS_LOST;
    bool is_tensor = allocation && sb_host_stack(process, allocation)->is_pytorch;
    SbSite sites[3] = {
        site_at(observed, seen->undefined.instructions, sb_pool_printf(pool, "read by %s", launch_text(observed)))};
    size_t count = 1;
    if (allocation)
        sites[count++] = sb_host_site(process, allocation, "allocation");
    if (seen->undefined.other_stack)
        sites[count++] = sb_host_site(process, seen->undefined.other_stack, "copy to the host");
    const char *subject = allocation ? sb_pool_printf(pool, "the %s from %s", is_tensor ? "tensor" : "allocation",
                                                      sb_host_line_text(pool, process, allocation))
                                     : "device memory";
    const char *repair = is_tensor ? "make it with torch.zeros in place of torch.empty, or write all of it first"
                                   : "set it with cudaMemset, or write all of it first";
    report(observed, (SbFinding){SB_CAUSE_UNINITIALIZED_READ, is_note, sites, count, subject,
                                 sb_pool_printf(pool, "bytes of %s are read, though nothing has written them", subject),
                                 reasons[MIN(seen->undefined.fate, SB_UNDEFINED_IS_UNTESTED)],
                                 .repair = is_note ? NULL : repair});
}

static void tell_overrun(const Observed *observed)
{
    SbPool *pool = observed->pool;
    const SbObservation *seen = &observed->seen;
    uint64_t start, end = seen->overrun.allocation_end;
    const char *name = sb_monitored_memory_name(pool, observed->process, end - 1, &start);
    SbSite site =
        site_at(observed, seen->overrun.instructions, sb_pool_printf(pool, "write by %s", launch_text(observed)));
    const char *message =
        start ? sb_pool_printf(pool, "write to byte %" PRIu64 " of %s, which has %" PRIu64 " bytes",
                               seen->address - start, name, end - start)
              : sb_pool_printf(pool, "write to address 0x%" PRIx64 ", past the end of an allocation", seen->address);
    report(observed, (SbFinding){SB_CAUSE_ILLEGAL_ACCESS, false, &site, 1, name, message,
                                 .repair = "compare the index with the array's length, or allocate more"});
}

static void tell_fault(const Observed *observed)
{
    SbSite site = site_at(observed, (SbInstructionSpan){0}, "launch");
    observed->process->monitored->has_told_fault = true;
    report(observed, (SbFinding){observed->seen.is_assert ? SB_CAUSE_ASSERT : SB_CAUSE_ILLEGAL_ACCESS, .sites = &site,
                                 .site_count = 1, .message = observed->text,
                                 .repair = "`samebits check --backend sim`, or compute-sanitizer, finds the line"});
}

static void tell_unseen(const Observed *observed)
{
    SbProgramVariant *variant = observed->variant;
    variant->result.kernel.launches += observed->seen.count;
    variant->monitored.unseen += observed->seen.count;
    if (variant->is_chosen)
        sb_program_skip(observed->process->server, variant, *observed->text ? observed->text : RESTING,
                        observed->seen.count);
}

static void tell_uncaptured(const Observed *observed)
{
    SbCaptureSink sink = observed->process->server->settings.capture;
    const SbVariantResult *result = &observed->variant->result;
    if (sink.take)
        sink.take(sink.context,
                  &(SbCapturedLaunch){result->name, result->kernel.launches - 1, .obstacle = observed->text});
}

static void tell(const Observed *observed)
{
    SbServer *server = observed->process->server;
    switch (observed->seen.kind) {
    case SB_SEEN_SKIPPED:
        reduce(server, observed->variant, observed->text);
        return;
    case SB_SEEN_RESTING:
        return tell_unseen(observed);
    case SB_SEEN_UNREPLAYED:
        tell_uncaptured(observed);
        return reduce(server, observed->variant,
                      sb_pool_printf(observed->pool, "a launch could not be replayed, since %s", observed->text));
    case SB_SEEN_UNCAPTURED:
        return tell_uncaptured(observed);
    case SB_SEEN_RACE_CHECK:
        return sb_count_race_check(observed->process, observed->kernel, observed->variant, observed->request->stack,
                                   *observed->text ? observed->text : NULL);
    case SB_SEEN_RACING_PAIR:
        return tell_pair(observed);
    case SB_SEEN_UNDEFINED_READ:
        return tell_undefined_read(observed);
    case SB_SEEN_OVERRUN:
        return tell_overrun(observed);
    case SB_SEEN_FAULT:
        return tell_fault(observed);
    }
}

void sb_serve_observe(SbServedCall *call)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    SbProcess *process = call->process;
    const SbDeviceRequest *request = &call->request;
    size_t size;
    const char *payload = g_bytes_get_data(call->payload, &size);
    Observed observed = {pool, process, .request = request, .text = payload + MIN(size, sizeof observed.seen)};
    memcpy(&observed.seen, payload, MIN(size, sizeof observed.seen));
    observed.kernel = request->id - 1 < process->kernels->len ? process->kernels->pdata[request->id - 1] : NULL;
    if (!observed.kernel)
        return sb_program_skip(process->server, sb_program_variant(process->server, "a copy", false, request->marking),
                               observed.text, observed.seen.count);
    observed.variant = sb_monitored_variant(process, observed.kernel, request->marking);
    tell(&observed);
    /* The monitor's limits are in the one list whatever else has reduced the check. */
    if (observed.seen.kind == SB_SEEN_SKIPPED && observed.variant->is_chosen &&
        strcmp(observed.variant->result.checks.races_detail, observed.text) != 0)
        sb_program_skip(process->server, observed.variant, observed.text, observed.seen.count);
}

void sb_serve_device_failed(SbServedCall *call)
{
    SbServer *server = call->process->server;
    if (!call->process->monitored->has_told_fault)
        sb_result_problem(server->pool, server->result,
                          "a launch that was not checked has failed (%s); --every-launch tells which",
                          (const char *)g_bytes_get_data(call->payload, NULL));
    call->process->monitored->has_told_fault = true;
}
