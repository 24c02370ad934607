/* A probe is a small kernel that applies one instruction form to fixed operands, one case per thread.
 * The same probes run on a GPU, to record what it returns, and here, to be held against that record. */
#pragma once

#include <glib.h>

#include "sim/isa/scalar.h"

typedef enum {
    DRAW_EDGES,            /* pairs of edge values, then random ones */
    DRAW_BITS,             /* uniform */
    DRAW_EXACT,            /* a register full of numbers so small that a matrix product rounds nothing */
    DRAW_PER_WARP,         /* the same in every lane */
    DRAW_FEW,              /* lanes often agree */
    DRAW_ORDERED_METADATA, /* for mma.sp on the input's type */
    DRAW_METADATA,
} Draw;

typedef struct {
    Draw draw;
    const SbScalar *type;
} Input;

typedef enum { PROBE_FORM, PROBE_ATOMIC, PROBE_WARP, PROBE_MATRIX } ProbeKind;

enum { MOST_INPUTS = 32, PROBE_BLOCK = 32 };

/* The kernel takes two arrays of uint64_t, `inputs[input][case]` and `outputs[output][case]`; the second starts as 0.
 */
typedef struct {
    char *name; /* the mnemonic, and sometimes "+variant" */
    char *mnemonic;
    ProbeKind kind;
    unsigned cases, input_count, output_count;
    unsigned source_count; /* of a PROBE_FORM */
    unsigned output_size;  /* bytes of each output that matter */
    Input inputs[MOST_INPUTS];
    GString *body;
} Probe;

/* One or more for every supported form. The array owns them. */
GPtrArray *probes_all(void);

#define PROBE_MODULE_HEADER ".version 8.7\n.target sm_90\n.address_size 64\n"
void probe_write_kernel(const Probe *probe, const char *entry, GString *ptx);

/* They depend only on the probe's `inputs` and `cases`. The caller frees them. */
uint64_t *probe_inputs(const Probe *probe);
