/* Python's frames among a host stack's callers. */
#pragma once

#include "base/pool.h"
#include "model/finding.h"

/* Appends the frames of a traceback in faulthandler's format, and returns the new count. Of all the callers, only the
 * user's own then remain: those with a line, outside Python's installation and its packages. Where there are none,
 * Python's frames remain. What it adds lives in `pool`. */
size_t sb_add_python_callers(SbPool *pool, const char *traceback, SbCaller **callers, size_t count);
/* Whether the file belongs to an installed Python, or to one of its packages, or is none, such as "<string>". */
bool sb_is_installed_with_python(const char *path);
