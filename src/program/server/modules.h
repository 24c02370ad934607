/* A process's device code: modules, their kernels and their variables. */
#pragma once

#include "program/server/state.h"

void sb_serve_load_module(SbServedCall *call);
void sb_serve_unload_module(SbServedCall *call);
void sb_serve_kernel_names(SbServedCall *call);
void sb_serve_find_kernel(SbServedCall *call);
void sb_serve_find_variable(SbServedCall *call);
void sb_serve_move_variable(SbServedCall *call);
void sb_serve_machine_code(SbServedCall *call);
