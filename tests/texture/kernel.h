/* The PTX of the probes. */
#pragma once

#include "texture/probe.h"

#define KERNEL_MODULE_HEADER ".version 8.4\n.target sm_90\n.address_size 64\n"

/* The kernel takes the object and an array of Case, and runs as one thread. */
void kernel_write(const char *form, const char *entry, GString *ptx);
