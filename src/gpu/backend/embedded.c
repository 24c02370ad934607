#include "base/embed.h"

SB_EMBED(sb_device_ptx, SB_DEVICE_PTX);
