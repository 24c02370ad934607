#include "gpu/disturb/control.h"

#include <math.h>

enum { WARP_SHIFT = 5 };

/* Equal delays mask races, so runs take turns at every scale at which threads can fall out of step. */
static const struct {
    uint32_t group_shift, skip_mask, cycles_mask;
} styles[] = {
    {5, 1, 0x1fff},  {0, 1, 0xfff},    {10, 1, 0x7fff}, {5, 7, 0xffff}, {4, 1, 0x1fff}, {5, 3, 0x3fff},
    {0, 15, 0x3fff}, {10, 7, 0x1ffff}, {5, 0, 0x7ff},   {3, 3, 0x1fff}, {6, 1, 0x3fff},
};

/* NaN in every floating-point type; huge in all of them; small whole numbers; negative. */
static const uint32_t shared_poisons[] = {0xffffffff, 0x7b7b7b7b, 0x00000001, 0xc5c5c5c5, 0x3f803f80};

/* Primes above any grid size, so that multiplying by one permutes the ids. */
static const uint32_t multipliers[] = {4294967291u, 3221225473u, 2654435761u, 2246822519u,
                                       3266489917u, 2147483659u, 4000000007u};

/* A thread can reach an access every few dozen cycles, and a pause is thousands long. Thinning keeps the worst case
 * near a twentieth of a second, or a few times the plain run if that is longer. */
static uint32_t visit_mask(double plain_seconds, uint32_t cycles_mask, uint32_t skip_mask)
{
    enum { CYCLES_PER_ACCESS = 32 };
    double slowdown = cycles_mask / 2.0 / (skip_mask + 1) / CYCLES_PER_ACCESS;
    double excess = slowdown * plain_seconds / fmax(0.05, 4 * plain_seconds);
    return excess > 1 ? (uint32_t)exp2(ceil(log2(excess))) - 1 : 0;
}

static GRand *generator(uint64_t seed, uint64_t run, uint64_t trial)
{
    const guint32 words[] = {seed, seed >> 32, run, run >> 32, trial};
    return g_rand_new_with_seed_array(words, G_N_ELEMENTS(words));
}

unsigned sb_control_draw(const SbSurvey *survey, SbDisturbRequest request, SbControl *control)
{
    g_autoptr(GRand) style = generator(request.seed, request.run, UINT32_MAX),
                     draws = generator(request.seed, request.run, request.trial);
    unsigned kinds = request.kinds & (SB_DISTURB_DELAYS | SB_DISTURB_SHARED |
                                      (g_rand_int(style) & (SB_DISTURB_SHUFFLE | SB_DISTURB_STRESS)));
    if (survey->waits || survey->keeps_block_ids)
        kinds &= ~SB_DISTURB_SHUFFLE;

    size_t turn = (request.run - 1) % G_N_ELEMENTS(styles);
    *control = (SbControl){styles[turn].group_shift, styles[turn].skip_mask, styles[turn].cycles_mask, .multiplier = 1};
    /* Lanes that pause together never diverge, so an .aligned instruction does not depend on where ptxas rejoins them.
     */
    if (survey->needs_whole_warps)
        control->group_shift = MAX(control->group_shift, WARP_SHIFT);

    control->visit_mask = visit_mask(request.plain_seconds, control->cycles_mask, control->skip_mask);
    if (kinds & SB_DISTURB_SHARED)
        control->shared_poison = shared_poisons[(request.run - 1) % G_N_ELEMENTS(shared_poisons)];
    if (kinds & SB_DISTURB_SHUFFLE) {
        control->multiplier = multipliers[g_rand_int_range(style, 0, G_N_ELEMENTS(multipliers))];
        control->addend = g_rand_int(style);
    }

    /* A pause at one site can undo that at another, so every other run delays only some. */
    bool sparse = request.run % 2 == 0;
    for (size_t i = 0; kinds & SB_DISTURB_DELAYS && i < survey->site_count; i++) {
        bool chosen = !sparse || g_rand_int_range(style, 0, 3) == 0;
        uint32_t key = g_rand_int(draws) | 1;
        control->keys[i] = (request.sites ? request.sites[i] : chosen) ? key : 0;
    }
    return kinds;
}

size_t sb_control_size(const SbSurvey *survey)
{
    return offsetof(SbControl, keys) + survey->site_count * sizeof(uint32_t);
}
