/* The device that a program gets, and what is checked on it. */
#pragma once

#include <regex.h>

#include "model/captured_launch.h"
#include "model/device_protocol.h"

typedef struct {
    SbDeviceFacts facts;
    uint64_t seed;
    const regex_t *kernels; /* only those whose names match are checked; NULL for all */
    bool only_runs;         /* nothing is checked or watched, and the only findings are faults */
    bool has_waivers;
    SbCaptureSink capture;
    double deadline; /* on the monotonic clock */
} SbServerSettings;

typedef struct SbServer SbServer;

/* False if no such device is known. */
bool sb_device_facts(unsigned arch, uint32_t device_count, SbDeviceFacts *facts);
