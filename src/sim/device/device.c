#include "sim/device/device.h"

SbSimDevice *sb_device_new(SbRunPolicy policy)
{
    policy.sm_count = policy.sm_count ? policy.sm_count : SB_SM_COUNT;
    SbSimDevice *device = g_new(SbSimDevice, 1);
    *device = (SbSimDevice){
        .policy = policy,
        .state = {sb_pool_new(), &device->policy, .step_limit = UINT64_MAX, .printed = g_string_new(NULL)},
        .textures = g_array_new(false, false, sizeof(SbBoundTexture)),
        .grids = g_ptr_array_new_with_free_func(g_free),
        .random = sb_mix(sb_mix(policy.seed + 1) + policy.number),
        .runnable = g_ptr_array_new(),
    };
    device->places = sb_places_new(device->state.pool);
    sb_memory_init(&device->memory, &device->state);
    return device;
}

void sb_device_free(SbSimDevice *device)
{
    g_ptr_array_unref(device->runnable);
    g_ptr_array_unref(device->grids);
    g_array_unref(device->textures);
    sb_memory_clear(&device->memory);
    g_string_free(device->state.printed, true);
    sb_pool_free(device->state.pool);
    g_free(device);
}

SbChecker sb_device_attach(SbSimDevice *device, SbChecker (*make)(SbSimDevice *device, size_t slot))
{
    g_assert(device->checker_count < SB_MOST_CHECKERS);
    SbChecker checker = make(device, device->checker_count);
    return device->checkers[device->checker_count++] = checker;
}

uint64_t sb_device_bind_texture(SbSimDevice *device, const SbTexture *texture, uint64_t address)
{
    g_array_append_val(device->textures, ((SbBoundTexture){*texture, address}));
    return device->textures->len;
}
