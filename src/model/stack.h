/* The frame by which a finding is known to the user. */
#pragma once

#include "model/finding.h"

/* The depth of the line that the user would edit, for one of the finding's sites: the outermost frame that it does not
 * share with another site. Where there is no other, or all have the same stack, it is the innermost frame in the
 * kernel's own file. */
size_t sb_leading_depth(const SbFinding *finding, const SbSite *site);
SbCaller sb_leading_frame(const SbFinding *finding, const SbSite *site);

/* " at a.cu:5, a.cu:7", of the leading frames; "" if it has no site. It lives in `pool`. */
const char *sb_finding_location_text(SbPool *pool, const SbFinding *finding);

typedef enum {
    SB_KEY_POSITIONS,   /* the files and line numbers of the sites */
    SB_KEY_SITE_TEXTS,  /* what their lines say, so that they may move */
    SB_KEY_STACK_TEXTS, /* and what their callers' lines say */
} SbKeyKind;

/* A text, in `pool`, that two findings share if they have the same cause and the same set of sites, or no sites and
 * the same subject. */
const char *sb_finding_key(SbPool *pool, const SbFinding *finding, SbKeyKind kind);
