/* PTX spells its debug information as lists of numbers (PTX ISA, "Debugging Directives"). */
#pragma once

#include <glib.h>

/* An ELF file of the sections that describe types, for libdw. Addresses of code and data in it are 0.
 * The caller frees it. */
GByteArray *sb_debug_sections(const char *ptx);
