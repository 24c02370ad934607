/* A cell made ready to simulate, and single runs of it with the detectors attached. */
#pragma once

#include "sim/machine/observer.h"

typedef struct {
    const SbJob *job;
    const SbCell *cell;
    SbImage *image;
    const SbProgram **programs; /* by launch */
} SbSubject;

/* `image` is that of the cell's code. The result lives in its pool. */
const SbSubject *sb_subject_new(SbImage *image, const SbJob *job, const SbCell *cell, GError **error);

enum { SB_DETECT_UNDEFINED, SB_DETECT_RACES, SB_DETECT_INFLUENCE };

/* `poisons` is as in SbBatch. The caller sets the machine's limits. */
SbMachine *sb_run_start(const SbSubject *subject, uint64_t number, const uint64_t *poisons, bool detect);
/* Makes every launch, then checks the outputs. Unless the machine is then still running, it got no further than its
 * `launch`. */
void sb_run_to_end(const SbSubject *subject, SbMachine *machine);
/* Copies of the outputs, by buffer, that live in `pool`. NULL if there is no room. */
const void **sb_run_keep_outputs(SbPool *pool, const SbMachine *machine);
/* Adds the machine's findings, less each note on sites that also have a race. */
void sb_run_collect(SbPool *pool, const SbMachine *machine, SbFindings *findings);
/* The bytes that runs may take together. */
uint64_t sb_run_memory(void);
