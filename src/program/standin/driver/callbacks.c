#include "program/standin/driver/callbacks.h"

#include <cupti_callbacks.h>
#include <dlfcn.h>
#include <pthread.h>

#include "program/standin/driver/call.h"
#include "program/standin/driver/exports.h"

/* A function's callback id is its index plus one, and not CUPTI's number; the tracer goes by their names. So only the
 * injected library may subscribe. */
static _Thread_local bool is_injecting;

static struct CUpti_Subscriber_st {
    CUpti_CallbackFunc callback;
    void *data;
    atomic_bool sees_modules, sees_contexts;
} subscriber;

static void load_injection(void)
{
    const char *path = getenv("CUDA_INJECTION64_PATH");
    void *library = path && *path ? dlopen(path, RTLD_NOW) : NULL;
    int (*initialize)(void) = library ? (int (*)(void))dlsym(library, "InitializeInjection") : NULL;
    is_injecting = true;
    if (initialize)
        initialize();
    is_injecting = false;
}

void sb_cu_inject(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!is_injecting)
        pthread_once(&once, load_injection);
}

static void notify_call(CUpti_ApiCallbackSite site, size_t index, const void *params, CUresult *result)
{
    CUpti_CallbackData call = {.callbackSite = site,
                               .functionName = sb_cu_exports[index].name,
                               .functionParams = params,
                               .functionReturnValue = result};
    subscriber.callback(subscriber.data, CUPTI_CB_DOMAIN_DRIVER_API, index + 1, &call);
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
    subscriber.callback(subscriber.data, CUPTI_CB_DOMAIN_RESOURCE, id,
                        &(CUpti_ResourceData){.context = context, .resourceDescriptor = descriptor});
}

void sb_cu_notify_module_loaded(CUcontext context, const void *images, size_t size)
{
    SbExchange exchange = {.request = {.ask = SB_ASK_MACHINE_CODE, .payload_size = size}, .payload = images};
    if (subscriber.sees_modules && sb_standin_ask(&exchange) == CUDA_SUCCESS)
        notify_resource(
            CUPTI_CBID_RESOURCE_MODULE_LOADED, context,
            &(CUpti_ModuleResourceData){.cubinSize = exchange.reply.payload_size, .pCubin = exchange.answer});
    free(exchange.answer);
}

void sb_cu_notify_context_ending(CUcontext context)
{
    if (subscriber.sees_contexts)
        notify_resource(CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING, context, NULL);
}

/* NULL for a callback that is never made. */
static atomic_bool *switch_of(CUpti_CallbackDomain domain, CUpti_CallbackId id)
{
    if (domain == CUPTI_CB_DOMAIN_DRIVER_API)
        return id - 1 < sb_cu_export_count ? &sb_cu_callback_enabled[id - 1] : NULL;
    if (domain == CUPTI_CB_DOMAIN_RESOURCE && id == CUPTI_CBID_RESOURCE_MODULE_LOADED)
        return &subscriber.sees_modules;
    if (domain == CUPTI_CB_DOMAIN_RESOURCE && id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING)
        return &subscriber.sees_contexts;
    return NULL;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *handle, CUpti_CallbackFunc callback, void *data)
{
    if (subscriber.callback)
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    if (!is_injecting) {
        sb_standin_unsupported("cuptiSubscribe");
        return CUPTI_ERROR_NOT_SUPPORTED;
    }
    subscriber.callback = callback;
    subscriber.data = data;
    *handle = &subscriber;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle handle, CUpti_CallbackDomain domain,
                                CUpti_CallbackId id)
{
    if (handle != &subscriber || !switch_of(domain, id))
        return CUPTI_ERROR_INVALID_PARAMETER;
    *switch_of(domain, id) = enable;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackState(uint32_t *enabled, CUpti_SubscriberHandle handle, CUpti_CallbackDomain domain,
                                  CUpti_CallbackId id)
{
    if (handle != &subscriber || !switch_of(domain, id))
        return CUPTI_ERROR_INVALID_PARAMETER;
    *enabled = *switch_of(domain, id);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t id, const char **name)
{
    if (domain != CUPTI_CB_DOMAIN_DRIVER_API || !switch_of(domain, id))
        return CUPTI_ERROR_INVALID_PARAMETER;
    *name = sb_cu_exports[id - 1].name;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult result, const char **text)
{
    *text = result == CUPTI_SUCCESS ? "no error" : "the simulator's CUPTI refuses the call";
    return CUPTI_SUCCESS;
}
