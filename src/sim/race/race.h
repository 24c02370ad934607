/* The checker of data races. */
#pragma once

#include "sim/device/checker.h"

/* For sb_device_attach. */
SbChecker sb_race_checker(SbSimDevice *device, size_t slot);
