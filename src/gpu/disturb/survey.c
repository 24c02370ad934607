#include "gpu/disturb/survey.h"

static bool is_atomic(const SbPtxInstruction *instruction)
{
    return SB_PTX_IS(instruction, "atom.", "red.", "cp.reduce.", "multimem.", "sured.");
}

static bool is_delayed(const SbPtxInstruction *instruction)
{
    if (SB_PTX_IS(instruction, ".param", ".local", ".const", ".nc", ".commit_group", ".wait_", ".mbarrier.arrive"))
        return false;
    return is_atomic(instruction) ||
           SB_PTX_IS(instruction, "ld.", "st.", "cp.async.", "ldmatrix.", "stmatrix.", "wmma.load.", "wmma.store.");
}

static bool names_register(const SbPtxOperand *operand, const SbPtxOperand *wanted)
{
    for (size_t i = 0; i < operand->item_count; i++)
        if (names_register(&operand->items[i], wanted))
            return true;
    return operand->variable && operand->variable == wanted->variable && operand->index == wanted->index;
}

/* nvcc writes `atom` even when the old value is thrown away. */
static bool result_is_read(const SbPtxFunction *function, const SbPtxInstruction *producer)
{
    if (producer->operand_count == 0 || !producer->operands[0].variable)
        return producer->operand_count > 0 && producer->operands[0].item_count > 0;
    for (const SbPtxInstruction *other = function->instructions;
         other < function->instructions + function->instruction_count; other++)
        for (size_t i = other == producer; i < other->operand_count; i++)
            if (names_register(&other->operands[i], &producer->operands[0]))
                return true;
    return false;
}

/* A loop on a plain load spins only with a fence in it, which stops the compiler from hoisting the load. */
static bool can_poll(const SbPtxFunction *function, const SbPtxInstruction *instruction)
{
    if (SB_PTX_IS(instruction, "ld."))
        return !SB_PTX_IS(instruction, ".shared") &&
               SB_PTX_IS(instruction, ".volatile", ".relaxed", ".acquire", ".cv", ".cg", ".mmio");
    return SB_PTX_IS(instruction, "atom.") ? result_is_read(function, instruction)
                                           : SB_PTX_IS(instruction, "membar.", "fence.sc", "fence.acq");
}

typedef struct {
    bool polls, polls_in_loop, calls_in_loop;
} Loops;

/* The earliest instruction that it can jump to; SIZE_MAX if it is no branch. */
static size_t earliest_target(const SbPtxInstruction *instruction)
{
    if (SB_PTX_IS(instruction, "brx."))
        return 0;
    return SB_PTX_IS(instruction, "bra") && instruction->operand_count > 0 ? instruction->operands[0].index : SIZE_MAX;
}

size_t sb_first_free_instruction(const SbPtxFunction *function)
{
    size_t first = function->instruction_count, lowest_target = SIZE_MAX;
    for (size_t i = first; function->is_entry && i-- > 0;) {
        const SbPtxInstruction *instruction = &function->instructions[i];
        if (SB_PTX_IS(instruction, ".sync", ".aligned", "bar.", "barrier.", "mbarrier.", "activemask.", "shfl.",
                      "vote.", "call"))
            break;
        lowest_target = MIN(lowest_target, earliest_target(instruction));
        if (lowest_target >= i)
            first = i;
    }
    return first;
}

static void find_loops(const SbPtxFunction *function, Loops *loops)
{
    /* Walking backwards, `loop_start` is the earliest target of the branches that lie ahead. */
    size_t loop_start = SIZE_MAX;
    for (size_t i = function->instruction_count; i-- > 0;) {
        const SbPtxInstruction *instruction = &function->instructions[i];
        loop_start = MIN(loop_start, earliest_target(instruction));
        bool polls = can_poll(function, instruction);
        loops->polls |= polls;
        loops->polls_in_loop |= polls && loop_start <= i;
        loops->calls_in_loop |= SB_PTX_IS(instruction, "call") && loop_start <= i;
    }
}

static int find_line(const SbLocation *lines, size_t count, SbLocation line)
{
    for (size_t i = 0; i < count; i++)
        if (lines[i].line == line.line && strcmp(lines[i].file, line.file) == 0)
            return (int)i;
    return -1;
}

