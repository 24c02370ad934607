/* Reading source text by pattern, and writing YAML. Results live in `pool`. */
#pragma once

#include "base/pool.h"

/* False for a NULL `text`. */
bool sb_text_matches(const char *pattern, const char *text);
/* The first group of the first match; NULL if there is none, or if `text` is NULL. */
const char *sb_text_group(SbPool *pool, const char *pattern, const char *text);

/* Without its folder, which would only lengthen a comment. */
const char *sb_file_name(SbPool *pool, const char *path);

/* `text` as a YAML value, in quotes if it needs them. */
const char *sb_yaml_quote(SbPool *pool, const char *text);
/* Appends `text` as comment lines, wrapped, and with nothing in it that could end the comment. */
void sb_yaml_comment(GString *out, const char *text);
