#include "run/observe/account.h"

SbAccount sb_account(const SbObserver *observer, const SbBuffer *buffer, SbTolerance tolerance, const SbSnapshot *want)
{
    return (SbAccount){
        .observer = observer,
        .comparison = {.type = buffer->type,
                       .count = buffer->output_count,
                       .tolerance = tolerance,
                       .want = want ? want->address : 0},
    };
}

void sb_account_clear(SbAccount *account)
{
    uint64_t *owned[] = {&account->comparison.tally, &account->comparison.varying};
    for (size_t i = 0; i < G_N_ELEMENTS(owned); i++)
        if (*owned[i]) {
            account->observer->memory->release(account->observer->runner->state, *owned[i]);
            *owned[i] = 0;
        }
}

static uint64_t varying_size(const SbComparison *comparison)
{
    return (comparison->count + 63) / 64 * sizeof(uint64_t);
}

bool sb_account_flush(SbAccount *account, GError **error)
{
    SbComparison *comparison = &account->comparison;
    if (comparison->got_count == 0)
        return true;
    const SbMemory *memory = account->observer->memory;
    void *state = account->observer->runner->state;
    if (!comparison->tally &&
        (!memory->allocate(state, sizeof(SbTally), &comparison->tally, error) ||
         (account->maps_varying && !memory->allocate(state, varying_size(comparison), &comparison->varying, error))))
        return false;
    bool compared = memory->compare(state, comparison, error);
    comparison->got_count = 0;
    return compared;
}

bool sb_account_add(SbAccount *account, SbAddress got, uint64_t run, GError **error)
{
    SbComparison *comparison = &account->comparison;
    comparison->got[comparison->got_count] = got;
    comparison->run[comparison->got_count] = run;
    return ++comparison->got_count < SB_MOST_COMPARED || sb_account_flush(account, error);
}

bool sb_account_read(SbAccount *account, uint64_t times, SbTotals *totals, GError **error)
{
    if (!sb_account_flush(account, error))
        return false;
    if (!account->comparison.tally)
        return true;
    g_autoptr(GBytes) bytes = sb_observer_fetch(account->observer, account->comparison.tally, sizeof(SbTally), error);
    if (!bytes)
        return false;
    sb_totals_add(totals, g_bytes_get_data(bytes, NULL), times);
    return true;
}

bool sb_account_varying(const SbAccount *account, SbVarying **varying, GError **error)
{
    const SbComparison *comparison = &account->comparison;
    if (!comparison->varying)
        return true;
    g_autoptr(GBytes) bytes =
        sb_observer_fetch(account->observer, comparison->varying, varying_size(comparison), error);
    if (!bytes)
        return false;
    *varying = sb_varying_from_bits(account->observer->pool, g_bytes_get_data(bytes, NULL), comparison->count);
    return true;
}

bool sb_compare_snapshots(const SbBuffer *buffer, SbTolerance tolerance, const SbSnapshot *got, const SbSnapshot *want,
                          uint64_t times, SbTotals *totals, GError **error)
{
    if (want && sb_digest_equal(got->digest, want->digest))
        return true;
    g_auto(SbAccount) account = sb_account(got->observer, buffer, tolerance, want);
    return sb_account_add(&account, got->address, 0, error) && sb_account_read(&account, times, totals, error);
}
