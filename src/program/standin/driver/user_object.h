/* The program's own resources, which graphs keep alive. The vectors hold a handle for each reference. */
#pragma once

#include "program/standin/driver/object.h"

/* Adds a reference to `to` for each in `from`. */
void sb_cu_user_objects_retain(SbCuVector *to, const SbCuVector *from);
/* Empties the vector. The lock is released while a destructor runs. */
void sb_cu_user_objects_release(SbCuVector *references);
