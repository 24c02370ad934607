/* An access to a watched page faults, and is reported. If the device calls the whole page safe, the page is opened
 * until the next operation. If not, it is open for that one instruction, and other threads go unseen that long. */
#include "program/standin/process/host_access.h"

#include <pthread.h>

#include "program/standin/process/connection.h"
#include "program/standin/process/pages.h"
#include "program/standin/process/signals.h"
#include "program/standin/process/stack.h"
#include "program/standin/process/watch.h"

enum { KEPT_ANSWERS = 8, MOST_STEP_PAGES = 64 };

typedef enum { FAULT_READ, FAULT_WRITE, FAULT_ATOMIC, FAULT_FETCH } FaultKind;

typedef struct {
    SbSafeRanges safe;
    uint64_t version;
    SbHandle call;
} Answer;

/* A child may fault before it has dropped its parent's connection. */
static pid_t watching_process;

static _Thread_local struct {
    SbHandle call;
    volatile bool reporting;
    Answer answers[KEPT_ANSWERS];
    unsigned answer_count;
    uint64_t retried_address, retried_changes;
} thread;

#if defined(__x86_64__)
enum { ERROR_WRITE = 1 << 1, ERROR_FETCH = 1 << 4, TRAP_FLAG = 1 << 8 };

/* A gather touches a page or two for each of its elements. */
static _Thread_local uint64_t stepped[MOST_STEP_PAGES];
static _Thread_local unsigned stepped_count, steps_awaited;

/* It has a lock prefix, or is an exchange. */
static bool is_atomic(const uint8_t *instruction)
{
    enum { LOCK = 0xf0, OPERAND_SIZE = 0x66, REX = 0x40, EXCHANGE = 0x86 };
    instruction += *instruction == OPERAND_SIZE;
    instruction += (*instruction & 0xf0) == REX;
    return *instruction == LOCK || (*instruction & ~1) == EXCHANGE;
}

static FaultKind fault_kind(const ucontext_t *context)
{
    greg_t error = context->uc_mcontext.gregs[REG_ERR];
    if (error & ERROR_FETCH)
        return FAULT_FETCH;
    if (!(error & ERROR_WRITE))
        return FAULT_READ;
    return is_atomic(sb_pointer_at(context->uc_mcontext.gregs[REG_RIP])) ? FAULT_ATOMIC : FAULT_WRITE;
}

static void release_stepped(void)
{
    while (stepped_count > 0) {
        uint64_t address = stepped[--stepped_count];
        sb_watch_release((SbByteRange){address, address + 1});
    }
}

static void let_through(uint64_t address, ucontext_t *context)
{
    if (stepped_count == MOST_STEP_PAGES)
        release_stepped();
    sb_watch_hold((SbByteRange){address, address + 1});
    stepped[stepped_count++] = address;
    /* The program's handler of another signal may run, and fault, before the instruction does. */
    steps_awaited += !(context->uc_mcontext.gregs[REG_EFL] & TRAP_FLAG);
    context->uc_mcontext.gregs[REG_EFL] |= TRAP_FLAG;
}

static bool end_step(ucontext_t *context)
{
    if (steps_awaited == 0 || !(context->uc_mcontext.gregs[REG_EFL] & TRAP_FLAG))
        return false;
    steps_awaited--;
    context->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
    release_stepped();
    return true;
}
#elif defined(__aarch64__)
enum { CLASS_SHIFT = 26, CLASS_MASK = 0x3f, CLASS_DATA_ABORT = 0x24, SYNDROME_WRITE = 1 << 6 };

/* Arm ARM, "Loads and Stores": the classes of exclusive accesses with compare-and-swap, and of atomic operations. */
static bool is_atomic(const uint32_t *instruction)
{
    return (*instruction & 0x3f000000) == 0x08000000 || (*instruction & 0x3f200c00) == 0x38200000;
}

static FaultKind fault_kind(const ucontext_t *context)
{
    const struct _aarch64_ctx *record = (const void *)context->uc_mcontext.__reserved;
    while (record->magic && record->magic != ESR_MAGIC)
        record = (const void *)((const char *)record + record->size);
    uint64_t syndrome = record->magic ? ((const struct esr_context *)record)->esr : 0;
    if ((syndrome >> CLASS_SHIFT & CLASS_MASK) != CLASS_DATA_ABORT)
        return FAULT_FETCH;
    if (!(syndrome & SYNDROME_WRITE))
        return FAULT_READ;
    return is_atomic(sb_pointer_at(context->uc_mcontext.pc)) ? FAULT_ATOMIC : FAULT_WRITE;
}

