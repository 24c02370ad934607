#include "program/standin/driver/call.h"

#include <pthread.h>
#include <stdatomic.h>

#include "program/standin/driver/callbacks.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local unsigned lock_depth;
static atomic_bool initialized;

CUresult cuInit(unsigned flags)
{
    REQUIRE(flags == 0);
    REQUIRE_ELSE(sb_standin_facts(), initialized ? CUDA_ERROR_NOT_INITIALIZED : CUDA_ERROR_NO_DEVICE);
    initialized = true;
    sb_cu_inject();
    return CUDA_SUCCESS;
}

/* A forked child has no device, and must not touch a lock that one of its parent's threads may have held. */
CUresult sb_cu_enter(void)
{
    REQUIRE_ELSE(initialized && sb_standin_facts(), CUDA_ERROR_NOT_INITIALIZED);
    if (lock_depth++ == 0)
        pthread_mutex_lock(&lock);
    return CUDA_SUCCESS;
}

void sb_cu_leave(const CUresult *entered)
{
    if (*entered == CUDA_SUCCESS && --lock_depth == 0)
        pthread_mutex_unlock(&lock);
}

unsigned sb_cu_unlock(void)
{
    unsigned depth = lock_depth;
    lock_depth = 0;
    pthread_mutex_unlock(&lock);
    return depth;
}

void sb_cu_relock(unsigned depth)
{
    pthread_mutex_lock(&lock);
    lock_depth = depth;
}

CUresult sb_cu_ask(SbDeviceRequest request)
{
    return sb_standin_ask(&(SbExchange){.request = request});
}

CUresult sb_cu_ask_blocking(SbExchange *exchange)
{
    unsigned depth = sb_cu_unlock();
    CUresult status = sb_standin_ask(exchange);
    sb_cu_relock(depth);
    return status;
}

CUresult sb_cu_wait(SbWaitTarget target, SbHandle id, bool only_asks)
{
    return sb_cu_ask_blocking(&(SbExchange){
        .request = {.ask = SB_ASK_WAIT, .id = id, .stack = sb_standin_stack(), .wait = {target, only_asks}}});
}

uint64_t sb_cu_thread(void)
{
    static _Atomic uint64_t count;
    static _Thread_local uint64_t number;
    if (!number)
        number = ++count;
    return number;
}
