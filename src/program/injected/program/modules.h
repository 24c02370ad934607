/* What is known of the code that the program has loaded, by a kernel's symbol.
 *
 * CUPTI shows each cubin as it is loaded, but not its module's handle. So where several hold a kernel of one name, what
 * is said here is true of them all. These have a lock of their own, since the driver may hold its own when it tells us.
 */
#pragma once

#include "program/injected/program/machine_code.h"

void sb_modules_add(const void *image, size_t size);

/* False if no cubin holds it. Else also calls `visit` for each variable of those that do. */
bool sb_modules_find(const char *symbol, SbKernelCode *kernel, void (*visit)(const char *variable, void *data),
                     void *data);
