/* Runs a probe on the host. Each returns outputs as the kernel would leave them, for the caller to free. */
#pragma once

#include "isa/probe.h"

/* Straight through the instruction set, for PROBE_FORM and PROBE_ATOMIC. */
uint64_t *evaluate_directly(const Probe *probe, const uint64_t *inputs, bool accelerated);

/* Through the whole simulator. */
uint64_t *evaluate_in_simulator(const Probe *probe, const uint64_t *inputs);
