/* What a plan needs to know of the machine, real or simulated, that will run it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const char *name;   /* "NVIDIA H100 80GB HBM3", or "simulator" */
    const char *driver; /* its version; NULL for the simulator */
    bool simulated;     /* runs PTX for any target, and only PTX */
    int arch;           /* 90 for sm_90 */
    int sm_count;
    uint64_t memory;       /* bytes that buffers may take */
    uint32_t shared_limit; /* bytes of shared memory per block, static and dynamic */
} SbDevice;
