/* Puts undefined values into words. */
#pragma once

#include "sim/taint/undefined_state.h"

/* `what` is what the value reaches, and `use` where, if that is a line. */
SbFinding sb_describe_undefined(SbPool *pool, const SbFirstRead *read, const SbSite *use, const char *what);
/* Reports that, and returns the finding's index. */
size_t sb_report_undefined(SbUndefined *checker, SbTaintOrigin origin, const SbSite *use, const char *what,
                           uint64_t count);
/* Reports an output's undefined elements. `shadow` may be NULL. */
void sb_report_undefined_output(SbUndefined *checker, const SbRegion *region, uint64_t valid,
                                const SbUndefinedShadow *shadow);
/* The kernel's course now depends on an undefined value. */
void sb_report_undefined_use(SbUndefined *checker, SbTaintOrigin origin, const SbWarp *warp, unsigned lane,
                             const SbOp *op, const char *what);
