/* For writing a probe's PTX. Input i arrives in %d<i>, %r<i>, %h<i> or %p<i>, by its width, and output i is taken from
 * the register numbered RESULT + i. */
#pragma once

#include "isa/probe.h"
#include "sim/isa/isa.h"

enum { CASES = 2048, RESULT = MOST_INPUTS };

#define emit(probe, ...) g_string_append_printf((probe)->body, __VA_ARGS__)

void probe_free(void *pointer);
/* `probes` owns the result. `variant` may be NULL. */
Probe *add_probe(GPtrArray *probes, ProbeKind kind, const char *mnemonic, const char *variant, unsigned cases);
char register_letter(unsigned bits);
void add_input(Probe *probe, Draw draw, const SbScalar *type, unsigned bits);
void add_output(Probe *probe, unsigned bits);

void add_form_probes(GPtrArray *probes, const char *mnemonic);
void add_matrix_probes(GPtrArray *probes, const char *mnemonic);
