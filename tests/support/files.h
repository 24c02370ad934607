/* Files for tests. */
#pragma once

#include <glib.h>

/* A path in the source tree. SAMEBITS_SOURCE_DIR names the tree when the tests run on another machine.
 * The caller frees it. */
char *source_path(const char *relative);

/* A temporary folder, removed with everything in it. */
typedef struct Scratch Scratch;

Scratch *scratch_new(void);
/* Both return a path that the scratch folder owns. `size` is -1 for text. */
const char *scratch_path(Scratch *scratch, const char *name);
const char *scratch_write(Scratch *scratch, const char *name, const void *contents, ssize_t size);
void scratch_free(Scratch *scratch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scratch, scratch_free)

/* 0 if there is no such folder. */
size_t count_files(const char *folder, const char *suffix);

#define assert_contains(text, part)                             \
    do {                                                        \
        if (!strstr((text), (part)))                            \
            g_error("expected \"%s\" in:\n%s", (part), (text)); \
    } while (0)
