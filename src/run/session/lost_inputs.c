/* The simulator follows the inputs through each cell, which gives suspects. They count only once changing them has
 * changed the outputs of the one cell and left those of the other alone. */
#include "run/session/lost_inputs.h"

#include <inttypes.h>
#include <math.h>

#include "judge/differences.h"
#include "sim/sim.h"

/* In instructions of a warp. Confirming has a budget of its own, so that a suspect is never left untried. */
enum { BUDGET = 4000000 };
/* Values from here on stand for infinity, in a buffer that is padded for a maximum or a minimum. */
static const double PADDING = 1e30, PADDING_F16 = 65504;

typedef struct {
    const SbCell *cell;
    const char *name;
    SbSimTrial trial;
    bool tried, finished;
} Traced;

typedef struct {
    SbPool *pool, *scratch;
    const SbJob *job;
    SbVariantResult *variant;
    uint64_t budget, budget_to_confirm;
    size_t pairs, compared;
} Search;

/* Elements of one buffer that `user` uses and `loser` does not. */
typedef struct {
    const Traced *user, *loser;
    uint32_t buffer;
    uint64_t count, first, last;
    uint64_t extent; /* the elements that both have */
} Suspects;

static uint64_t element_of(const SbBuffer *buffer, uint64_t index)
{
    return buffer->fill == SB_FILL_DATA ? sb_element_get(buffer->type, g_bytes_get_data(buffer->data, NULL), index)
                                        : buffer->constant;
}

/* A kernel may read as much of the padding as its tile happens to cover. */
static bool is_padding(const SbBuffer *buffer, uint64_t index)
{
    double size = fabs(sb_element_value(buffer->type, element_of(buffer, index)));
    return !(size > 0 && size < (buffer->type == SB_F16 ? PADDING_F16 : PADDING));
}

static bool is_suspect(const Suspects *suspects, uint64_t index)
{
    uint32_t buffer = suspects->buffer;
    return suspects->user->trial.used[buffer][index] && !suspects->loser->trial.used[buffer][index] &&
           !is_padding(&suspects->user->cell->buffers[buffer], index);
}

/* Where a swept param moves the data or the compared part, the same work reads other elements, and as many. */
static Suspects find_suspects(const Traced *user, const Traced *loser, uint32_t buffer)
{
    const SbBuffer *a = &user->cell->buffers[buffer], *b = &loser->cell->buffers[buffer];
    Suspects none = {user, loser, buffer, .extent = MIN(a->count, b->count)}, suspects = none;
    const bool *in_a = user->trial.used[buffer], *in_b = loser->trial.used[buffer];
    bool may_move = a->count != b->count || !sb_sweep_equal(user->cell->sweep, loser->cell->sweep);
    for (uint64_t i = 0; in_a && in_b && i < b->count; i++) {
        bool is_shared = i < suspects.extent;
        if ((is_shared && element_of(a, i) != element_of(b, i)) || (may_move && in_b[i] && !(is_shared && in_a[i])))
            return none;
        if (is_shared && is_suspect(&suspects, i)) {
            suspects.first = suspects.count++ ? suspects.first : i;
            suspects.last = i;
        }
    }
    return suspects;
}

/* Far above the other values, so that no rounding absorbs it, but finite, so that a factor of zero still does. */
static uint64_t large_value(SbType type, double original, double sign)
{
    double value = sign * fmax(1, fabs(original)) * 0x1p20;
    while (!isfinite(sb_element_value(type, sb_float_bits(type, value))))
        value /= 2;
    return sb_float_bits(type, value);
}

