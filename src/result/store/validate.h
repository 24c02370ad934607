/* What the judge, the merge and the reports take for granted of a result that was read. */
#pragma once

#include "model/result.h"

bool sb_result_validate(const SbResult *result, GError **error);
