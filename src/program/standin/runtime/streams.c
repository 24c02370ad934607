/* The lives of streams and events. What is done in a stream is in streamed/. */
#include "entry.h"

SB_RUNTIME(cudaStreamCreate(cudaStream_t *stream), cuStreamCreate(stream, 0))
SB_RUNTIME(cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags), cuStreamCreate(stream, flags))
SB_RUNTIME(cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned flags, int priority),
           cuStreamCreateWithPriority(stream, flags, priority))
SB_RUNTIME(cudaStreamDestroy(cudaStream_t stream), cuStreamDestroy(stream))
SB_RUNTIME(cudaThreadExchangeStreamCaptureMode(enum cudaStreamCaptureMode *mode),
           cuThreadExchangeStreamCaptureMode((CUstreamCaptureMode *)mode))

SB_RUNTIME(cudaEventCreate(cudaEvent_t *event), cuEventCreate(event, 0))
SB_RUNTIME(cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags), cuEventCreate(event, flags))
SB_RUNTIME(cudaEventDestroy(cudaEvent_t event), cuEventDestroy(event))
SB_RUNTIME(cudaEventQuery(cudaEvent_t event), cuEventQuery(event))
SB_RUNTIME(cudaEventSynchronize(cudaEvent_t event), cuEventSynchronize(event))
SB_RUNTIME_SYMBOL("cudaEventElapsedTime", elapsed_time(float *milliseconds, cudaEvent_t start, cudaEvent_t end),
                  cuEventElapsedTime(milliseconds, start, end))
SB_RUNTIME_SYMBOL("cudaEventElapsedTime_v2", elapsed_time_v2(float *milliseconds, cudaEvent_t start, cudaEvent_t end),
                  cuEventElapsedTime(milliseconds, start, end))