/* False if the run did not finish. */
static bool try_changed(Search *search, const Suspects *suspects, const Traced *traced, double sign, bool *differs)
{
    SbCell cell = *traced->cell;
    g_autofree SbBuffer *buffers = cell.buffers = g_memdup2(cell.buffers, cell.buffer_count * sizeof *buffers);
    SbBuffer *buffer = &buffers[suspects->buffer];
    void *values = g_malloc(sb_buffer_size(buffer));
    g_autoptr(GBytes) data = g_bytes_new_take(values, sb_buffer_size(buffer));
    for (uint64_t i = 0; i < buffer->count; i++) {
        uint64_t bits = element_of(buffer, i);
        if (i < suspects->extent && is_suspect(suspects, i))
            bits = large_value(buffer->type, sb_element_value(buffer->type, bits), sign);
        sb_element_set(buffer->type, values, i, bits);
    }
    buffer->fill = SB_FILL_DATA;
    buffer->data = data;
    SbSimTrial trial;
    bool finished = sb_sim_trial(search->scratch, search->job, &cell, false, &search->budget_to_confirm, &trial);
    *differs = finished && !sb_digest_equal(trial.outputs, traced->trial.outputs);
    return finished;
}

typedef enum { NOTHING_LOST, LOST, UNKNOWN } Finding;

static Finding confirm(Search *search, const Suspects *suspects)
{
    static const double signs[] = {1, -1};
    for (size_t i = 0; suspects->count > 0 && i < G_N_ELEMENTS(signs); i++) {
        bool user_differs, loser_differs;
        if (!try_changed(search, suspects, suspects->user, signs[i], &user_differs))
            return UNKNOWN;
        if (!user_differs)
            continue;
        if (!try_changed(search, suspects, suspects->loser, signs[i], &loser_differs))
            return UNKNOWN;
        return loser_differs ? NOTHING_LOST : LOST;
    }
    return NOTHING_LOST;
}

static void report(const Search *search, const Suspects *suspects)
{
    SbPool *pool = search->scratch;
    const SbJob *job = search->job;
    const char *name = suspects->user->cell->buffers[suspects->buffer].name;
    const char *elements =
        suspects->count == 1
            ? sb_pool_printf(pool, "%s[%" PRIu64 "] reaches", name, suspects->first)
            : sb_pool_printf(pool, "%" PRIu64 " elements of %s, from %s[%" PRIu64 "] to %s[%" PRIu64 "], reach",
                             suspects->count, name, name, suspects->first, name, suspects->last);
    bool by_reference = suspects->user->cell == job->reference;
    sb_variant_add_symptom(
        search->pool, search->variant,
        (SbSymptom){by_reference ? SB_SYMPTOM_REFERENCE_USES_MORE : SB_SYMPTOM_LOSES_INPUTS, .subject = name,
                    .message = sb_pool_printf(pool, "%s the outputs with %s, but not with %s", elements,
                                              suspects->user->name, suspects->loser->name),
                    .evidence = SB_EVIDENCE_DATAFLOW, .cell = (uint32_t)(suspects->loser->cell - job->cells),
                    .other_cell = by_reference ? 0 : (uint32_t)(suspects->user->cell - job->cells)});
}

static bool follow(Search *search, Traced *traced)
{
    if (!traced->tried)
        traced->finished =
            sb_sim_trial(search->scratch, search->job, traced->cell, true, &search->budget, &traced->trial);
    traced->tried = true;
    return traced->finished;
}

static Finding find_loss(Search *search, const Traced *user, const Traced *loser)
{
    Finding found = NOTHING_LOST;
    for (uint32_t i = 0; found == NOTHING_LOST && i < user->cell->buffer_count; i++) {
        Suspects suspects = find_suspects(user, loser, i);
        found = confirm(search, &suspects);
        if (found == LOST)
            report(search, &suspects);
    }
    return found;
}

/* A result per block is not the same output in cells with other blocks. */
static bool have_same_outputs(const SbCell *a, const SbCell *b)
{
    for (size_t i = 0; i < a->buffer_count; i++)
        if (a->buffers[i].output_count != b->buffers[i].output_count)
            return false;
    return true;
}

/* Returns whether either loses what the other uses. The reference may use less. */
static bool compare(Search *search, Traced *earlier, Traced *later)
{
    search->pairs++;
    if (!follow(search, earlier) || !follow(search, later))
        return false;
    Finding found = find_loss(search, earlier, later);
    if (found == NOTHING_LOST && earlier->cell != search->job->reference)
        found = find_loss(search, later, earlier);
    search->compared += found != UNKNOWN;
    return found == LOST;
}

