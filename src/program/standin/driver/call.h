/* What every call of the driver API starts with. One lock guards all of the driver's state. A call holds it throughout,
 * except across a request that can block; what the call had looked up before that may be gone afterwards. */
#pragma once

#include <stdlib.h>
#include <string.h>

#include "base/without_glib.h"
#include "program/standin/driver/api.h"
#include "program/standin/process/connection.h"
#include "program/standin/process/stack.h"

#define TRY(call)                  \
    do {                           \
        CUresult failure = (call); \
        if (failure)               \
            return failure;        \
    } while (0)
#define REQUIRE_ELSE(condition, error) \
    do {                               \
        if (!(condition))              \
            return (error);            \
    } while (0)
#define REQUIRE(condition) REQUIRE_ELSE(condition, CUDA_ERROR_INVALID_VALUE)
/* Reports `what` by name unless the condition holds. */
#define SUPPORT_ONLY(condition, what) REQUIRE_ELSE(condition, sb_standin_unsupported(what))
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* Takes the lock until the function returns, and fails before cuInit. Calls may nest. */
#define ENTER()                                                                   \
    __attribute__((cleanup(sb_cu_leave))) const CUresult entered = sb_cu_enter(); \
    TRY(entered)
CUresult sb_cu_enter(void);
void sb_cu_leave(const CUresult *entered);

/* Lets other threads in. The result is for sb_cu_relock. */
unsigned sb_cu_unlock(void);
void sb_cu_relock(unsigned depth);

/* For a request with no payload in either direction. */
CUresult sb_cu_ask(SbDeviceRequest request);
/* Releases the lock meanwhile. */
CUresult sb_cu_ask_blocking(SbExchange *exchange);
CUresult sb_cu_wait(SbWaitTarget target, SbHandle id, bool only_asks);

/* Never the same for two threads. */
uint64_t sb_cu_thread(void);

static inline CUresult sb_cu_check_device(CUdevice device)
{
    return (uint32_t)device < sb_standin_facts()->device_count ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}
