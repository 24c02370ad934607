/* What the checker of undefined values keeps, and how it reports. */
#pragma once

#include "sim/device/describe.h"
#include "sim/taint/bits.h"

enum { SB_ORIGIN_WORD = 4 };

/* The first origin stands for what skipped work would have written. */
enum { SB_ORIGIN_UNKNOWN = 1 };

/* A byte's undefined bits are `marks ^ base`, so that a fresh shadow costs nothing until it is touched. */
typedef struct {
    uint8_t *marks;
    uint8_t base;
    bool unknown;
    SbTaintOrigin *origins; /* by word; NULL until undefined bits are stored */
} SbUndefinedShadow;

typedef enum { SB_FROM_MEMORY, SB_FROM_ABSENT_LANE, SB_FROM_REGISTER, SB_UNDEFINED_SOURCES } SbUndefinedSource;

typedef struct {
    SbSite site;
    const char *subject, *element;
    SbUndefinedSource source;
    const SbPlace *last_use; /* the place that was reported last, and its finding */
    size_t finding;
} SbFirstRead;

typedef struct {
    SbSimDevice *device;
    size_t slot;
    GArray *reads;       /* by origin */
    GHashTable *origins; /* by place */
} SbUndefined;

static inline bool sb_any_undefined(const SbUndefinedShadow *shadow, uint64_t offset, uint64_t size)
{
    uint8_t any = 0;
    for (uint64_t i = 0; shadow && i < size; i++)
        any |= shadow->marks[offset + i] ^ shadow->base;
    return any;
}

/* `what` is what the value reaches, and `use` where, if that is a line. Returns the finding's index. */
size_t sb_report_undefined(SbUndefined *checker, SbTaintOrigin origin, const SbSite *use, const char *what,
                           uint64_t count);
/* Reports an output's undefined elements. `shadow` may be NULL. */
void sb_report_undefined_output(SbUndefined *checker, const SbRegion *region, const SbUndefinedShadow *shadow);
