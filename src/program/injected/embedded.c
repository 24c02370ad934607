#include "base/embed.h"

SB_EMBED(sb_tracer_ptx, SB_TRACER_PTX);
SB_EMBED(sb_device_ptx, SB_DEVICE_PTX);
