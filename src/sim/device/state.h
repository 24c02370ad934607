/* How a run stands: whether it goes on, what it has found, and what it has used. */
#pragma once

#include "model/finding.h"
#include "sim/device/policy.h"

typedef enum {
    SB_RUNNING,
    SB_FAULTED,
    SB_ABANDONED, /* a reported defect decides the kernel's course, so what follows would only mislead */
    SB_EXHAUSTED, /* out of time or memory, or interrupted */
} SbStatus;

typedef struct {
    SbPool *pool; /* for the text of findings */
    const SbRunPolicy *policy;
    SbStatus status;
    const char *exhaustion;       /* what ran out: sb_time_resource, "memory" */
    uint64_t steps, step_limit;   /* the run is abandoned at the limit */
    uint64_t memory, peak_memory; /* bytes of the host's */

    SbFindings findings;
    size_t fault;          /* one more than its index among them; 0 if there is none */
    bool fault_is_certain; /* no race can have caused it */
    /* If the fault is an access past the end of a buffer or of dynamic shared memory: the bytes that would have held
     * it, and the buffer's name. */
    uint64_t needed_size;
    const char *short_buffer;
    /* With waivers, these two stay false. */
    bool used_undefined; /* an undefined value has reached an address or a branch */
    bool has_raced;      /* some read has raced, so values may be ones that hardware would never give */
    GString *printed;
    const char *failed_assertion; /* the lines that a GPU would write to stderr; NULL if none has failed */
} SbRunState;

extern const char sb_time_resource[];

/* Returns the finding's index. */
size_t sb_state_report(SbRunState *state, const SbFinding *finding);
/* Ends the run. Only the first fault is reported. */
void sb_state_fault(SbRunState *state, const SbFinding *finding);
void sb_state_exhaust(SbRunState *state, const char *resource);
void sb_state_abandon(SbRunState *state);

/* Host memory that is released together, and that counts against the run's limit until then. */
typedef struct {
    SbRunState *state;
    SbPool *pool;
    bool is_sparse; /* its large pieces cost nothing until they are touched, so they do not count */
    uint64_t counted;
} SbArena;

SbArena *sb_arena_new(SbRunState *state, bool is_sparse);
void sb_arena_free(SbArena *arena);
/* Zeroed and aligned. NULL, with the run exhausted, if there is no room. */
void *sb_arena_allocate(SbArena *arena, uint64_t size);
