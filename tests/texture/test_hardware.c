/* Holds every texture and surface form against what a GPU returned. SAMEBITS_RECORDING names another recording. */
#include <inttypes.h>

#include "base/digest.h"
#include "support/files.h"
#include "texture/probe.h"

static void access_image(Probe *probe, const SbFootprint *footprint, uint64_t *values)
{
    const uint8_t *texels[SB_MOST_TEXELS] = {0};
    for (size_t i = 0; i < footprint->count; i++) {
        g_assert_cmpuint(footprint->offsets[i] + footprint->size, <=, probe->image_size);
        texels[i] = probe->image + footprint->offsets[i];
    }
    if (probe->op.kind == SB_TEXTURE_READ)
        return sb_texture_read(&probe->op, &probe->texture, footprint, texels, values);
    if (!footprint->count)
        return;
    uint8_t *target = probe->image + footprint->offsets[0];
    if (probe->op.kind == SB_TEXTURE_WRITE)
        return sb_texture_write(&probe->op, &probe->texture, values, target);
    uint64_t bits = 0;
    memcpy(&bits, target, footprint->size);
    bits = sb_texture_reduction(&probe->op, &probe->texture).apply(bits, values[0], 0);
    memcpy(target, &bits, footprint->size);
}

static void run_case(Probe *probe, Case *current)
{
    const SbTextureOp *op = &probe->op;
    if (op->kind == SB_TEXTURE_QUERY) {
        uint32_t value;
        g_assert_null(sb_texture_query(op, &probe->texture, op->level_operands ? current->coordinates[0] : 0, &value));
        current->values[0] = value;
        return;
    }
    SbFootprint footprint;
    const char *fault = sb_texture_footprint(op, &probe->texture, current->coordinates,
                                             probe->has_offsets ? current->offsets : NULL, &footprint);
    if (!fault)
        return access_image(probe, &footprint, current->values);
    /* The GPU reads zeros where the object does not fit the instruction. */
    g_assert_nonnull(strstr(fault, "tex1Dfetch"));
    memset(current->values, 0, sizeof current->values);
}

/* `recorded` holds all of the form's results, of which this probe's begin at `start`. */
static void explain(const Probe *probe, const GByteArray *results, size_t start, const uint8_t *recorded)
{
    const SbTexture *texture = &probe->texture;
    bool stores = probe->op.kind == SB_TEXTURE_WRITE || probe->op.kind == SB_TEXTURE_REDUCE;
    size_t size = stores ? 1 : probe->op.value_bits / 8;
    for (size_t at = start; at < results->len; at += size) {
        uint64_t got = 0, want = 0;
        memcpy(&got, results->data + at, size);
        memcpy(&want, recorded + at, size);
        if (got == want)
            continue;
        size_t index = (at - start) / size;
        const uint32_t *coordinates = probe->cases[stores ? 0 : index / probe->op.value_count].coordinates;
        g_test_message("%s %zu is %#" PRIx64 ", but %#" PRIx64
                       " on the GPU; %s, %u x %u x %u, %s; coordinates %#x %#x %#x %#x",
                       stores ? "byte" : "value", index, got, want, sb_texture_channel(texture)->name, texture->width,
                       texture->height, texture->depth, texture->interpolates ? "linear" : "point", coordinates[0],
                       coordinates[1], coordinates[2], coordinates[3]);
    }
}

/* `fields` are those of the form's line: its name, its digest, and perhaps all of its results. */
static void check_form(char **fields)
{
    size_t recorded_size = 0;
    g_autofree uint8_t *recorded = fields[2] ? g_base64_decode(fields[2], &recorded_size) : NULL;
    g_autoptr(GByteArray) results = g_byte_array_new();
    for (unsigned index = 0; index < PROBES_PER_FORM; index++) {
        g_autoptr(Probe) probe = probe_new(fields[0], index);
        for (size_t i = 0; i < CASES; i++)
            run_case(probe, &probe->cases[i]);
        size_t start = results->len;
        probe_append_results(probe, results);
        if (recorded && results->len <= recorded_size)
            explain(probe, results, start, recorded);
    }
    if (sb_digest(results->data, results->len).high != g_ascii_strtoull(fields[1], NULL, 16)) {
        g_test_message("%s differs from the GPU", fields[0]);
        g_test_fail();
    }
}

static void every_form_matches_the_gpu(void)
{
    g_autofree char *path = source_path("tests/texture/hardware.txt"), *text = NULL;
    g_assert_true(
        g_file_get_contents(g_getenv("SAMEBITS_RECORDING") ? g_getenv("SAMEBITS_RECORDING") : path, &text, NULL, NULL));
    g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", 0);
    g_autoptr(GPtrArray) forms = forms_all();
    g_assert_cmpuint(g_strv_length(lines), ==, 1 + forms->len);
    for (unsigned i = 0; i < forms->len; i++) {
        g_auto(GStrv) fields = g_strsplit(lines[1 + i], " ", 3);
        g_assert_cmpstr(fields[0], ==, forms->pdata[i]);
        check_form(fields);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/hardware/forms", every_form_matches_the_gpu);
    return g_test_run();
}
