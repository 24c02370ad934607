/* The arguments of a launch: those of its kernel, or of all the kernels in its graph. */
#pragma once

#include "program/injected/program/launch.h"

/* Valid until this is called again. */
const SbTracedArguments *sb_launch_arguments(const SbTracedLaunch *launch);
