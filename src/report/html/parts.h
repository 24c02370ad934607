/* The parts of the HTML report. It has no script, and nothing in it is told by colour alone. */
#pragma once

#include "report/finding_groups.h"
#include "report/markup.h"
#include "report/phrases.h"

extern const char sb_html_style[];

/* overview.c */
void sb_html_verdicts(SbMarkup *html, const SbResult *result);
/* Adds nothing unless two variants ran. */
void sb_html_comparison(SbMarkup *html, const SbResult *result, SbGroup group);
void sb_html_badge(SbMarkup *html, SbVerdict verdict);
void sb_html_outcome(SbMarkup *html, SbVerdict verdict, bool passed);
/* "passed" or "failed", a class that the filter looks at. A group has failed if any variant has. */
const char *sb_html_state(const SbVariantResult *first, const SbVariantResult *end);

/* variant.c: a card whose id is "v" and the variant's index. */
void sb_html_variant(SbMarkup *html, const SbResult *result, const SbVariantResult *variant);

/* findings.c */
void sb_html_findings(SbMarkup *html, const SbVariantResult *variant, const SbFindings *findings);

/* timeline.c: adds nothing if the finding has no steps. */
void sb_html_timeline(SbMarkup *html, const SbFinding *finding);

/* source.c: lines that are in order, file by file. Those that never ran are marked. */
void sb_html_listing(SbMarkup *html, SbSourceLines lines);
/* Adds nothing if every line ran. */
void sb_html_coverage(SbMarkup *html, const SbVariantResult *variant);

/* digests.c */
void sb_html_grid(SbMarkup *html, const SbVariantResult *variant);
void sb_html_launches(SbMarkup *html, const SbVariantResult *variant);
void sb_html_history(SbMarkup *html, const SbVariantResult *variant);

/* charts.c */
void sb_html_outputs(SbMarkup *html, const SbVariantResult *variant);

/* sweeps.c: a plot for each swept param. */
void sb_html_sweeps(SbMarkup *html, const SbVariantResult *variant, const char *output);

/* provenance.c */
void sb_html_provenance(SbMarkup *html, const SbVariantResult *variant);
