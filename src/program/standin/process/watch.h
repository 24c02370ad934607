/* The protection of the pages that the device wants watched. Signal handlers may call all of this. */
#pragma once

#include <signal.h>
#include <stddef.h>

#include "model/device_protocol.h"

/* Takes the place of all earlier ranges, unless those are newer. It closes the pages that have been opened. */
void sb_watch_replace(const SbWatchedRange *ranges, size_t count, uint64_t version);
uint64_t sb_watch_version(void);
bool sb_watch_any(void);
/* The first watched range that overlaps `bytes`. */
bool sb_watch_find(SbByteRange bytes, SbWatchedRange *found);

/* Lets all safe accesses through in the whole pages around `address`, if `version` is still the latest. Returns whether
 * an access there, in that direction, is among them. */
bool sb_watch_open(uint64_t address, bool writes, SbSafeRanges safe, uint64_t version);
void sb_watch_close_opened(void);

/* The pages around `bytes` stay unprotected until the same bytes are released. Holds may overlap. */
void sb_watch_hold(SbByteRange bytes);
void sb_watch_release(SbByteRange bytes);

/* Until the unlock, a thread that faults waits, and the calling thread gets no signals. It must not fault itself. */
void sb_watch_lock(sigset_t *saved);
void sb_watch_unlock(const sigset_t *saved);
/* Counts the unlocks after which a page may have become accessible. */
uint64_t sb_watch_changes(void);

/* In a forked child, which has no device. */
void sb_watch_stop(void);
