/* Divides the program's memory by whose it is in one launch. Allocators hand out many arrays from one allocation, and
 * tell nobody where each ends, so an argument is taken to reach from its pointer to the next one. */
#pragma once

#include "program/injected/program/launch.h"
#include "program/injected/program/ranges.h"

typedef struct {
    uint64_t start, end;
    SbPointerArgument pointer; /* to its start; `place.argument` is SB_NO_ARGUMENT if there is none */
    const char *variable;
    bool managed;
    uint32_t serial; /* of its allocation */
} SbSegment;

typedef SB_LIST(SbSegment) SbSegments;

/* Whether the range is the context's to change and put back, in a launch that has a pointer into it or not. */
bool sb_range_is_own(const SbRange *range, const SbContext *context, bool pointed_into);

/* Adds the segments that the pointers lead to in the context's own memory, by address. */
void sb_segments_add_pointed(SbSegments *segments, const SbRanges *ranges, const SbContext *context,
                             const SbTracedArguments *arguments);
/* Adds the context's own memory that those leave out, unless it is more than `most` bytes. Says whether it did. */
bool sb_segments_add_rest(SbSegments *segments, const SbRanges *ranges, const SbContext *context, uint64_t most);
