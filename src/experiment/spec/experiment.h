/* An experiment file, checked for form but not yet evaluated. Immutable, so threads may share it. */
#pragma once

#include "base/digest.h"
#include "experiment/spec/variant.h"

typedef struct SbExperiment SbExperiment;

/* The caller owns the result. */
SbExperiment *sb_experiment_load(const char *path, GError **error);
/* The same, as if the file held `text`, unless that is NULL. */
SbExperiment *sb_experiment_parse(const char *path, GBytes *text, GError **error);
void sb_experiment_free(SbExperiment *experiment);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SbExperiment, sb_experiment_free)

const char *sb_experiment_name(const SbExperiment *experiment);
size_t sb_experiment_variant_count(const SbExperiment *experiment);
const char *sb_experiment_path(const SbExperiment *experiment);
SbDigest sb_experiment_digest(const SbExperiment *experiment);
/* Variants are in the file's order. */
const SbVariant *sb_experiment_variant(const SbExperiment *experiment, size_t variant);
const char *sb_experiment_variant_name(const SbExperiment *experiment, size_t variant);
/* Whether any variant has it. */
bool sb_experiment_has_param(const SbExperiment *experiment, const char *name);

/* Appends `path`, or for a folder every experiment in and below it, sorted, as strings for g_free.
 * A folder with none is an error. */
bool sb_experiment_find(const char *path, GPtrArray *paths, GError **error);
