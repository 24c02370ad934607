/* Overwrites the entry of a function that no thread is running. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The function jumps to `target`, with `argument` in place of its first unless that is NULL. Fails if that takes more
 * than `room` bytes, or if the code cannot be written. */
bool sb_jump_write(uintptr_t entry, size_t room, const void *target, const void *argument);
