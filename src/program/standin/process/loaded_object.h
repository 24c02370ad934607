/* The executable and the shared libraries of this process. */
#pragma once

#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdint.h>

/* Finds the object that is mapped at `address`. The result's pointers are valid while it stays loaded. */
bool sb_loaded_object_at(uintptr_t address, struct dl_phdr_info *object);
/* Its absolute path; empty if it has no file. */
void sb_loaded_object_path(const struct dl_phdr_info *object, char path[PATH_MAX]);
/* Grows whenever an object is unloaded, after which its addresses may be another's. */
uint64_t sb_loaded_object_unloads(void);
