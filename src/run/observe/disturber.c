#include "run/observe/disturber.h"

#include "gpu/disturb/rewrite.h"
#include "gpu/disturb/support.h"

SbDisturber *sb_disturber_new(const SbJob *job, const SbCell *cell, bool rewrite, GError **error)
{
    g_autoptr(SbDisturber) disturber = g_new(SbDisturber, 1);
    SbPool *pool = sb_pool_new();
    /* One poison throughout, so that the disturbance is the only thing that changes. */
    *disturber = (SbDisturber){pool, *cell, .job = *job, .poisons = SB_NEW(pool, uint64_t, cell->buffer_count)};
    if (rewrite && cell->code->is_ptx) {
        if (!sb_survey(pool, cell, &disturber->survey, error))
            return NULL;
        disturber->cell.original = cell->code;
        disturber->cell.needs_residency = disturber->survey.waits;
        disturber->cell.moves_registers = disturber->survey.moves_registers;
        disturber->cell.code = sb_rewrite(pool, cell->code, &disturber->survey, error);
    }
    return disturber->cell.code ? g_steal_pointer(&disturber) : NULL;
}

void sb_disturber_free(SbDisturber *disturber)
{
    sb_pool_free(disturber->pool);
    g_free(disturber);
}

void sb_disturber_calibrate(SbDisturber *disturber, double plain_seconds)
{
    static const double least_timeout = 10, most_slowdown = 200;
    if (disturber->plain_seconds > 0 || plain_seconds == 0)
        return;
    disturber->plain_seconds = plain_seconds;
    disturber->job.timeout = least_timeout + fmin(most_slowdown * plain_seconds, disturber->job.timeout);
}

SbBatch sb_disturber_batch(SbDisturber *disturber, SbDisturbRequest request)
{
    static const double least_stress = 300e-6, most_stress = 20e-3;
    request.seed = disturber->job.seed;
    request.plain_seconds = disturber->plain_seconds;
    unsigned kinds = sb_control_draw(&disturber->survey, request, &disturber->control);
    disturber->disturbance = (SbDisturbance){
        .symbol = disturber->cell.original ? SB_CONTROL_SYMBOL : NULL,
        .control = &disturber->control,
        .control_size = sb_control_size(&disturber->survey),
        .shared_poison = disturber->control.shared_poison,
        .stress_seconds =
            kinds & SB_DISTURB_STRESS ? fmin(least_stress + 2 * disturber->plain_seconds, most_stress) : 0,
        .seed = (uint32_t)((request.seed + request.run) * 0x9e3779b97f4a7c15u >> 32),
    };
    return (SbBatch){request.run, 1, disturber->poisons, &disturber->disturbance};
}
