/* Loads a tool's library as the driver does, and makes CUPTI's callbacks to it. */
#pragma once

#include "program/standin/driver/api.h"

#include <cupti_callbacks.h>
#include <stdatomic.h>
#include <stdbool.h>

typedef struct CUpti_Subscriber_st {
    CUpti_CallbackFunc callback; /* NULL until there is one */
    void *data;
    atomic_bool sees_modules, sees_contexts;
} SbCuSubscriber;

extern SbCuSubscriber sb_cu_subscriber;
extern _Thread_local bool sb_cu_is_injecting;

/* Calls the InitializeInjection of the library that CUDA_INJECTION64_PATH names, once in a process. */
void sb_cu_inject(void);

/* `index` is the function's in sb_cu_exports. The second returns `result`. */
void sb_cu_notify_entry(size_t index, const void *params);
CUresult sb_cu_notify_exit(size_t index, const void *params, CUresult result);

/* `images` is the payload of SB_ASK_LOAD_MODULE. A module without machine code is not announced. */
void sb_cu_notify_module_loaded(CUcontext context, const void *images, size_t size);
void sb_cu_notify_context_ending(CUcontext context);
