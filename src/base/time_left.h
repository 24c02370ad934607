/* An estimate for a line of progress. */
#pragma once

typedef struct {
    char text[48];
} SbTimeLeft;

/* Such as ", about 3 min left", for work of which that share took those seconds. Empty while it is too early to say. */
SbTimeLeft sb_time_left(double share_done, double seconds);
