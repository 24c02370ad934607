/* A process's device code: modules, their kernels and their variables. */
#pragma once

#include "program/server/state.h"

void sb_serve_load_module(SbCall *call);
void sb_serve_unload_module(SbCall *call);
void sb_serve_kernel_names(SbCall *call);
void sb_serve_find_kernel(SbCall *call);
void sb_serve_find_variable(SbCall *call);
void sb_serve_move_variable(SbCall *call);
void sb_serve_machine_code(SbCall *call);
