/* C++ names as the source spells them. */
#pragma once

#include "base/pool.h"

/* "ns::reduce<float, 256>", with no anonymous namespace; with `params` they follow in brackets. It lives in `pool`, or
 * is `symbol` itself if that is not mangled. */
const char *sb_source_name(SbPool *pool, const char *symbol, bool params);

/* A message of a compiler, the driver or ours, with that name in place of each mangled one. It lives in `pool`, or is
 * `text` itself, which may be NULL. */
const char *sb_demangle_text(SbPool *pool, const char *text);

/* The name as its source spells it, but without parameters and template arguments. It lives in `pool`. */
const char *sb_bare_name(SbPool *pool, const char *symbol);
