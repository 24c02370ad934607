/* Who made the call that this thread is in. */
#pragma once

#include <stdbool.h>

/* The file name, without its folder, of the program or library that called the CUDA driver or runtime; or NULL. */
const char *sb_caller_library(void);
/* Whether that is NCCL, NVSHMEM, UCX or MPI. */
bool sb_caller_communicates(void);
/* The same for any name, of a library or a kernel. */
bool sb_names_communication(const char *name);
