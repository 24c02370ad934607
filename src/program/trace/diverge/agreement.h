/* The outcome of comparing two records. */
#pragma once

typedef enum {
    SB_RECORDS_AGREE,
    SB_RECORDS_INCOMPLETE, /* so far as they go; or nothing could be compared */
    SB_RECORDS_DIVERGE,
} SbAgreement;
