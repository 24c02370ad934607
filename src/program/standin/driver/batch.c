#include "program/standin/driver/batch.h"

enum { MOST_OPERATIONS = 256 };

static bool is_wait(CUstreamBatchMemOpType type)
{
    return type == CU_STREAM_MEM_OP_WAIT_VALUE_32 || type == CU_STREAM_MEM_OP_WAIT_VALUE_64;
}

static uint32_t size_of(CUstreamBatchMemOpType type)
{
    return type == CU_STREAM_MEM_OP_WAIT_VALUE_32 || type == CU_STREAM_MEM_OP_WRITE_VALUE_32   ? 4
           : type == CU_STREAM_MEM_OP_WAIT_VALUE_64 || type == CU_STREAM_MEM_OP_WRITE_VALUE_64 ? 8
                                                                                               : 0;
}

CUresult sb_cu_batch_check(const CUDA_BATCH_MEM_OP_NODE_PARAMS *batch)
{
    REQUIRE(batch->paramArray && batch->count && batch->count <= MOST_OPERATIONS && batch->flags == 0);
    for (unsigned i = 0; i < batch->count; i++) {
        const CUstreamBatchMemOpParams *operation = &batch->paramArray[i];
        CUstreamBatchMemOpType type = operation->operation;
        if (type == CU_STREAM_MEM_OP_BARRIER)
            continue;
        SUPPORT_ONLY(type != CU_STREAM_MEM_OP_FLUSH_REMOTE_WRITES, "CU_STREAM_MEM_OP_FLUSH_REMOTE_WRITES");
        uint32_t size = size_of(type), flags = operation->waitValue.flags;
        REQUIRE(size && operation->waitValue.address % size == 0 &&
                sb_cu_is_allocated(operation->waitValue.address, size));
        if (is_wait(type))
            SUPPORT_ONLY(!(flags & CU_STREAM_WAIT_VALUE_FLUSH), "cuStreamWaitValue with CU_STREAM_WAIT_VALUE_FLUSH");
        else
            SUPPORT_ONLY(flags != CU_STREAM_WRITE_VALUE_NO_MEMORY_BARRIER,
                         "cuStreamWriteValue with CU_STREAM_WRITE_VALUE_NO_MEMORY_BARRIER");
        REQUIRE(flags <= (is_wait(type) ? CU_STREAM_WAIT_VALUE_NOR : 0));
    }
    return CUDA_SUCCESS;
}

/* A barrier adds nothing, since every write has one. */
CUresult sb_cu_batch_run(const CUDA_BATCH_MEM_OP_NODE_PARAMS *batch, SbCuPlace place)
{
    for (unsigned i = 0; i < batch->count; i++) {
        const struct CUstreamMemOpWaitValueParams_st *operation = &batch->paramArray[i].waitValue;
        uint32_t size = size_of(operation->operation);
        if (!size)
            continue;
        uint64_t value = size == 4 ? operation->value : operation->value64;
        SbDeviceRequest request =
            sb_cu_request(is_wait(operation->operation) ? SB_ASK_WAIT_VALUE : SB_ASK_FILL, 0, place);
        if (request.ask == SB_ASK_FILL) {
            request.copy = (SbCopyRequest){.to.address = operation->address,
                                           .width = size,
                                           .height = 1,
                                           .depth = 1,
                                           .pattern = value,
                                           .pattern_size = size,
                                           .is_flag = true};
        } else {
            request.until.address = operation->address;
            request.until.value = value;
            request.until.size = size;
            request.until.test = operation->flags;
        }
        TRY(sb_cu_ask(request));
    }
    return CUDA_SUCCESS;
}
