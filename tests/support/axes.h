#pragma once

#include "model/axis.h"

/* Its index in sb_axes. */
size_t axis_named(const char *name);
