#include "experiment/draft/guess.h"

SbGuess *sb_guess_copy(SbPool *pool, const SbGuess *guess)
{
    SbGuess *copy = SB_NEW(pool, SbGuess, 1);
    *copy = *guess;
    copy->scalars = sb_pool_own(pool, g_memdup2(guess->scalars, guess->scalar_count * sizeof *guess->scalars), g_free);
    copy->buffers = sb_pool_own(pool, g_memdup2(guess->buffers, guess->buffer_count * sizeof *guess->buffers), g_free);
    return copy;
}

bool sb_guess_has_output(const SbGuess *guess)
{
    for (size_t i = 0; i < guess->buffer_count; i++)
        if (guess->buffers[i].is_output)
            return true;
    return strstr(guess->descriptors, "output: true");
}
