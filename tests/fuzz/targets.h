/* What is fuzzed: each reader of a user's file, with the stages that trust what it read. See docs/fuzzing.md. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    const char *name;
    /* Returns whether the input was accepted, and ends the program if anything goes wrong. A NUL follows `input`. */
    bool (*run)(GBytes *input);
    void (*mutate)(GString *input, GRand *random);
    const char *seeds; /* a pattern of files in the source tree */
    int quick_rounds;  /* for the pass that runs with the other tests */
} FuzzTarget;

/* Up to one without a name. */
extern const FuzzTarget fuzz_targets[];

/* The caller frees them. */
GStrv fuzz_seed_paths(const FuzzTarget *target);
bool fuzz_run(const FuzzTarget *target, const void *data, size_t size);

/* For the targets. */

/* Writes into a temporary folder that lasts as long as the program. The caller frees the path. */
char *fuzz_file(const char *name, GBytes *contents);
/* Returns false, after checking that there is a reason to show. */
bool fuzz_refused(const GError *error);

bool fuzz_expression(GBytes *input);
bool fuzz_array(GBytes *input);
bool fuzz_experiment(GBytes *input);
bool fuzz_source(GBytes *input);
bool fuzz_ptx(GBytes *input);
bool fuzz_binary(GBytes *input);
bool fuzz_link(GBytes *input);
bool fuzz_commands(GBytes *input);
bool fuzz_layout(GBytes *input);
bool fuzz_sanitizer(GBytes *input);
bool fuzz_classify(GBytes *input);
bool fuzz_result(GBytes *input);
bool fuzz_record(GBytes *input);
bool fuzz_replay(GBytes *input);
