#include "gpu/samples.h"

#include "run/observe/observer.h"

uint8_t *random_bytes(uint32_t seed, size_t size)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    size_t words = size / 16 * 4 + 4;
    uint32_t *data = g_new(uint32_t, words);
    for (size_t i = 0; i < words; i++)
        data[i] = g_rand_int(random);
    return (uint8_t *)data;
}

uint8_t *disturbed_copy(uint32_t seed, SbType type, const uint8_t *bytes, size_t count)
{
    uint8_t *copy = random_bytes(seed, count * sb_type_info(type)->size);
    for (size_t i = 0; i < count; i++) {
        uint64_t noise = sb_element_get(type, copy, i);
        if (i % 97 != 0)
            sb_element_set(type, copy, i, sb_element_get(type, bytes, i) + noise % 4);
    }
    return copy;
}

static SbSums total(const SbTally *tally)
{
    SbSums sums = {0};
    for (int part = 0; part < SB_TALLY_PARTS; part++)
        sb_sums_merge(&sums, &tally->parts[part], 1);
    return sums;
}

void assert_like_the_host(const SbComparison *settings, const void *got, const void *want, const SbTally *tally,
                          const uint8_t *varying)
{
    g_autofree SbTally *host_tally = g_new0(SbTally, 1);
    size_t varying_size = (settings->count + 7) / 8;
    g_autofree uint8_t *host_varying = g_malloc0(varying_size);
    SbComparison comparison = {settings->type,
                               1,
                               settings->count,
                               settings->tolerance,
                               (uintptr_t)want,
                               (uintptr_t)host_tally,
                               (uintptr_t)host_varying,
                               {(uintptr_t)got},
                               {1}};
    g_assert_true(sb_host_memory.compare(NULL, &comparison, NULL));

    SbSums device = total(tally), host = total(host_tally);
    g_assert_cmpuint(host.outside, >, 0);
    g_assert_cmpuint(host.outside, <, host.differing);
    g_assert_cmpmem(&device, offsetof(SbSums, sum), &host, offsetof(SbSums, sum));
    g_assert_cmpmem(device.most, sizeof device.most, host.most, sizeof host.most);
    g_assert_cmpmem(&device.worst, sizeof device.worst, &host.worst, sizeof host.worst);
    g_assert_cmpfloat_with_epsilon(device.sum[SB_ULP] / host.sum[SB_ULP], 1, 1e-9);
    g_assert_cmpmem(tally->bins, sizeof tally->bins, host_tally->bins, sizeof host_tally->bins);
    g_assert_cmpmem(varying, varying_size, host_varying, varying_size);
}
