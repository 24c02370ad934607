#include "base/embed.h"

SB_EMBED(sb_patches_image, SB_PATCHES_IMAGE);
SB_EMBED(sb_collect_ptx, SB_COLLECT_PTX);
SB_EMBED(sb_overlap_ptx, SB_OVERLAP_PTX);
