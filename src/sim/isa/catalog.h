/* Every supported form, spelled out, so that tests can hold each against the hardware. */
#pragma once

#include <glib.h>

#include "sim/isa/isa.h"

/* Each appends mnemonics for `mnemonics` to free, some of them more than once. */
void sb_form_list(GPtrArray *mnemonics);
void sb_atomic_list(GPtrArray *mnemonics);  /* as atom, with no state space */
void sb_matrix_list(GPtrArray *mnemonics);  /* with no state space */
void sb_texture_list(GPtrArray *mnemonics); /* with no cache qualifier */

/* The forms that those leave out, since compute capability 9.0 has neither them nor instructions that define them. */
void sb_form_list_blackwell(GPtrArray *mnemonics);
void sb_matrix_list_blackwell(GPtrArray *mnemonics);

/* As sb_form_decode, but with the code for the plainest host. */
bool sb_form_decode_portable(const char *mnemonic, size_t source_count, SbForm *form);
