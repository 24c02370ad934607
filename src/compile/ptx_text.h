/* What is done to PTX as text, by the habits of the compilers that write it. */
#pragma once

#include <glib.h>

#include "base/digest.h"

/* Makes each absolute .file path plain, without `..`. */
void sb_ptx_text_settle_files(GString *ptx);

/* Leaves out comments, .file lines, absolute paths in strings, and the hash of a path in an internal name. */
SbDigest sb_ptx_text_digest(const char *ptx);

/* The folders of a CUDA Toolkit, or of Triton, among its .file paths. The caller frees them. */
GStrv sb_ptx_text_library_folders(const char *ptx);

typedef enum { SB_USE_UNKNOWN, SB_USE_NONE, SB_USE_ADDRESS, SB_USE_FLOAT } SbUse;

/* What a kernel does with the register that it loads a parameter into. PTX may declare both an address and a float
 * as plain bits. */
SbUse sb_ptx_text_param_use(const char *ptx, const char *entry, size_t param);
