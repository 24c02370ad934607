#include "base/embed.h"

SB_EMBED(sb_standin_library, SB_STANDIN);
