#include "experiment/plan/inputs.h"

#include <gsl/gsl_errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdatomic.h>

#include "base/interrupt.h"
#include "base/parallel.h"
#include "experiment/plan/lengths.h"
#include "experiment/plan/recipe.h"

/* Each chunk has a generator of its own, so the contents do not depend on which thread fills it. */
enum { CHUNK_ELEMENTS = 64 * 1024 };

typedef struct {
    const SbBuffer *buffer;
    uint32_t seed;
    void *elements;
    GError **errors;           /* one per chunk */
    atomic_size_t failed_from; /* chunks after one that failed need not be filled */
} Filling;

bool sb_recipe_element(const SbExpr *init, const SbInitScope *element, const char *buffer, SbType type, uint64_t *bits,
                       GError **error)
{
    SbValue value;
    const char *problem = sb_expr_eval_element(init, element, &value);
    if (problem)
        return sb_fail(error, init->at, "in '%s', for %s[%" PRIu64 "]: %s", init->text, buffer, element->index,
                       problem);
    if (sb_value_bits(value, type, bits))
        return true;
    bool fractional = value.is_real && isfinite(value.real) && value.real != floor(value.real);
    return sb_fail(error, init->at, "'%s' gives %s for %s[%" PRIu64 "], which does not fit %s%s", init->text,
                   sb_value_text(value).text, buffer, element->index, sb_type_info(type)->name,
                   fractional ? "; round it with floor(...)" : "");
}

static bool fill_elements(const Filling *filling, size_t chunk, gsl_rng *generator, GError **error)
{
    const SbBuffer *buffer = filling->buffer;
    uint64_t end = MIN(buffer->count, (chunk + 1) * CHUNK_ELEMENTS), bits;
    gsl_rng_set(generator, (uint32_t)(filling->seed + chunk));
    for (SbInitScope element = {chunk * CHUNK_ELEMENTS, generator}; element.index < end; element.index++) {
        if (!sb_recipe_element(buffer->recipe->init, &element, buffer->name, buffer->type, &bits, error))
            return false;
        sb_element_set(buffer->type, filling->elements, element.index, bits);
    }
    return true;
}

static void fill_chunk(void *context, size_t chunk)
{
    Filling *filling = context;
    if (chunk > filling->failed_from)
        return;
    GError **error = &filling->errors[chunk];
    gsl_rng *generator = gsl_rng_alloc(gsl_rng_mt19937);
    if (!generator || sb_interrupted())
        sb_error_set(error, filling->buffer->at, "%s while filling %s", generator ? "interrupted" : "out of memory",
                     filling->buffer->name);
    if (*error || !fill_elements(filling, chunk, generator, error))
        filling->failed_from = chunk;
    gsl_rng_free(generator);
}

static bool generate(const SbBuffer *buffer, uint64_t seed, void *elements, GError **error)
{
    g_autofree char *stream = g_strdup_printf("%" PRIu64 " %s", seed, buffer->name);
    size_t chunks = (buffer->count + CHUNK_ELEMENTS - 1) / CHUNK_ELEMENTS;
    g_autofree GError **errors = g_new0(GError *, chunks);
    Filling filling = {buffer, (uint32_t)sb_digest(stream, strlen(stream)).low, elements, errors, SIZE_MAX};
    sb_parallel_for(chunks, fill_chunk, &filling);

    bool filled = true;
    for (size_t i = 0; i < chunks; i++) {
        if (errors[i])
            g_propagate_error(filled ? error : NULL, errors[i]);
        filled &= !errors[i];
    }
    return filled;
}

/* The first `count` elements of `file`, or if that is NULL of the buffer's init. `made` holds them under `key`. */
static GBytes *contents(GHashTable *made, const char *key, const SbBuffer *buffer, const SbArrayFile *file,
                        uint64_t count, uint64_t seed, GError **error)
{
    GBytes *bytes = g_hash_table_lookup(made, key);
    if (bytes)
        return g_bytes_ref(bytes);
    unsigned size = sb_type_info(buffer->type)->size;
    g_autofree void *elements = g_try_malloc_n(MAX(file ? file->count : count, 1), size);
    if (!elements) {
        sb_error_set(error, buffer->at, "the host has too little memory for the %" PRIu64 " bytes of %s", count * size,
                     buffer->name);
        return NULL;
    }
    if (!(file ? sb_array_read(file, elements, error) : generate(buffer, seed, elements, error)))
        return NULL;
    bytes = g_bytes_new_take(g_steal_pointer(&elements), count * size);
    g_hash_table_insert(made, (void *)key, g_bytes_ref(bytes));
    return bytes;
}

static bool load_buffer(SbCell *cell, SbBuffer *buffer, uint64_t seed, GHashTable *made, GError **error)
{
    const SbRecipe *recipe = buffer->recipe;
    if (buffer->fill == SB_FILL_DATA && !buffer->data && (recipe->init || recipe->file)) {
        buffer->data = contents(made, recipe->key, buffer, recipe->file, buffer->count, seed, error);
        if (!buffer->data)
            return false;
    }
    if (!recipe->expected || buffer->expected)
        return true;
    /* The file holds the whole buffer, or only the part that is compared. */
    const SbArrayFile *file = recipe->expected;
    g_autoptr(GBytes) all = contents(made, buffer->name, buffer, file, file->count, seed, error);
    if (!all)
        return false;
    g_autoptr(GBytes) part = g_bytes_new_from_bytes(all, file->count == buffer->count ? sb_output_start(buffer) : 0,
                                                    MIN(sb_output_size(buffer), g_bytes_get_size(all)));
    if (buffer->length.each)
        return sb_length_expect(cell, buffer, part, error);
    buffer->expected = g_steal_pointer(&part);
    return true;
}

/* An output's reference needs that of its length first. */
static bool load_cell(SbCell *cell, uint64_t seed, GHashTable *made, GError **error)
{
    for (int with_length = 0; with_length < 2; with_length++)
        for (size_t i = 0; i < cell->buffer_count; i++)
            if ((cell->buffers[i].length.each > 0) == with_length &&
                !load_buffer(cell, &cell->buffers[i], seed, made, error))
                return false;
    return true;
}

static size_t cell_total(const SbJob *job)
{
    return job->cell_count + (job->reference != NULL);
}

static SbCell *cell_at(const SbJob *job, size_t index)
{
    return index < job->cell_count ? &job->cells[index] : job->reference;
}

bool sb_inputs_load(SbJob *job, GError **error)
{
    gsl_set_error_handler_off();
    g_autoptr(GHashTable) made = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_bytes_unref);
    for (size_t i = 0; i < cell_total(job); i++)
        if (!load_cell(cell_at(job, i), job->seed, made, error))
            return false;
    return true;
}

void sb_inputs_release(SbJob *job)
{
    for (size_t i = 0; i < cell_total(job); i++)
        for (size_t k = 0; k < cell_at(job, i)->buffer_count; k++) {
            SbBuffer *buffer = &cell_at(job, i)->buffers[k];
            g_clear_pointer(&buffer->data, g_bytes_unref);
            g_clear_pointer(&buffer->expected, g_bytes_unref);
        }
}
