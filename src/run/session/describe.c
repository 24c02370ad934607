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

static void describe_cell(const SbSession *session, SbPool *pool, GHashTable *digests, const SbCell *cell,
                          SbCellResult *record)
{
    record->block = cell->block;
    record->arch = cell->arch;
    record->device = sb_pool_strdup(pool, session->machine.device.name);
    record->skipped = cell->skipped;
    if (sb_leading_series(record)->runs == 0 && !record->skipped)
        record->skipped = "the variant ended in an error";
    if (cell->code)
        record->code = cell->code->digest;
    for (const SbBuffer *buffer = cell->buffers; buffer < cell->buffers + cell->buffer_count; buffer++)
        *SB_APPEND(pool, record->inputs, record->input_count) =
            (SbInputSummary){buffer->name, buffer->type, buffer->count, contents_of(pool, digests, buffer)};
}

void sb_session_describe(const SbSession *session, SbPool *pool, const SbJob *job, SbVariantResult *record)
{
    record->experiment = job->experiment;
    record->variant = job->variant;
    record->backend = session->machine.worker ? "gpu" : "sim";
    record->policy = job->policy;
    record->provenance = (SbOrigin){
        .samebits = SB_VERSION,
        .driver = sb_pool_strdup(pool, session->machine.device.driver),
        .file = job->at.file,
        .finished = sb_machine_time(pool),
        .seed = job->seed,
        .sim_sizes = job->reduced,
        .build = job->provenance,
    };
    if (!record->cells) {
        record->cells = SB_NEW(pool, SbCellResult, job->cell_count);
        record->cell_count = job->cell_count;
    }
    g_autoptr(GHashTable) digests = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < job->cell_count; i++)
        describe_cell(session, pool, digests, &job->cells[i], &record->cells[i]);
}
