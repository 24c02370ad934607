#include "run/session/describe.h"

/* Cells mostly share their data, and it can be large, so each is hashed once. */
static const char *contents_of(SbPool *pool, GHashTable *digests, const SbBuffer *buffer)
{
    if (buffer->fill == SB_FILL_POISON)
        return "poison";
    if (buffer->fill == SB_FILL_CONSTANT) {
        g_autofree char *value = sb_element_text(buffer->type, buffer->constant);
        return sb_pool_printf(pool, "constant %s", value);
    }
    const char *text = g_hash_table_lookup(digests, buffer->data);
    if (!text && buffer->data) {
        text = sb_pool_strdup(
            pool, sb_digest_text(sb_digest(g_bytes_get_data(buffer->data, NULL), sb_buffer_size(buffer))).text);
        g_hash_table_insert(digests, buffer->data, (char *)text);
    }
    return text ? text : "not made";
}

/* "128 and 32x4" where the launches fix their own blocks; NULL if one has the cell's. */
static const char *block_label(SbPool *pool, const SbJob *job, const SbCell *cell)
{
    g_autoptr(GString) label = g_string_new(NULL);
    for (size_t i = 0; i < cell->launch_count; i++) {
        SbDim block = cell->launches[i].block;
        if (sb_dim_equal(block, cell->block))
            return NULL;
        size_t first = 0;
        while (!sb_dim_equal(cell->launches[first].block, block))
            first++;
        if (first == i)
            g_string_append_printf(label, "%s%s", i ? " and " : "", sb_block_text(pool, block));
    }
    if (label->len > 0 && sb_job_varies_block(job))
        g_string_append_printf(label, " (cell %s)", sb_block_text(pool, cell->block));
    return label->len > 0 ? sb_pool_strdup(pool, label->str) : NULL;
}

static void describe_sweep(SbPool *pool, const SbCell *cell, SbCellResult *result)
{
    result->sweep = cell->sweep;
    result->params = cell->params;
    result->param_count = cell->param_count;
    for (const SbLaunch *launch = cell->launches; launch < cell->launches + cell->launch_count; launch++)
        *SB_APPEND(pool, result->launches, result->launch_count) = (SbLaunchSummary){
            launch->name, launch->grid, launch->block, launch->cluster, launch->shared, launch->repeat};
}

static void describe_cell(const SbSession *session, SbPool *pool, GHashTable *digests, const SbCell *cell,
                          SbCellResult *result)
{
    result->block = cell->block;
    result->arch = cell->arch;
    result->device = sb_pool_strdup(pool, session->machine.device.name);
    result->skipped = cell->skipped;
    if (sb_leading_series(result)->runs == 0 && !result->skipped)
        result->skipped = "the variant ended in an error";
    if (cell->sweep.count > 0)
        describe_sweep(pool, cell, result);
    if (cell->code)
        result->code = cell->code->digest;
    for (const SbBuffer *buffer = cell->buffers; buffer < cell->buffers + cell->buffer_count; buffer++)
        *SB_APPEND(pool, result->inputs, result->input_count) =
            (SbInputSummary){buffer->name, buffer->type, buffer->count, contents_of(pool, digests, buffer)};
}

void sb_session_describe(const SbSession *session, SbPool *pool, const SbJob *job, SbVariantResult *variant)
{
    variant->experiment = job->experiment;
    variant->name = job->variant;
    variant->backend = session->machine.worker ? "gpu" : "sim";
    variant->policy = job->policy;
    variant->provenance = (SbOrigin){
        .samebits = SB_VERSION,
        .driver = sb_pool_strdup(pool, session->machine.device.driver),
        .file = job->at.file,
        .finished = sb_machine_time(pool),
        .seed = job->seed,
        .sim_sizes = job->reduced,
        .sm_count = (uint32_t)session->machine.device.sm_count,
        .build = job->provenance,
    };
    if (!variant->cells) {
        variant->cells = SB_NEW(pool, SbCellResult, job->cell_count);
        variant->cell_count = job->cell_count;
    }
    g_autoptr(GHashTable) digests = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < job->cell_count; i++) {
        describe_cell(session, pool, digests, &job->cells[i], &variant->cells[i]);
        variant->cells[i].block_label = block_label(pool, job, &job->cells[i]);
    }
}
