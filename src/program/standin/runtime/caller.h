/* Which major version of CUDA a caller was built with. Some functions keep their name from one to the next, but not
 * their parameters. */
#pragma once

/* That of samebits' own headers, if the object that holds `code` does not tell. */
int sb_runtime_major_at(const void *code);
/* Reports a version older than 12, whose parameters the stand-in does not know, and then returns an error. */
int sb_runtime_check_major(int major);
/* As CUDART_VERSION has it. The minor version of another toolkit than samebits' own is not known, and given as 0. */
int sb_runtime_version(int major);

/* These are only for the body of an exported function. */
#define SB_CALLER_MAJOR sb_runtime_major_at(__builtin_return_address(0))
#define SB_IF_KNOWN_CALLER(status) (sb_runtime_check_major(SB_CALLER_MAJOR) ? cudaErrorNotSupported : (int)(status))
#define SB_BY_CALLER(in_12, in_13) (SB_CALLER_MAJOR < 13 ? (int)(in_12) : (int)(in_13))