int sb_survey_site(const SbSurvey *survey, const SbPtxFunction *function, size_t instruction)
{
    if (!is_delayed(&function->instructions[instruction]))
        return -1;
    SbLocation line;
    sb_ptx_site(survey->module, function, instruction, &line);
    return find_line(survey->sites, survey->site_count, line);
}

char sb_block_id_axis(const SbPtxOperand *operand)
{
    return operand->name && g_str_has_prefix(operand->name, "%ctaid.") ? operand->name[strlen("%ctaid.")] : 0;
}

static void survey_operand(SbSurvey *survey, const SbPtxInstruction *instruction, const SbPtxOperand *operand)
{
    static const char *const telltales[] = {"%clock", "%globaltimer", "%smid", "%warpid", "%gridid", "%pm", "malloc"};
    if (!operand->name || operand->variable)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(telltales); i++)
        survey->sees_order |= g_str_has_prefix(operand->name, telltales[i]);
    bool redirectable =
        sb_block_id_axis(operand) && instruction->operand_count == 2 && g_str_has_suffix(instruction->mnemonic, "32");
    survey->keeps_block_ids |=
        (g_str_has_prefix(operand->name, "%ctaid") && !redirectable) || strstr(operand->name, "cluster");
}

static void survey_instruction(SbPool *pool, SbSurvey *survey, const SbPtxFunction *function, size_t index)
{
    const SbPtxInstruction *instruction = &function->instructions[index];
    for (size_t i = 0; i < instruction->operand_count; i++)
        survey_operand(survey, instruction, &instruction->operands[i]);
    survey->sees_order |= is_atomic(instruction) || SB_PTX_IS(instruction, "activemask.", ".relaxed", ".acquire");

    if (!is_delayed(instruction))
        return;

    SbLocation line;
    sb_ptx_site(survey->module, function, index, &line);
    if (survey->site_count < SB_MOST_SITES && find_line(survey->sites, survey->site_count, line) < 0)
        *SB_APPEND(pool, survey->sites, survey->site_count) = line;
    if (!is_atomic(instruction) || find_line(survey->atomics, survey->atomic_count, line) >= 0)
        return;
    SbLocation *added = SB_APPEND(pool, survey->atomics, survey->atomic_count);
    if (SB_PTX_IS(instruction, ".f16", ".bf16", ".f32", ".f64")) {
        *added = survey->atomics[survey->float_atomic_count];
        added = &survey->atomics[survey->float_atomic_count++];
    }
    *added = line;
}

static void mark_reached(SbSurvey *survey, const char *entry)
{
    const SbPtxFunction *kernel = sb_ptx_kernel(survey->module, entry);
    g_auto(SbPtxReach) reach = sb_ptx_reach(survey->module, kernel);
    for (size_t i = 0; i < survey->module->function_count; i++)
        survey->reached[i] |= reach.functions[i];
    survey->keeps_block_ids |= kernel->uses_clusters;
}

bool sb_survey(SbPool *pool, const SbCell *cell, SbSurvey *survey, GError **error)
{
    *survey = (SbSurvey){.module = sb_ptx_parse(pool, cell->code, cell->code->path, error)};
    if (!survey->module)
        return false;
    survey->reached = SB_NEW(pool, bool, survey->module->function_count);
    for (size_t i = 0; i < cell->launch_count; i++) {
        mark_reached(survey, cell->code->kernels[cell->launches[i].kernel].entry);
        survey->waits |= cell->launches[i].cooperative;
    }
    Loops loops = {0};
    for (size_t i = 0; i < survey->module->function_count; i++) {
        const SbPtxFunction *function = survey->module->functions[i];
        if (!survey->reached[i])
            continue;
        find_loops(function, &loops);
        for (size_t j = 0; j < function->instruction_count; j++)
            survey_instruction(pool, survey, function, j);
    }
    bool polls = loops.polls_in_loop || (loops.polls && loops.calls_in_loop);
    survey->waits |= polls;
    survey->sees_order |= polls;
    return true;
}