static void search_along(Search *search, Traced *cells, SbDirection direction)
{
    const SbVariantResult *variant = search->variant;
    const SbAlignment *alignments = sb_align_cells(search->scratch, sb_variant_coordinates(search->scratch, variant),
                                                   variant->cell_count, direction);
    for (uint32_t i = 0; i < variant->cell_count; i++) {
        Traced *earlier = &cells[alignments[i].partner], *later = &cells[i];
        if (earlier == later || !have_same_outputs(earlier->cell, later->cell) ||
            (direction.axis->kind == SB_AXIS_TARGET &&
             sb_digest_equal(earlier->cell->code->digest, later->cell->code->digest)))
            continue;
        if (compare(search, earlier, later))
            return;
    }
}

static bool has_narrow_output(const SbCell *cell)
{
    for (const SbBuffer *buffer = cell->buffers; buffer < cell->buffers + cell->buffer_count; buffer++)
        if (buffer->output_count > 0 && sb_type_is_float(buffer->type) && sb_type_info(buffer->type)->size <= 2)
            return true;
    return false;
}

static bool reference_gives_all(const SbJob *job)
{
    for (uint32_t i = 0; job->reference && i < job->reference->buffer_count; i++)
        if (job->reference->buffers[i].output_count > 0 && !sb_cell_reaches(job->reference, i))
            return false;
    return job->reference;
}

/* Which inputs an output depends on may follow a defect, or who came first. */
static bool has_other_explanation(const SbVariantResult *variant)
{
    for (const SbFinding *finding = variant->findings.items;
         finding < variant->findings.items + variant->findings.count; finding++)
        if (sb_cause_kind(finding->cause) <= SB_KIND_DEFECT || finding->cause == SB_CAUSE_ATOMIC_ORDER)
            return true;
    return false;
}

static bool has_float_input(const SbCell *cell)
{
    for (const SbBuffer *buffer = cell->buffers; buffer < cell->buffers + cell->buffer_count; buffer++)
        if (buffer->fill != SB_FILL_POISON && sb_type_is_float(buffer->type))
            return true;
    return false;
}

void sb_find_lost_inputs(SbPool *pool, const SbJob *job, SbVariantResult *variant)
{
    const SbCell *first = sb_first_cell(job);
    if (has_other_explanation(variant) || !has_float_input(first))
        return;
    g_autoptr(SbPool) scratch = sb_pool_new();
    Search search = {pool, scratch, job, variant, BUDGET, .budget_to_confirm = 4 * (uint64_t)BUDGET};
    Traced *cells = SB_NEW(scratch, Traced, job->cell_count);
    for (size_t i = 0; i < job->cell_count; i++)
        cells[i] = (Traced){&job->cells[i], .name = sb_cell_text(scratch, &variant->cells[i], false)};

    /* In a narrow type, a lost element need not change a single bit. */
    bool is_narrow = has_narrow_output(first);
    SbDifferences differences = sb_differences(variant);
    for (size_t i = 0; i < differences.directions.count; i++) {
        SbEffect effect = differences.along[i].effect;
        if (effect == SB_EFFECT_HIDDEN || effect == SB_EFFECT_CLOSE || (effect == SB_EFFECT_SAME && is_narrow))
            search_along(&search, cells, differences.directions.items[i]);
    }
    if (is_narrow && differences.reference.effect == SB_EFFECT_SAME && reference_gives_all(job))
        compare(&search, &(Traced){job->reference, .name = "the reference"}, &cells[first - job->cells]);

    if (search.pairs > 0)
        variant->checks.inputs = search.compared == search.pairs ? SB_CHECK_DONE : SB_CHECK_REDUCED;
    if (search.compared < search.pairs)
        variant->checks.inputs_detail = sb_pool_printf(
            pool, "%s pairs of cells were compared, since the simulator %s", search.compared ? "only some" : "no",
            search.budget && search.budget_to_confirm ? "could not finish the rest"
                                                      : "has a budget for this; a smaller size fits");
}