/* A process cannot step itself here, so the page stays open until the next operation. */
static void let_through(uint64_t address, ucontext_t *context)
{
    (void)context;
    SbByteRange page = sb_pages_around((SbByteRange){address, address + 1});
    sb_watch_open(address, true, (SbSafeRanges){page, page}, sb_watch_version());
}

static bool end_step(ucontext_t *context)
{
    (void)context;
    return false;
}
#else
#error "The stand-in supports x86-64 and AArch64."
#endif

/* The stand-in's own accesses, while it talks to the device, are to data that only shares a page with watched bytes. */
static bool can_report(void)
{
    return !thread.reporting && !sb_standin_is_asking() && getpid() == watching_process;
}

static Answer ask_about(SbByteRange bytes, FaultKind kind, SbHandle (*take_stack)(void))
{
    Answer answer = {.version = sb_watch_version(), .call = thread.call};
    thread.reporting = true;
    SbExchange exchange = {
        .request = {.ask = SB_ASK_HOST_ACCESS,
                    .id = thread.call,
                    .stack = take_stack(),
                    .access = {bytes.start, bytes.end - bytes.start, kind != FAULT_READ, kind == FAULT_ATOMIC}},
        .answer = &answer.safe,
        .answer_size = sizeof answer.safe};
    sb_standin_ask(&exchange);
    thread.reporting = false;
    if (exchange.reply.watch_count != SB_WATCHES_UNCHANGED)
        answer.version = exchange.reply.watch_version;
    return answer;
}

static Answer report_fault(SbByteRange byte, FaultKind kind)
{
    for (size_t i = 0; i < KEPT_ANSWERS; i++) {
        const Answer *kept = &thread.answers[i];
        if (kept->version == sb_watch_version() && kept->call == thread.call &&
            sb_bytes_cover(kind != FAULT_READ ? kept->safe.writes : kept->safe.reads, byte))
            return *kept;
    }
    Answer answer = ask_about(byte, kind, sb_standin_interrupted_stack);
    thread.answers[thread.answer_count++ % KEPT_ANSWERS] = answer;
    return answer;
}

/* Another thread may have opened the page since the fault. It is the program's own if it comes again, unchanged. */
static bool deserves_retry(uint64_t address)
{
    uint64_t changes = sb_watch_changes();
    bool retries = address != thread.retried_address || changes != thread.retried_changes;
    thread.retried_address = address;
    thread.retried_changes = changes;
    return retries;
}

static bool filter_signal(int number, const siginfo_t *info, ucontext_t *context)
{
    if (number == SIGTRAP)
        return info->si_code == TRAP_TRACE && end_step(context);
    if (info->si_code != SEGV_ACCERR || fault_kind(context) == FAULT_FETCH)
        return false;
    SbByteRange byte = sb_bytes_at(info->si_addr, 1);
    bool writes = fault_kind(context) != FAULT_READ;
    SbWatchedRange watch;
    if (!sb_watch_find(byte, &watch) || !(writes || watch.reads_too))
        return deserves_retry(byte.start);
    if (can_report()) {
        Answer answer = report_fault(byte, fault_kind(context));
        if (sb_watch_open(byte.start, writes, answer.safe, answer.version))
            return true;
    }
    let_through(byte.start, context);
    return true;
}

static void install_handler(void)
{
    watching_process = getpid();
    sb_signals_filter(filter_signal);
}

void sb_host_access_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install_handler);
}

void sb_host_access_report(SbByteRange bytes, bool writes)
{
    for (SbWatchedRange watch; can_report() && sb_watch_find(bytes, &watch); bytes.start = watch.pages.end)
        if (writes || watch.reads_too)
            ask_about(sb_bytes_common(bytes, watch.pages), writes ? FAULT_WRITE : FAULT_READ, sb_standin_stack);
}

/* What is safe for a host call need not be safe for the host, nor the other way round. */
void sb_host_access_attribute_to(SbHandle call)
{
    thread.call = call;
    if (sb_watch_any())
        sb_watch_close_opened();
}
