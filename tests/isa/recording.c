#include "isa/recording.h"

#include <inttypes.h>

#include "base/digest.h"
#include "isa/bounds.h"

enum { SAMPLES = 24 };

static size_t output_total(const Probe *probe)
{
    return (size_t)probe->output_count * probe->cases;
}

/* A prime step reaches every output, and spreads the first few. */
static size_t sampled_output(const Probe *probe, size_t sample)
{
    return sample * 1237 % output_total(probe);
}

static uint64_t digest(const Probe *probe, const uint64_t *outputs)
{
    return sb_digest(outputs, output_total(probe) * sizeof *outputs).high;
}

void recording_write(FILE *file, const Probe *probe, const uint64_t *outputs, bool every_output)
{
    size_t count = every_output || bound_find(probe->name) ? output_total(probe) : SAMPLES;
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    for (size_t i = 0; i < count; i++)
        g_byte_array_append(bytes, (const uint8_t *)&outputs[sampled_output(probe, i)], probe->output_size);
    g_autofree char *samples = g_base64_encode(bytes->data, bytes->len);
    fprintf(file, "%s %016" PRIx64 " %s\n", probe->name, digest(probe, outputs), samples);
}

GHashTable *recording_read(const char *path)
{
    g_autofree char *text = NULL;
    g_autoptr(GError) error = NULL;
    size_t size;
    g_file_get_contents(path, &text, &size, &error);
    g_assert_no_error(error);
    GHashTable *recording = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (char *start = text, *end; (end = memchr(start, '\n', text + size - start)); start = end + 1) {
        if (*start == '#')
            continue;
        char *line = g_strndup(start, end - start), *space = strchr(line, ' ');
        g_assert_nonnull(space);
        *space = '\0';
        g_hash_table_replace(recording, line, space + 1);
    }
    return recording;
}

static char *describe(const Probe *probe, const uint64_t *inputs, size_t index, uint64_t got, uint64_t want)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "output %zu of case %zu is %#" PRIx64 ", but %#" PRIx64 " on the GPU; inputs:",
                    index / probe->cases, index % probe->cases, got, want);
    for (unsigned i = 0; i < probe->input_count; i++)
        g_string_append_printf(text, " %#" PRIx64, inputs[i * probe->cases + index % probe->cases]);
    return g_string_free(text, false);
}

char *recording_compare(GHashTable *recording, const Probe *probe, const uint64_t *inputs, const uint64_t *outputs)
{
    const char *line = g_hash_table_lookup(recording, probe->name);
    if (!line)
        return g_strdup("it was never recorded; docs/instructions.md says how to");
    char *samples;
    uint64_t recorded_digest = g_ascii_strtoull(line, &samples, 16);
    size_t size;
    g_autofree uint8_t *bytes = g_base64_decode(samples + 1, &size);
    const Bound *bound = bound_find(probe->name);
    for (size_t i = 0; i < size / probe->output_size; i++) {
        size_t index = sampled_output(probe, i);
        uint64_t want = 0;
        memcpy(&want, bytes + i * probe->output_size, probe->output_size);
        if (outputs[index] != want &&
            !(bound && bound_holds(bound, probe->inputs[0].type, inputs[index], outputs[index], want)))
            return describe(probe, inputs, index, outputs[index], want);
    }
    if (bound ? size == output_total(probe) * probe->output_size : digest(probe, outputs) == recorded_digest)
        return NULL;
    return g_strdup("it differs in a case that the recording holds only in its digest");
}
