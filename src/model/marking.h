/* Where an operation stands to the regions that its process marks, as Python's `with samebits.region(...)` does. It
 * needs only libc. */
#pragma once

typedef enum {
    SB_UNMARKED, /* the process has entered none yet, so this counts unless it goes on to enter one */
    SB_MARKED_INSIDE,
    SB_MARKED_OUTSIDE,
    SB_MARKING_COUNT,
} SbMarking;

/* Completes "because". */
#define SB_OUTSIDE_REGIONS "it ran outside the marked regions"
