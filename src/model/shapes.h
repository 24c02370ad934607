/* How the model's structs look in JSON. */
#pragma once

#include "base/shape.h"

/* The stored format: a change to these is a change to docs/results.md, and must keep old results readable. */
extern const SbShape sb_shape_result, sb_shape_variant, sb_shape_findings, sb_shape_site;
extern const SbShape sb_shape_dim, sb_shape_type, sb_shape_tolerance, sb_shape_launch_summary;

/* As much of a job as a backend reads. It only travels to the worker, and is never stored. */
extern const SbShape sb_shape_job, sb_shape_device;
/* An object with a number for each swept param, left out without a sweep; and a pair of such numbers. */
extern const SbShape sb_shape_sweep, sb_shape_swept_pair;
