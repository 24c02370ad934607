#include "base/embed.h"

SB_EMBED(sb_tracer_library, SB_TRACER);
