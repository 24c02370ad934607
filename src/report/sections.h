/* The parts of the terminal report. */
#pragma once

#include "model/result.h"
#include "report/page.h"

void sb_section_table(SbPage *page, const SbResult *result);
/* Adds nothing for a variant that needs no attention. */
void sb_section_details(SbPage *page, const SbResult *result, const SbVariantResult *variant);
/* `full` adds the distributions of the errors. */
void sb_section_outputs(SbPage *page, const SbVariantResult *variant, bool full);

SbInk sb_verdict_ink(const SbVariantResult *variant);
