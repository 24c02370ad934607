/* Keeps a session's outputs off the files that it reads. */
#include "experiment/spec/experiment.h"
#include "session.h"

static bool note_input(const SbSession *session, const char *path, GError **error)
{
    return !path || sb_file_uses_read(session->options.publishing.reports.uses, path, error);
}

static bool note_variant(const SbSession *session, const SbVariant *variant, GError **error)
{
    for (const SbBufferSpec *buffer = variant->buffers; buffer < variant->buffers + variant->buffer_count; buffer++)
        if (!note_input(session, buffer->file.path, error) || !note_input(session, buffer->expected.path, error))
            return false;
    return note_input(session, variant->at.file, error) && note_input(session, variant->source.path, error);
}

bool sb_session_protect_experiments(const SbSession *session, GError **error)
{
    for (char **path = session->options.paths; *path; path++)
        if (!note_input(session, *path, error))
            return false;
    for (size_t i = 0; i < session->experiment_count; i++)
        for (size_t j = 0; j < sb_experiment_variant_count(session->experiments[i]); j++)
            if (!note_variant(session, sb_experiment_variant(session->experiments[i], j), error))
                return false;
    return true;
}

bool sb_session_protect_headers(const SbSession *session, const SbJob *job, GError **error)
{
    for (size_t i = 0; i < job->provenance.source_count; i++)
        if (!note_input(session, job->provenance.sources[i].name, error))
            return false;
    return true;
}
