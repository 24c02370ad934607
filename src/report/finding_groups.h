/* One missing barrier can make thousands of findings. Reports for people show those that are alike as one entry. */
#pragma once

#include "model/coverage.h"
#include "model/stack.h"

/* Findings with one cause, subject, reason and waiver; or a single one, if only a few, at other lines, are like it. */
typedef struct {
    const SbFinding **findings; /* the first stands for them all */
    size_t count;
} SbFindingGroup;

typedef struct {
    SbFindingGroup *items;
    size_t count;
} SbFindingGroups;

/* By cause, and then in the order in which they were found. All that these functions return lives in `pool`. */
SbFindingGroups sb_finding_groups(SbPool *pool, const SbFindings *findings);

typedef struct {
    SbSourceLine *items;
    size_t count;
} SbSourceLines;

/* The leading frames of the group's sites, each once, by file and then by line. One without a line has its function for
 * a file. */
SbSourceLines sb_group_lines(SbPool *pool, const SbFindingGroup *group);
/* "a.cu:5-9, 12; b.cuh:3", cut short after a few ranges. */
const char *sb_lines_text(SbPool *pool, SbSourceLines lines);
/* "120 findings like this, on 16 lines: a.cu:5-20". */
const char *sb_group_text(SbPool *pool, const SbFindingGroup *group);
