/* Assertions about a generated kernel's findings, which print the kernel when they fail. */
#pragma once

#include "support/launch.h"

void assert_no_finding(const PtxLaunch *launch);
void assert_data_race(const PtxLaunch *launch);
