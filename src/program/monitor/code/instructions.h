/* What a kernel's machine code tells that the Sanitizer API's callbacks do not. */
#pragma once

#include "model/monitor_protocol.h"
#include "program/injected/program/machine_code.h"
#include "program/monitor/device/control.h"

typedef struct {
    uint32_t traits; /* the SB_IS_ flags of all its instructions, and of the functions that it may call */
    /* The instructions before this one certainly come before its wait for the launch that it depends on. */
    uint32_t early_end;
    bool triggers_early;     /* it lets its dependent start before its own wait */
    bool is_overlap_unclear; /* more may happen before the wait than those two say */
    SbInstructionSpan texture_reads;
    uint32_t *strong; /* a bit for each instruction up to SB_UNKNOWN_INSTRUCTION; NULL if none is strong */
    bool has_lines;
} SbInstructions;

enum { SB_STRONG_BITS_SIZE = (SB_UNKNOWN_INSTRUCTION + 1) / 8 };

/* False if the image is no cubin with that kernel. The caller frees `strong`. */
bool sb_instructions_read(const void *image, size_t size, const char *symbol, SbInstructions *instructions);
