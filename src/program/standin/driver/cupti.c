/* As much of CUPTI as the tracer uses. A function's callback id is its index plus one, and not CUPTI's number; the
 * tracer goes by their names. So only the injected library may subscribe. */
#include "program/standin/driver/callbacks.h"
#include "program/standin/driver/exports.h"
#include "program/standin/process/connection.h"

/* NULL for a callback that is never made. */
static atomic_bool *switch_of(CUpti_CallbackDomain domain, CUpti_CallbackId id)
{
    if (domain == CUPTI_CB_DOMAIN_DRIVER_API)
        return id - 1 < sb_cu_export_count ? &sb_cu_callback_enabled[id - 1] : NULL;
    if (domain == CUPTI_CB_DOMAIN_RESOURCE && id == CUPTI_CBID_RESOURCE_MODULE_LOADED)
        return &sb_cu_subscriber.sees_modules;
    if (domain == CUPTI_CB_DOMAIN_RESOURCE && id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING)
        return &sb_cu_subscriber.sees_contexts;
    return NULL;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *handle, CUpti_CallbackFunc callback, void *data)
{
    if (sb_cu_subscriber.callback)
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    if (!sb_cu_is_injecting) {
        sb_standin_unsupported("cuptiSubscribe");
        return CUPTI_ERROR_NOT_SUPPORTED;
    }
    sb_cu_subscriber.callback = callback;
    sb_cu_subscriber.data = data;
    *handle = &sb_cu_subscriber;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle handle, CUpti_CallbackDomain domain,
                                CUpti_CallbackId id)
{
    if (handle != &sb_cu_subscriber || !switch_of(domain, id))
        return CUPTI_ERROR_INVALID_PARAMETER;
    *switch_of(domain, id) = enable;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackState(uint32_t *enabled, CUpti_SubscriberHandle handle, CUpti_CallbackDomain domain,
                                  CUpti_CallbackId id)
{
    if (handle != &sb_cu_subscriber || !switch_of(domain, id))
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
