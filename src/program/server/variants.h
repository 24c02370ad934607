/* Files findings under the kernel, or the other kind of operation, that they belong to. */
#pragma once

#include "program/server/state.h"

/* Made when it is first asked for. */
SbProgramVariant *sb_program_variant(SbServer *server, const char *name, bool is_kernel, SbMarking marking);
SbProgramVariant *sb_launch_variant(SbProcess *process, SbProgramKernel *kernel, SbMarking marking);
SbProgramVariant *sb_operation_variant(SbProcess *process, const SbOperation *operation);
/* Whether --kernel chooses it, and it is not known to lie outside the marked regions. */
bool sb_operation_counts(SbProcess *process, const SbOperation *operation);
/* Forgets its launches and findings. */
void sb_program_variant_restart(SbProgramVariant *variant);
/* A kernel's short name, or "a copy", "the host" and so on. */
const char *sb_operation_name(const SbOperation *operation);

/* Copies the finding. */
void sb_program_report(SbServer *server, SbProgramVariant *variant, SbFinding finding);
/* Counts launches that were not run, or not checked in full. `reason` completes "because". */
void sb_program_skip(SbServer *server, const SbProgramVariant *variant, const char *reason, uint64_t launches);
