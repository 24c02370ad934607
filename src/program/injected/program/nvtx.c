/* NVTX's way in. It has a lock of its own, so that marking a range never waits for a replay. */
#include "program/injected/program/nvtx.h"

#include <pthread.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include "program/injected/program/marking.h"
#include "program/injected/tracer.h"

#define SEPARATOR " > "

enum { LONGEST_PATH = 512, MOST_LEVELS = 64 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char main_path[LONGEST_PATH];

static _Thread_local char own_path[LONGEST_PATH];
static _Thread_local size_t lengths[MOST_LEVELS];
static _Thread_local int level;

static bool is_main_thread(void)
{
    static _Thread_local int answer;
    if (!answer)
        answer = syscall(SYS_gettid) == getpid() ? 1 : -1;
    return answer > 0;
}

static void publish(void)
{
    if (!is_main_thread())
        return;
    pthread_mutex_lock(&lock);
    memcpy(main_path, own_path, sizeof main_path);
    pthread_mutex_unlock(&lock);
}

static int push_text(const char *text)
{
    size_t length = strlen(own_path);
    if (level < MOST_LEVELS) {
        lengths[level] = length;
        snprintf(own_path + length, sizeof own_path - length, "%s%s", length ? SEPARATOR : "", text ? text : "");
        publish();
    }
    return level++;
}

static int push_wide(const wchar_t *text)
{
    char narrow[LONGEST_PATH] = "";
    snprintf(narrow, sizeof narrow, "%ls", text ? text : L"");
    return push_text(narrow);
}

static int push_event(const nvtxEventAttributes_t *event)
{
    int32_t type = event ? event->messageType : NVTX_MESSAGE_UNKNOWN;
    if (type == NVTX_MESSAGE_TYPE_UNICODE)
        return push_wide(event->message.unicode);
    if (type == NVTX_MESSAGE_TYPE_REGISTERED)
        return push_text((const char *)event->message.registered);
    return push_text(type == NVTX_MESSAGE_TYPE_ASCII ? event->message.ascii : NULL);
}

static int pop(void)
{
    if (level == 0)
        return -1;
    if (--level < MOST_LEVELS) {
        own_path[lengths[level]] = '\0';
        publish();
    }
    return level;
}

static int push_in_domain(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *event)
{
    (void)domain;
    return push_event(event);
}

static int pop_in_domain(nvtxDomainHandle_t domain)
{
    (void)domain;
    return pop();
}

static nvtxStringHandle_t register_text(nvtxDomainHandle_t domain, const char *text)
{
    (void)domain;
    return text ? sb_duplicate(text, strlen(text) + 1) : NULL;
}

/* Some libraries mark nothing until they are given a domain. */
static nvtxDomainHandle_t create_domain(const char *name)
{
    (void)name;
    return (nvtxDomainHandle_t)&lock;
}

/* A region is a range too, so that findings name it. */
void samebits_region_enter(const char *name)
{
    push_text(name);
    sb_marking_enter();
}

void samebits_region_leave(void)
{
    sb_marking_leave();
    pop();
}

SbTextId sb_nvtx_range(void)
{
    static char logged[2 * LONGEST_PATH + sizeof SEPARATOR];
    static SbTextId id;
    char path[sizeof logged];
    const char *inner = is_main_thread() ? "" : own_path;
    pthread_mutex_lock(&lock);
    stpcpy(stpcpy(stpcpy(path, main_path), *main_path && *inner ? SEPARATOR : ""), inner);
    pthread_mutex_unlock(&lock);
    if (strcmp(path, logged) != 0) {
        memcpy(logged, path, sizeof logged);
        id = *path ? sb_log_passing_text(path) : 0;
    }
    return id;
}

void sb_nvtx_after_fork(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table);

/* Called once for each library that has its own copy of NVTX. */
int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table)
{
    static const struct {
        NvtxCallbackModule module;
        unsigned id;
        NvtxFunctionPointer function;
    } handlers[] = {
        {NVTX_CB_MODULE_CORE, NVTX_CBID_CORE_RangePushA, (NvtxFunctionPointer)push_text},
        {NVTX_CB_MODULE_CORE, NVTX_CBID_CORE_RangePushW, (NvtxFunctionPointer)push_wide},
        {NVTX_CB_MODULE_CORE, NVTX_CBID_CORE_RangePushEx, (NvtxFunctionPointer)push_event},
        {NVTX_CB_MODULE_CORE, NVTX_CBID_CORE_RangePop, (NvtxFunctionPointer)pop},
        {NVTX_CB_MODULE_CORE2, NVTX_CBID_CORE2_DomainRangePushEx, (NvtxFunctionPointer)push_in_domain},
        {NVTX_CB_MODULE_CORE2, NVTX_CBID_CORE2_DomainRangePop, (NvtxFunctionPointer)pop_in_domain},
        {NVTX_CB_MODULE_CORE2, NVTX_CBID_CORE2_DomainRegisterStringA, (NvtxFunctionPointer)register_text},
        {NVTX_CB_MODULE_CORE2, NVTX_CBID_CORE2_DomainCreateA, (NvtxFunctionPointer)create_domain},
    };
    const NvtxExportTableCallbacks *callbacks = get_table(NVTX_ETID_CALLBACKS);
    for (size_t i = 0; callbacks && i < SB_LENGTH(handlers); i++) {
        NvtxFunctionTable table;
        unsigned size;
        if (callbacks->GetModuleFunctionTable(handlers[i].module, &table, &size) && handlers[i].id < size)
            *table[handlers[i].id] = handlers[i].function;
    }
    return callbacks != NULL;
}
