/* Gives each symptom its cause. */
#pragma once

#include "model/result.h"

/* Replaces the symptoms by findings and notes. */
void sb_diagnose(SbPool *pool, SbVariantResult *variant);
