/* Plays the devices for a program whose CUDA calls go to the stand-in: runs their work on the simulator, and gathers
 * what the checkers find. model/device_protocol.h is what it answers. */
#pragma once

#include <regex.h>

#include "base/error.h"
#include "model/device_protocol.h"
#include "model/result.h"

typedef struct {
    SbDeviceFacts facts;
    uint64_t seed;
    const regex_t *kernels; /* only those whose names match are checked; NULL for all */
    bool only_runs;         /* nothing is checked or watched, and the only findings are faults */
    bool has_waivers;
    double deadline; /* on the monotonic clock */
} SbServerSettings;

typedef struct SbServer SbServer;

/* False if no such device is known. */
bool sb_device_facts(unsigned arch, uint32_t device_count, SbDeviceFacts *facts);

/* Listens at `path`. What it finds goes into `result`, and lives in `pool`. */
SbServer *sb_server_new(SbPool *pool, const char *path, const SbServerSettings *settings, SbResult *result,
                        GError **error);
/* Answers requests for about a hundredth of a second. Returns whether some process is still connected. */
bool sb_server_serve(SbServer *server);
/* Adds a variant, not yet judged, for each kernel and for whatever else has a finding. */
void sb_server_finish(SbServer *server);
void sb_server_free(SbServer *server);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SbServer, sb_server_free)
