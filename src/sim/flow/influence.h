/* Finds which atomics explain why outputs vary. Each atomic whose result depends on who came first gives that result a
 * label, which follows it through registers, memory, addresses and branches. An atomic is blamed only if threads
 * contended for it and its label reached an output element that really changed. */
#pragma once

#include "sim/machine/observer.h"

/* It lives in the machine's pool, and keeps its state in the `slot` of each `shadows`. */
SbObserver sb_influence_tracer(SbMachine *machine, size_t slot);

/* Adds findings to the machine's, for the elements that differ from those of another run: `others` has the contents of
 * each output, by buffer. With NULL, every element counts. */
void sb_influence_report(SbObserver tracer, const void *const *others);
/* For a run that was cut short: blames every floating-point atomic that was contended. */
void sb_influence_report_contended(SbObserver tracer);
