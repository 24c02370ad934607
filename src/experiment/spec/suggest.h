/* The end of a message about a name that does not exist. */
#pragma once

/* "did you mean 'runs'?" if one of `known`, which ends with NULL, is close to `name`; else "the KINDS are a, b, c".
 * The caller frees it. */
char *sb_suggest(const char *name, const char *const *known, const char *kinds);
