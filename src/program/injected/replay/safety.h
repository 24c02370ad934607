/* Why a launch must not be replayed. NULL where nothing stands in the way. */
#pragma once

#include "program/injected/program/launch.h"

/* Without looking at the launch's arguments. */
const char *sb_never_safe(const SbTracedLaunch *launch);
const char *sb_unsafe_now(const SbTracedLaunch *launch, const SbTracedArguments *arguments);

/* For an idle context: a number that changes when the launch's kernel has printed. Many kernels can print, but do so
 * only as they fail, so refusing them all would leave much unchecked. */
uint64_t sb_printed_mark(const SbTracedLaunch *launch);
