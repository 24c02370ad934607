/* How a function of the runtime API is defined over the driver's. The two APIs give an error the same number, so a
 * status is an int that holds either kind. */
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <stdbool.h>
#include <stdint.h>

/* Deprecated functions are defined here too, over deprecated ones. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

/* Makes a context current, if none is: the primary one of the thread's device. */
int sb_runtime_bind_context(void);
/* Keeps a failure as the thread's last error, and returns the status. */
cudaError_t sb_runtime_leave(int status);
/* What the generated stubs do. */
int sb_runtime_lacks(const char *name);

#define SB_RUNTIME_EXPORT __attribute__((visibility("default")))

/* Defines a function that returns `status`, which is evaluated only if `prepare` succeeds. */
#define SB_RUNTIME_AFTER(prepare, signature, status)                  \
    SB_RUNTIME_EXPORT cudaError_t signature                           \
    {                                                                 \
        int prepared = (prepare);                                     \
        return sb_runtime_leave(prepared ? prepared : (int)(status)); \
    }
#define SB_RUNTIME(signature, status) SB_RUNTIME_AFTER(sb_runtime_bind_context(), signature, status)
#define SB_RUNTIME_WITHOUT_CONTEXT(signature, status) SB_RUNTIME_AFTER(cuInit(0), signature, status)

/* For a symbol that the headers do not declare, or declare otherwise in another version of CUDA. The name in the
 * signature is only for the reader. */
#define SB_RUNTIME_SYMBOL(symbol, signature, status) \
    cudaError_t signature __asm__(symbol);           \
    SB_RUNTIME(signature, status)

/* The files in streamed/ are compiled a second time for `--default-stream per-thread`. CUDA's headers then add this
 * suffix to the functions that those files define, and to the driver's that they call. */
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
#define SB_STREAM_SUFFIX "_ptsz"
#else
#define SB_STREAM_SUFFIX ""
#endif

/* Returns from the enclosing function if `call` fails. */
#define SB_RETURN_IF_FAILED(call) \
    do {                          \
        int failure = (call);     \
        if (failure)              \
            return failure;       \
    } while (0)
