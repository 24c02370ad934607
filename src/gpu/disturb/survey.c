#include "gpu/disturb/survey.h"

#include "ptx/polling.h"

static bool is_atomic(const SbPtxInstruction *instruction)
{
    return SB_PTX_IS(instruction, "atom.", "red.", "cp.reduce.", "multimem.", "sured.");
}

/* From wgmma.fence to wgmma.commit_group, anything that we add would make ptxas wait for each product in turn. */
static bool is_among_products(const SbPtxFunction *function, size_t index)
{
    enum { LONGEST_SEQUENCE = 1024 };
    for (size_t i = index; i-- > 0 && index - i < LONGEST_SEQUENCE;)
        if (SB_PTX_IS(&function->instructions[i], "wgmma."))
            return SB_PTX_IS(&function->instructions[i], "wgmma.fence", "wgmma.mma_async");
    return false;
}

static bool is_delayed(const SbPtxInstruction *instruction)
{
    if (SB_PTX_IS(instruction, ".param", ".local", ".const", ".nc", ".commit_group", ".wait_", ".mbarrier.arrive"))
        return false;
    return is_atomic(instruction) ||
           SB_PTX_IS(instruction, "ld.", "st.", "cp.async.", "ldmatrix.", "stmatrix.", "wmma.load.", "wmma.store.",
                     "suld.", "sust.", "tensormap.", "wgmma.fence", "tcgen05.mma", "tcgen05.cp", "mbarrier.",
                     "barrier.cluster.arrive", "griddepcontrol.");
}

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

static int find_line(const SbLocation *lines, size_t count, SbLocation line)
{
    for (size_t i = 0; i < count; i++)
        if (lines[i].line == line.line && strcmp(lines[i].file, line.file) == 0)
            return (int)i;
    return -1;
}

int sb_survey_site(const SbSurvey *survey, const SbPtxFunction *function, size_t instruction)
{
    if (!is_delayed(&function->instructions[instruction]) ||
        (survey->has_wgmma && is_among_products(function, instruction)))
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

static bool only_decides(const SbPtxInstruction *instruction)
{
    return SB_PTX_IS(instruction, "selp.", "setp.", "not.pred", "mov.", "cvt.", "cvta.", "bra", "nanosleep.");
}

/* Whether the test of an mbarrier is repeated, with nothing else, until it succeeds. Any other tells the time. */
static bool is_plain_wait(const SbPtxFunction *function, size_t test)
{
    size_t first = test;
    while (first > 0 && only_decides(&function->instructions[first - 1]))
        first--;
    for (size_t i = test + 1; i < function->instruction_count && only_decides(&function->instructions[i]); i++) {
        size_t target = earliest_target(&function->instructions[i]);
        if (target >= first && target <= test)
            return true;
    }
    return false;
}

static bool can_see_order(const SbPtxFunction *function, size_t index)
{
    const SbPtxInstruction *instruction = &function->instructions[index];
    if (SB_PTX_IS(instruction, "mbarrier.test_wait", "mbarrier.try_wait"))
        return !is_plain_wait(function, index);
    if (SB_PTX_IS(instruction, "barrier.cluster.", "mbarrier.arrive", "mbarrier.expect_tx", "fence.proxy."))
        return false;
    return is_atomic(instruction) || SB_PTX_IS(instruction, "activemask.", ".relaxed", ".acquire",
                                               "mbarrier.pending_count", "clusterlaunchcontrol.");
}

static void survey_instruction(SbPool *pool, SbSurvey *survey, const SbPtxFunction *function, size_t index)
{
    const SbPtxInstruction *instruction = &function->instructions[index];
    for (size_t i = 0; i < instruction->operand_count; i++)
        survey_operand(survey, instruction, &instruction->operands[i]);
    survey->sees_order |= can_see_order(function, index);
    /* It hands out the ids of other blocks. */
    survey->keeps_block_ids |= SB_PTX_IS(instruction, "clusterlaunchcontrol.");
    survey->has_async_proxy |= SB_PTX_IS(instruction, "cp.async.bulk.", "cp.reduce.async.bulk.", "wgmma.", "tcgen05.");
    survey->needs_whole_warps |=
        SB_PTX_IS(instruction, "wgmma.", "tcgen05.", "setmaxnreg.", "elect.", "barrier.cluster.");
    survey->has_wgmma |= SB_PTX_IS(instruction, "wgmma.");
    survey->moves_registers |= SB_PTX_IS(instruction, "setmaxnreg.");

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

static void survey_kernel(SbSurvey *survey, const char *entry)
{
    const SbPtxFunction *kernel = sb_ptx_kernel(survey->module, entry);
    g_auto(SbPtxReach) reach = sb_ptx_reach(survey->module, kernel);
    for (size_t i = 0; i < survey->module->function_count; i++)
        survey->reached[i] |= reach.functions[i];
    g_autoptr(SbPool) scratch = sb_pool_new();
    SbIdiomTable idioms = sb_idiom_table_new(scratch, survey->module);
    bool polls = sb_find_polling(&idioms, sb_ptx_flows(scratch, survey->module, kernel));
    survey->waits |= polls;
    survey->sees_order |= polls;
}

bool sb_survey(SbPool *pool, const SbCell *cell, SbSurvey *survey, GError **error)
{
    *survey = (SbSurvey){.module = sb_ptx_parse(pool, cell->code, cell->code->path, error)};
    if (!survey->module)
        return false;
    survey->reached = SB_NEW(pool, bool, survey->module->function_count);
    for (size_t i = 0; i < cell->launch_count; i++) {
        survey_kernel(survey, cell->code->kernels[cell->launches[i].kernel].entry);
        survey->waits |= cell->launches[i].cooperative;
        survey->has_clusters |= sb_dim_volume(cell->launches[i].cluster) > 1;
    }
    survey->keeps_block_ids = survey->has_clusters;
    for (size_t i = 0; i < survey->module->function_count; i++) {
        const SbPtxFunction *function = survey->module->functions[i];
        if (!survey->reached[i])
            continue;
        for (size_t j = 0; j < function->instruction_count; j++)
            survey_instruction(pool, survey, function, j);
    }
    return true;
}
