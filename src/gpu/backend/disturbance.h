/* The device's part in a disturbed run. */
#pragma once

#include "gpu/backend/launches.h"

typedef struct {
    CUstream stream; /* for the stress */
    SbAddress scratch;
} SbStress;

void sb_stress_clear(SbGpu *gpu, SbStress *stress);

/* Loads a rewritten cell's code with no more registers than leave room for as many blocks as the original had. */
bool sb_disturbed_load(SbGpu *gpu, const SbCell *cell, CUmodule *module, GError **error);

/* Just before the run's launches. */
bool sb_disturbance_enqueue(SbGpu *gpu, SbStress *stress, CUmodule module, const SbDisturbance *disturbance,
                            GError **error);
/* After the run, so that the next starts undisturbed. */
bool sb_disturbance_finish(SbGpu *gpu, const SbStress *stress, GError **error);
