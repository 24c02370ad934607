#include "program/standin/driver/callbacks.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

#include "program/standin/process/connection.h"

SbCuSubscriber sb_cu_subscriber;
_Thread_local bool sb_cu_is_injecting;

static void load_injection(void)
{
    const char *path = getenv("CUDA_INJECTION64_PATH");
    void *library = path && *path ? dlopen(path, RTLD_NOW) : NULL;
    int (*initialize)(void) = library ? (int (*)(void))dlsym(library, "InitializeInjection") : NULL;
    sb_cu_is_injecting = true;
    if (initialize)
        initialize();
    sb_cu_is_injecting = false;
}

void sb_cu_inject(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!sb_cu_is_injecting)
        pthread_once(&once, load_injection);
}

static void notify_call(CUpti_ApiCallbackSite site, size_t index, const void *params, CUresult *result)
{
    CUpti_CallbackData call = {.callbackSite = site, .functionParams = params, .functionReturnValue = result};
    sb_cu_subscriber.callback(sb_cu_subscriber.data, CUPTI_CB_DOMAIN_DRIVER_API, index + 1, &call);
}

void sb_cu_notify_entry(size_t index, const void *params)
{
    notify_call(CUPTI_API_ENTER, index, params, NULL);
}

CUresult sb_cu_notify_exit(size_t index, const void *params, CUresult result)
{
    notify_call(CUPTI_API_EXIT, index, params, &result);
    return result;
}

static void notify_resource(CUpti_CallbackId id, CUcontext context, void *descriptor)
{
    sb_cu_subscriber.callback(sb_cu_subscriber.data, CUPTI_CB_DOMAIN_RESOURCE, id,
                              &(CUpti_ResourceData){.context = context, .resourceDescriptor = descriptor});
}

void sb_cu_notify_module_loaded(CUcontext context, const void *images, size_t size)
{
    SbExchange exchange = {.request = {.ask = SB_ASK_MACHINE_CODE, .payload_size = size}, .payload = images};
    if (sb_cu_subscriber.sees_modules && sb_standin_ask(&exchange) == CUDA_SUCCESS)
        notify_resource(
            CUPTI_CBID_RESOURCE_MODULE_LOADED, context,
            &(CUpti_ModuleResourceData){.cubinSize = exchange.reply.payload_size, .pCubin = exchange.answer});
    free(exchange.answer);
}

void sb_cu_notify_context_ending(CUcontext context)
{
    if (sb_cu_subscriber.sees_contexts)
        notify_resource(CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING, context, NULL);
}
