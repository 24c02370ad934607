#include "program/standin/driver/work.h"

CUresult sb_cu_work_run(const SbCuWork *work, SbCuPlace place)
{
    SbCuCallForm form = place.graph_stack ? SB_CU_NEVER_WAITS : SB_CU_ASYNCHRONOUS;
    switch (work->type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
        return sb_cu_launch_run(&work->launch, place);
    case CU_GRAPH_NODE_TYPE_MEMCPY:
        return sb_cu_copy_run(&work->copy, form, place);
    case CU_GRAPH_NODE_TYPE_MEMSET:
        return sb_cu_fill_run(&work->fill, form, place);
    case CU_GRAPH_NODE_TYPE_HOST:
        return sb_cu_host_call_run(&work->host, place);
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT: {
        FIND(SbCuEvent, event, sb_cu_event_kind, work->event);
        return work->type == CU_GRAPH_NODE_TYPE_WAIT_EVENT ? sb_cu_event_await(event, place)
                                                           : sb_cu_event_record(event, place);
    }
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
        return sb_cu_acquire(work->memory.dptr, place);
    case CU_GRAPH_NODE_TYPE_MEM_FREE:
        return sb_cu_release(work->memory.dptr, place);
    case CU_GRAPH_NODE_TYPE_BATCH_MEM_OP:
        return sb_cu_batch_run(&work->batch, place);
    default:
        return CUDA_SUCCESS;
    }
}
