/* Links the PTX of separately compiled objects into the text of one module, for sb_ptx_parse. Unlike ptxas, that lets a
 * name be used before it is declared, so the statements keep their order. */
#pragma once

#include <glib.h>

/* Each text, like the result, is followed by a NUL. The module has the version and target of `texts[newest]`. What no
 * text defines stays undefined. The caller owns the result. Errors name `file`. */
GBytes *sb_link_ptx(GBytes *const *texts, size_t count, size_t newest, const char *file, GError **error);
