/* Checks a launch's arguments against its kernel's signature, and lays them out. */
#pragma once

#include "experiment/compile/signature.h"

/* Sets the launch's `params` and `pointers`, in `pool`. */
bool sb_arguments_pack(SbPool *pool, const SbSignature *signature, const SbCell *cell, SbLaunch *launch,
                       GError **error);
/* Whether packing it needs the signature's `layouts`. */
bool sb_launch_names_fields(const SbLaunch *launch);
