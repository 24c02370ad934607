/* Runs a case with the simulator's functions. */
#pragma once

#include "tensor/memories.h"

/* Fills `memories` and applies the case to them. Returns NULL, or the rule that the case breaks. */
const char *evaluate(const Case *drawn, Memories *memories);
