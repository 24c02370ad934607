/* Finds writes just past the end of an allocation. They do not fault, since the driver maps whole pages. */
#pragma once

#include "program/monitor/checks/checked_launch.h"

void sb_check_overruns(SbCheckedLaunch *checked);
