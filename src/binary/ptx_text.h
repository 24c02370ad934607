/* What is done to PTX as text, by the conventions of the compilers that write it. */
#pragma once

#include <glib.h>

/* Makes each absolute .file path plain, without `..`. */
void sb_ptx_text_settle_files(GString *ptx);

/* The folders of a CUDA Toolkit, or of Triton, among its .file paths. The caller frees them. */
GStrv sb_ptx_text_library_folders(const char *ptx);

/* The PTX with the effect of -fmad=false written into it. The caller owns the result. */
GBytes *sb_ptx_text_forbid_fusing(const char *ptx);
