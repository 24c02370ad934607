/* NVTX's way in. It has a lock of its own, so that marking a range never waits for a replay. */
#include "tracer/program/nvtx.h"

#include <pthread.h>
#include <stdio.h>

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include "tracer/tracer.h"

enum { LONGEST_PATH = 512, MOST_LEVELS = 64 };

typedef struct {
    char path[LONGEST_PATH];
    SbTextId logged; /* 0 if the path has changed since */
} Ranges;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Ranges latest;
static _Thread_local Ranges own;
static _Thread_local size_t lengths[MOST_LEVELS];
static _Thread_local int level;

static void publish(void)
{
    own.logged = 0;
    pthread_mutex_lock(&lock);
    latest = own;
    pthread_mutex_unlock(&lock);
}

static int push_text(const char *text)
{
    size_t length = strlen(own.path);
    if (level < MOST_LEVELS) {
        lengths[level] = length;
        snprintf(own.path + length, sizeof own.path - length, "%s%s", length ? " > " : "", text ? text : "");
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
        own.path[lengths[level]] = '\0';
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
    return (nvtxDomainHandle_t)&latest;
}

SbTextId sb_nvtx_range(void)
{
    pthread_mutex_lock(&lock);
    Ranges *ranges = level > 0 ? &own : &latest;
    if (!ranges->logged && *ranges->path)
        ranges->logged = sb_log_passing_text(ranges->path);
    SbTextId id = ranges->logged;
    pthread_mutex_unlock(&lock);
    return id;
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
