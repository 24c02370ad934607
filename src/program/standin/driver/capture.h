/* Where a stream's work goes: to the device, or into the graph that is being captured. */
#pragma once

#include "program/standin/driver/graph.h"

/* Sets the work's stack, and borrows the rest. */
CUresult sb_cu_submit(SbCuStream *stream, SbCuWork *work);

/* Also if the capture has been invalidated. */
bool sb_cu_is_capturing(const SbCuStream *stream);
CUresult sb_cu_capture_record(SbCuStream *stream, SbCuEvent *event);
/* Either the stream is being captured, or the event has been. */
CUresult sb_cu_capture_wait(SbCuStream *stream, const SbCuEvent *event);
/* Before the stream is destroyed. */
void sb_cu_capture_abandon(const SbCuStream *stream);

/* For calls that cannot be captured. They fail if there is such a capture, and invalidate it. */
CUresult sb_cu_capture_forbid(const SbCuStream *stream);
CUresult sb_cu_capture_forbid_in(const SbCuContext *context);
CUresult sb_cu_capture_forbid_event(const SbCuEvent *event);
/* For a "potentially unsafe" call, as cuThreadExchangeStreamCaptureMode describes them. */
CUresult sb_cu_capture_forbid_unsafe(void);
