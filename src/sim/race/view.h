/* What a thread knows of the accesses of others. */
#pragma once

#include <stddef.h>

#include "sim/memory_model.h"
#include "sim/race/clock.h"

/* A set of accesses. The generic clock has all of them; the others have those that a proxy fence has followed, and that
 * an access through that proxy is therefore ordered after. */
typedef struct {
    SbClock *proxies[SB_PROXY_COUNT];
} SbPast;

/* What happens before the thread's next access; what would, if every flag and barrier had its release and acquire; what
 * is over, though a thread's write among it may not be visible yet (see sb_hb_arrive); what an acquire fence of each
 * scope would add; and what its release fences of each scope have covered, for a later strong write to publish. */
enum {
    SB_KNOWN,
    SB_SIGNALLED,
    SB_FINISHED,
    SB_ACQUIRABLE,
    SB_FENCED = SB_ACQUIRABLE + SB_SCOPE_COUNT,
    SB_VIEW_PARTS = SB_FENCED + SB_SCOPE_COUNT
};

typedef struct {
    SbPast parts[SB_VIEW_PARTS];
} SbView;

static inline void sb_past_join(SbPast *past, const SbPast *other)
{
    for (SbProxy proxy = 0; proxy < SB_PROXY_COUNT; proxy++)
        if (other->proxies[proxy] && other->proxies[proxy] != past->proxies[proxy])
            sb_clock_join(&past->proxies[proxy], other->proxies[proxy]);
}

/* The generic clock includes the others. */
static inline bool sb_past_is_empty(const SbPast *past)
{
    return !past->proxies[SB_PROXY_GENERIC];
}

static inline void sb_past_clear(SbPast *past)
{
    for (SbProxy proxy = 0; proxy < SB_PROXY_COUNT; proxy++)
        if (past->proxies[proxy])
            sb_clock_set(&past->proxies[proxy], NULL);
}

static inline void sb_view_clear(SbView *view)
{
    for (unsigned part = 0; part < SB_VIEW_PARTS; part++)
        if (!sb_past_is_empty(&view->parts[part]))
            sb_past_clear(&view->parts[part]);
}
