#include "base/embed.h"

SB_EMBED(sb_html_style, SB_STYLE);
