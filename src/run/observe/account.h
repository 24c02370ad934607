/* Gathers how runs differ from one array, in the backend's memory, and reads it back as SbErrors. */
#pragma once

#include "model/totals.h"
#include "run/observe/snapshot.h"

/* Its memory is allocated when the first run is added, so that an output that never differs costs nothing. */
typedef struct {
    const SbObserver *observer;
    SbComparison comparison;
    bool maps_varying;
} SbAccount;

/* Borrows `want`; NULL asks for a census (see SbComparison). */
SbAccount sb_account(const SbObserver *observer, const SbBuffer *buffer, SbTolerance tolerance, const SbSnapshot *want);
void sb_account_clear(SbAccount *account);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SbAccount, sb_account_clear)

/* `got` must stay as it is until sb_account_flush. */
bool sb_account_add(SbAccount *account, SbAddress got, uint64_t run, GError **error);
bool sb_account_flush(SbAccount *account, GError **error);

/* Adds what the account holds to `totals`, `times` over. */
bool sb_account_read(SbAccount *account, uint64_t times, SbTotals *totals, GError **error);
/* Leaves `*varying` NULL if no element varied. */
bool sb_account_varying(const SbAccount *account, SbVarying **varying, GError **error);

/* Adds one comparison of two snapshots to `totals`, `times` over. */
bool sb_compare_snapshots(const SbBuffer *buffer, SbTolerance tolerance, const SbSnapshot *got, const SbSnapshot *want,
                          uint64_t times, SbTotals *totals, GError **error);
