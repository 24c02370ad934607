/* Recognises a library's source files by their paths alone, since the code may have been built on another machine. */
#pragma once

/* The folder of the CUDA Toolkit, or of Triton, that holds the file at the absolute `path`; NULL if it is not seen to
 * lie in one. The caller frees it. */
char *sb_library_folder(const char *path);
