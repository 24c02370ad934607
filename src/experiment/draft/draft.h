/* A first experiment for a file of kernels. */
#pragma once

#include <glib.h>

/* Commented YAML that names the source by `source_path`, as given. The caller frees it. */
char *sb_draft_experiment(const char *source_path, GError **error);
