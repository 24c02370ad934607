#include "gpu/disturb/rewrite.h"

#include <inttypes.h>

#include "gpu/disturb/control.h"
#include "gpu/disturb/support.h"

/* Copies the original up to each point in turn, so the points must come in the order of the text. */
typedef struct {
    const SbSurvey *survey;
    const char *original;
    size_t copied;
    GString *text;
    uint32_t pauses;
} Rewriter;

static void copy_to(Rewriter *rewriter, size_t offset)
{
    g_string_append_len(rewriter->text, rewriter->original + rewriter->copied, (ssize_t)(offset - rewriter->copied));
    rewriter->copied = offset;
}

/* Each instruction of a line gets its own key, so that a thread can stop between the load and the store of `x += y`. */
static void add_pause(Rewriter *rewriter, int site, bool sleeps)
{
    uint32_t number = ++rewriter->pauses;
    g_string_append_printf(rewriter->text,
                           "{ .reg .b32 %%samebits_key; .reg .pred %%samebits_off; "
                           "ld.const.u32 %%samebits_key, [" SB_CONTROL_SYMBOL "+%zu]; "
                           "setp.eq.u32 %%samebits_off, %%samebits_key, 0; @%%samebits_off bra.uni $samebits_%" PRIu32
                           "; add.u32 %%samebits_key, %%samebits_key, %" PRIu32 "; ",
                           offsetof(SbControl, keys) + site * sizeof(uint32_t), number, number * 0x632be5abu);
    sb_support_append_use(rewriter->text, rewriter->survey, sleeps ? SB_ROUTINE_SLEEP : SB_ROUTINE_SPIN);
    g_string_append_printf(rewriter->text, "$samebits_%" PRIu32 ": } ", number);
}

static void redirect_block_id(Rewriter *rewriter, const SbPtxInstruction *instruction, const SbPtxOperand *operand)
{
    char axis = sb_block_id_axis(operand);
    g_string_append_printf(rewriter->text,
                           "{ .reg .b32 %%samebits_id, %%samebits_count; "
                           "mov.u32 %%samebits_id, %%ctaid.%c; mov.u32 %%samebits_count, %%nctaid.%c; ",
                           axis, axis);
    sb_support_append_use(rewriter->text, rewriter->survey, SB_ROUTINE_SHUFFLE);
    copy_to(rewriter, operand->begin);
    g_string_append(rewriter->text, "%samebits_id");
    rewriter->copied = operand->end;
    copy_to(rewriter, instruction->end);
    g_string_append(rewriter->text, " }");
}

static GString *poison_calls(const SbSurvey *survey, const SbPtxFunction *kernel)
{
    const SbPtxModule *module = survey->module;
    GString *calls = g_string_new(NULL);
    g_auto(SbPtxReach) reach = sb_ptx_reach(module, kernel);
    for (size_t i = 0; i < module->variable_count; i++) {
        const SbPtxVariable *variable = module->variables[i];
        if (variable->space != SB_SPACE_SHARED || !reach.variables[i] || (variable->owner && variable->owner != kernel))
            continue;
        g_autofree char *size =
            variable->size ? g_strdup_printf("%" PRIu64, variable->size) : g_strdup("%dynamic_smem_size");
        g_string_append_printf(calls, "{ mov.u32 %%samebits_address, %s; mov.u32 %%samebits_size, %s; ", variable->name,
                               size);
        sb_support_append_use(calls, survey, SB_ROUTINE_POISON);
        g_string_append(calls, "}\n");
    }
    return calls;
}

static void rewrite_function(Rewriter *rewriter, const SbPtxFunction *function)
{
    const SbSurvey *survey = rewriter->survey;
    /* The poisoning stands at the end of the body, where all the kernel's own variables have been declared. */
    g_autoptr(GString) poisoning = function->is_entry ? poison_calls(survey, function) : g_string_new(NULL);
    copy_to(rewriter, function->body_begin);
    if (poisoning->len > 0)
        g_string_append(rewriter->text, " bra $samebits_poison; $samebits_start: ");

    /* Lanes that sleep apart expose code that relies on lockstep. But with CUDA 13.0 on Hopper, they can then hang at a
     * barrier or get wrong values from a shuffle, so they sleep only where none can follow. */
    size_t first_free = sb_first_free_instruction(function);
    for (size_t i = 0; i < function->instruction_count; i++) {
        const SbPtxInstruction *instruction = &function->instructions[i];
        copy_to(rewriter, instruction->begin);
        int site = sb_survey_site(survey, function, i);
        if (site >= 0)
            add_pause(rewriter, site, i >= first_free);
        const SbPtxOperand *source = instruction->operand_count == 2 ? &instruction->operands[1] : NULL;
        if (source && sb_block_id_axis(source) && !survey->keeps_block_ids && !survey->waits)
            redirect_block_id(rewriter, instruction, source);
    }

    /* The poison must not land on top of what a bulk copy, or another block of the cluster, writes later. */
    copy_to(rewriter, function->body_end);
    if (poisoning->len > 0)
        g_string_append_printf(rewriter->text,
                               "ret;\n$samebits_poison:\n{ .reg .b32 %%samebits_address, %%samebits_size;\n%s}\n"
                               "%s%sbar.sync 0;\nbra $samebits_start;\n",
                               poisoning->str, survey->has_async_proxy ? "fence.proxy.async;\n" : "",
                               survey->has_clusters ? "barrier.cluster.arrive;\nbarrier.cluster.wait;\n" : "");
}

const SbCode *sb_rewrite(SbPool *pool, const SbCode *code, const SbSurvey *survey, GError **error)
{
    size_t size;
    const char *original = g_bytes_get_data(code->image, &size);
    g_autoptr(GRegex) header =
        g_regex_new("^[ \\t]*\\.address_size[ \\t]+64", G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    int header_end;
    if (!g_regex_match(header, original, 0, &match) || !g_match_info_fetch_pos(match, 0, NULL, &header_end)) {
        sb_error_set(error, SB_NOWHERE, "the PTX has no line `.address_size 64`");
        return NULL;
    }
    Rewriter rewriter = {survey, original, 0, g_string_sized_new(2 * size), 0};
    copy_to(&rewriter, header_end);
    sb_support_append(rewriter.text, survey);

    g_autoptr(GPtrArray) functions = g_ptr_array_new();
    for (size_t i = 0; i < survey->module->function_count; i++)
        if (survey->reached[i] && survey->module->functions[i]->has_body)
            g_ptr_array_add(functions, survey->module->functions[i]);
    g_ptr_array_sort(functions, sb_ptx_by_position);
    for (unsigned i = 0; i < functions->len; i++)
        rewrite_function(&rewriter, functions->pdata[i]);
    copy_to(&rewriter, size);

    SbCode *rewritten = SB_NEW(pool, SbCode, 1);
    *rewritten = *code;
    rewritten->image = sb_pool_own_bytes(pool, g_string_free_to_bytes(rewriter.text));
    return rewritten;
}
