#include "program/standin/driver/function.h"

#include <sys/param.h>

#include "program/standin/driver/device.h"

enum { ASSUMED_REGISTERS = 32, REGISTER_UNIT = 256, SM_PARTITIONS = 4, SHARED_UNIT = 128, PORTABLE_CLUSTER = 8 };

static uint32_t registers_of(const SbKernelFormat *format)
{
    return format->registers ? format->registers : ASSUMED_REGISTERS;
}

/* A warp's registers lie in one of the SM's partitions. */
static uint32_t warps_that_registers_allow(const SbKernelFormat *format)
{
    uint32_t per_warp = sb_round_up(registers_of(format) * SB_CU_WARP_SIZE, REGISTER_UNIT);
    return SB_CU_REGISTERS_PER_SM / SM_PARTITIONS / per_warp * SM_PARTITIONS;
}

static uint32_t most_threads(const SbKernelFormat *format)
{
    uint32_t required = format->required_block[0] * format->required_block[1] * format->required_block[2];
    uint32_t declared = required ? required : format->most_threads ? format->most_threads : SB_CU_MOST_BLOCK_THREADS;
    return MIN(MIN(declared, SB_CU_MOST_BLOCK_THREADS), warps_that_registers_allow(format) * SB_CU_WARP_SIZE);
}

int sb_cu_function_attribute(const SbCuFunction *function, CUfunction_attribute attribute)
{
    if (function->settings.is_set[attribute])
        return function->settings.values[attribute];
    if (function->inherited && function->inherited->is_set[attribute])
        return function->inherited->values[attribute];
    const SbKernelFormat *format = function->format;
    const int defaults[CU_FUNC_ATTRIBUTE_MAX] = {
        [CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = most_threads(format),
        [CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES] = format->static_shared,
        [CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES] = format->constant_size,
        [CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES] = format->local_size,
        [CU_FUNC_ATTRIBUTE_NUM_REGS] = registers_of(format),
        [CU_FUNC_ATTRIBUTE_PTX_VERSION] = format->ptx_arch,
        [CU_FUNC_ATTRIBUTE_BINARY_VERSION] = sb_standin_facts()->arch,
        [CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES] = MAX(SB_CU_DEFAULT_SHARED - (int)format->static_shared, 0),
        [CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT] = CU_SHAREDMEM_CARVEOUT_DEFAULT,
        [CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET] = format->needs_cluster,
        [CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH] = format->required_cluster[0],
        [CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT] = format->required_cluster[1],
        [CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH] = format->required_cluster[2],
    };
    return defaults[attribute];
}

CUresult sb_cu_function_set(const SbKernelFormat *format, SbCuSettings *settings, CUfunction_attribute attribute,
                            int value)
{
    switch (attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
        REQUIRE(value >= 0 && (int64_t)value + format->static_shared <=
                                  sb_cu_device_attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN));
        break;
    case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT:
        REQUIRE(value >= CU_SHAREDMEM_CARVEOUT_DEFAULT && value <= CU_SHAREDMEM_CARVEOUT_MAX_SHARED);
        break;
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH:
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT:
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH:
        REQUIRE_ELSE(!format->required_cluster[0], CUDA_ERROR_NOT_PERMITTED);
        REQUIRE(value >= 0);
        break;
    case CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED:
    case CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE:
        break;
    default:
        return CUDA_ERROR_INVALID_VALUE;
    }
    settings->is_set[attribute] = true;
    settings->values[attribute] = value;
    return CUDA_SUCCESS;
}

uint32_t sb_cu_blocks_per_sm(const SbCuFunction *function, uint64_t threads, uint64_t dynamic_shared)
{
    const SbDeviceFacts *facts = sb_standin_facts();
    if (!threads || threads > most_threads(function->format) ||
        dynamic_shared > (uint64_t)sb_cu_function_attribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES))
        return 0;
    uint32_t warps = sb_round_up(threads, SB_CU_WARP_SIZE) / SB_CU_WARP_SIZE;
    uint32_t most_warps = MIN(facts->threads_per_sm / SB_CU_WARP_SIZE, warps_that_registers_allow(function->format));
    uint32_t shared =
        sb_round_up(function->format->static_shared + dynamic_shared + facts->shared_reserved, SHARED_UNIT);
    uint32_t blocks = MIN(facts->blocks_per_sm, most_warps / warps);
    return shared ? MIN(blocks, facts->shared_per_sm / shared) : blocks;
}

uint32_t sb_cu_most_cluster_blocks(const SbCuFunction *function)
{
    if (!sb_cu_device_attribute(CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH))
        return 0;
    uint32_t most = sb_cu_function_attribute(function, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED)
                        ? 2 * PORTABLE_CLUSTER
                        : PORTABLE_CLUSTER;
    return function->format->most_cluster_blocks ? MIN(most, function->format->most_cluster_blocks) : most;
}
