/* Every function that the toolkit declares exists. */
#include "program/standin/driver/stream.h"

/* These stand for the functions that no other file defines. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
#define FUNCTION(name, parameters)                 \
    __attribute__((weak)) CUresult name parameters \
    {                                              \
        return sb_standin_unsupported(#name);      \
    }
#include "declared.inc"
#pragma GCC diagnostic pop

// NOLINTBEGIN(bugprone-macro-parentheses)
#define PER_THREAD(name, plain, parameters, arguments) \
    CUresult name parameters                           \
    {                                                  \
        sb_cu_default_stream = CU_STREAM_PER_THREAD;   \
        CUresult result = plain arguments;             \
        sb_cu_default_stream = CU_STREAM_LEGACY;       \
        return result;                                 \
    }
// NOLINTEND(bugprone-macro-parentheses)
#include "declared.inc" // NOLINT(readability-duplicate-include)
