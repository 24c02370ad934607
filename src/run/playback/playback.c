#include "run/playback/playback.h"

#include <inttypes.h>

#include "base/demangle.h"
#include "judge/judge.h"
#include "model/sample.h"
#include "model/shapes.h"
#include "run/observe/observe.h"
#include "run/session/machine.h"

/* The state of a backend that reads its outputs instead of computing them. */
typedef struct {
    SbPool *pool;
    FILE *stream;
    const SbJob *job;
    const SbCell *cell;
    void **outputs;         /* of the last run */
    SbCellResult *launches; /* for each cell; only its launches are set */
} Playback;

static bool load(void *state, G_GNUC_UNUSED const SbJob *job, const SbCell *cell, G_GNUC_UNUSED SbRole role,
                 uint32_t *batch_limit, GError **error)
{
    Playback *playback = state;
    playback->cell = cell;
    playback->outputs = g_new0(void *, cell->buffer_count);
    *batch_limit = 1;
    for (size_t i = 0; i < cell->buffer_count; i++) {
        const SbBuffer *buffer = &cell->buffers[i];
        playback->outputs[i] = g_try_malloc(sb_output_size(buffer));
        if (!playback->outputs[i])
            return sb_fail(error, buffer->at, "the host has no room for %s", buffer->name);
    }
    return true;
}

static void unload(void *state)
{
    Playback *playback = state;
    for (size_t i = 0; i < playback->cell->buffer_count; i++)
        g_free(playback->outputs[i]);
    g_clear_pointer(&playback->outputs, g_free);
}

static size_t cell_index(const Playback *playback)
{
    return (size_t)(playback->cell - playback->job->cells);
}

static bool read_launches(const Playback *playback, GError **error)
{
    enum { LONGEST_LINE = 1 << 26 };
    g_autoptr(GString) line = g_string_new(NULL);
    int next = getc(playback->stream);
    for (; next != '\n' && next != EOF && line->len < LONGEST_LINE; next = getc(playback->stream))
        g_string_append_c(line, (char)next);
    json_t *list = json_loadb(line->str, line->len, 0, NULL);
    bool ok = next == '\n' && (line->len == 0 || json_is_array(list));
    SbCellResult *cell = &playback->launches[cell_index(playback)];
    for (size_t i = 0; ok && i < json_array_size(list); i++) {
        SbLaunchSummary *launch = SB_APPEND(playback->pool, cell->launches, cell->launch_count);
        ok = sb_shape_read(&sb_shape_launch_summary, json_array_get(list, i), launch,
                           &(SbCodec){.pool = playback->pool}, NULL) &&
             launch->kernel;
        if (ok)
            launch->kernel = sb_source_name(playback->pool, launch->kernel, false);
    }
    json_decref(list);
    return ok || sb_fail(error, SB_NOWHERE, "the runs of cell %zu are not followed by a line with their launches",
                         cell_index(playback) + 1);
}

static bool run(void *state, const SbBatch *batch, SbOutcome *outcome, GError **error)
{
    /* Without this, the outputs would be compared with initial contents, which they never had. */
    static const SbRunCoverage written = {.wrote_output = true};
    const Playback *playback = state;
    for (size_t i = 0; i < playback->cell->buffer_count; i++) {
        const SbBuffer *buffer = &playback->cell->buffers[i];
        if (fread(playback->outputs[i], sb_output_size(buffer), 1, playback->stream) != 1)
            return sb_fail(error, SB_NOWHERE, "the input ends early, at %s in run %" PRIu64 " of cell %zu",
                           buffer->name, batch->first + 1, cell_index(playback) + 1);
        outcome->digests[i] = sb_digest(playback->outputs[i], sb_output_size(buffer));
    }
    outcome->coverage = &written;
    return batch->first + 1 < playback->job->runs || read_launches(playback, error);
}

static SbAddress output(void *state, G_GNUC_UNUSED uint32_t slot, uint32_t buffer)
{
    return (uintptr_t)((const Playback *)state)->outputs[buffer];
}

/* No run can be made again with another poison, so none must be asked for. */
static const SbBackend backend = {
    .name = "arrays", .finds_uninitialized = true, .load = load, .run = run, .output = output, .unload = unload};

static void describe(const Playback *playback, const char *device, SbVariantResult *variant)
{
    const SbJob *job = playback->job;
    variant->experiment = job->experiment;
    variant->name = job->variant;
    variant->backend = backend.name;
    variant->policy = job->policy;
    variant->provenance = (SbOrigin){.samebits = SB_VERSION, .finished = sb_machine_time(playback->pool)};
    variant->checks.races = SB_CHECK_OFF;
    variant->checks.races_detail = "races were not checked, since only the results of the runs were seen";
    for (size_t i = 0; i < job->cell_count; i++) {
        SbCellResult *cell = &variant->cells[i];
        cell->arch = job->cells[i].arch;
        cell->device = device;
        cell->sweep = job->cells[i].sweep;
        cell->launches = playback->launches[i].launches;
        cell->launch_count = playback->launches[i].launch_count;
    }
}

bool sb_playback(SbPool *pool, const SbDescription *description, FILE *stream, SbVariantResult *variant, GError **error)
{
    const SbJob *job = &description->job;
    Playback playback = {
        .pool = pool, .stream = stream, .job = job, .launches = SB_NEW(pool, SbCellResult, job->cell_count)};
    if (!sb_observe(pool, &(SbRunner){.backend = &backend, .state = &playback}, job, variant, error))
        return false;
    describe(&playback, description->device, variant);
    sb_samples_compact(variant);
    sb_judge(pool, variant);
    return true;
}
