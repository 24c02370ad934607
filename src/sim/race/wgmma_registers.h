/* PTX ISA, "wgmma.wait_group" and "wgmma.fence": a wgmma owns its accumulators and the registers of A until it has been
 * waited for, and a fence has to stand between a thread's use of them and the wgmma. */
#pragma once

#include "sim/device/checker.h"

SbChecker sb_wgmma_register_checker(SbSimDevice *device, size_t slot);
