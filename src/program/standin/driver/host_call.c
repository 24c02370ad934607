#include "program/standin/driver/host_call.h"

#include <pthread.h>
#include <semaphore.h>

#include "program/standin/process/host_memory.h"

typedef struct {
    SbHandle id;
    SbCuHostCall call;
} PendingCall;

static SbCuVector pending;

static CUresult run_pending(SbHandle id)
{
    ENTER();
    PendingCall *due = NULL;
    SB_CU_EACH (PendingCall, each, pending)
        if (each->id == id) {
            due = each;
            break;
        }
    REQUIRE(due);
    unsigned depth = sb_cu_unlock();
    sb_host_memory_enter_call(id);
    if (due->call.callback)
        due->call.callback(due->call.stream, sb_standin_sticky_error(), due->call.data);
    else if (!sb_standin_sticky_error())
        due->call.function(due->call.data);
    sb_host_memory_enter_call(0);
    sb_cu_relock(depth);
    sb_cu_vector_remove(&pending, due);
    free(due);
    return CUDA_SUCCESS;
}

static void *serve(void *unused)
{
    sb_cu_in_host_call = true;
    for (SbHandle id = 0;; run_pending(id)) {
        SbExchange exchange = {.request = {.ask = SB_ASK_NEXT_HOST_CALL, .id = id}};
        sb_standin_ask(&exchange);
        id = exchange.reply.value;
        if (!id)
            return unused;
    }
}

CUresult sb_cu_host_call_run(const SbCuHostCall *call, SbCuPlace place)
{
    static SbHandle latest;
    if (!latest) {
        pthread_t thread;
        REQUIRE_ELSE(pthread_create(&thread, NULL, serve, NULL) == 0, CUDA_ERROR_OPERATING_SYSTEM);
        pthread_detach(thread);
    }
    latest++;
    TRY(sb_cu_ask(sb_cu_request(SB_ASK_HOST_CALL, latest, place)));
    sb_cu_vector_add(&pending, sb_cu_duplicate(&(PendingCall){latest, *call}, sizeof(PendingCall)));
    return CUDA_SUCCESS;
}

static void post(CUstream stream, CUresult status, void *semaphore)
{
    (void)stream, (void)status;
    sem_post(semaphore);
}

CUresult sb_cu_host_calls_finish(SbCuPlace place)
{
    if (!pending.count)
        return CUDA_SUCCESS;
    sem_t reached;
    sem_init(&reached, 0, 0);
    TRY(sb_cu_host_call_run(&(SbCuHostCall){.callback = post, .data = &reached}, place));
    unsigned depth = sb_cu_unlock();
    while (sem_wait(&reached) != 0)
        continue;
    sb_cu_relock(depth);
    return CUDA_SUCCESS;
}
