/* What a kernel's code says of the launch that it needs. */
#include "experiment/draft/sketch.h"
#include "experiment/draft/text.h"

/* 2 for "%tid.y" and the prefix "%tid."; 0 if the name is another. */
static unsigned axes_up_to(const char *name, const char *prefix)
{
    const char *axis = g_str_has_prefix(name, prefix) ? name + strlen(prefix) : "";
    return *axis >= 'x' && *axis <= 'z' ? *axis - 'x' + 1 : 0;
}

static void note_register(SbSketch *sketch, const char *name, bool in_toolkit)
{
    /* Cooperative groups read every axis to number the threads, whatever the shape. */
    unsigned most = in_toolkit ? 1 : 3;
    sketch->thread_axes = MAX(sketch->thread_axes, MIN(axes_up_to(name, "%tid."), most));
    sketch->block_axes = MAX(sketch->block_axes, MIN(axes_up_to(name, "%ctaid."), most));
    /* The driver passes the word that grid.sync() counts in through this register. */
    sketch->syncs_grid |= strcmp(name, "%envreg1") == 0;
}

static void survey_function(const SbPtxModule *module, const SbPtxFunction *function, SbSketch *sketch)
{
    for (size_t at = 0; at < function->instruction_count; at++) {
        const SbPtxInstruction *instruction = &function->instructions[at];
        for (size_t i = 0; i < instruction->operand_count; i++) {
            const SbPtxOperand *operand = &instruction->operands[i];
            if (operand->kind != SB_PTX_UNDECLARED || !operand->name)
                continue;
            const SbPtxFile *file = sb_ptx_file(module, instruction->origin);
            note_register(sketch, operand->name, file && file->in_toolkit);
        }
    }
}

/* PTX declares an array as bytes, so only the source tells the type of its elements. */
static void add_variable(SbPool *pool, const SbHostCode *host, const SbPtxVariable *variable, SbSketch *sketch)
{
    const char *name = sb_source_name(pool, variable->name, false);
    if (!sb_expr_is_name(name))
        return;
    const char *pattern = sb_pool_printf(pool, "__(?:constant|device)__ +(?:static +)?([\\w: ]+?) +%s *[[;]", name);
    const char *declared = NULL;
    for (size_t i = 0; !declared && i < host->texts->len; i++)
        declared = sb_text_group(pool, pattern, host->texts->pdata[i]);
    SbParamType type = declared ? sb_param_type(pool, declared, false) : (SbParamType){0};
    bool is_constant = variable->space == SB_SPACE_CONST;
    /* Random floats would be wrong for a struct's sizes and pointers, but an output of any type starts at zero. */
    if (!declared || (is_constant && !type.has_type))
        return;
    SbType element = type.has_type ? type.type : variable->size % sizeof(float) ? SB_U8 : SB_F32;
    *SB_APPEND(pool, sketch->variables, sketch->variable_count) =
        (SbUsedVariable){name, element, variable->size / sb_type_info(element)->size, is_constant, type.has_type};
}

static void survey_module(SbPool *pool, const SbPtxModule *module, const SbHostCode *host, SbSketch *sketch)
{
    g_auto(SbPtxReach) reach = sb_ptx_reach(module, sketch->function);
    for (size_t i = 0; i < module->function_count; i++)
        if (reach.functions[i])
            survey_function(module, module->functions[i], sketch);
    for (size_t i = 0; i < module->variable_count; i++) {
        const SbPtxVariable *variable = module->variables[i];
        if (!reach.variables[i])
            continue;
        sketch->dynamic_shared |= variable->space == SB_SPACE_SHARED && variable->is_extern;
        if ((variable->space == SB_SPACE_CONST || variable->space == SB_SPACE_GLOBAL) && !variable->is_extern &&
            !variable->initial && !variable->relocation_count)
            add_variable(pool, host, variable, sketch);
    }
}

static unsigned axes_named(SbPool *pool, const char *body, const char *variable)
{
    unsigned axes = 3;
    while (axes > 1 && !sb_text_matches(sb_pool_printf(pool, "%s\\.%c", variable, "xyz"[axes - 1]), body))
        axes--;
    return axes;
}

void sb_sketch_survey(SbPool *pool, const SbPtxModule *module, const SbHostCode *host, SbSketch *sketch)
{
    /* Another instance may use what this one only declares. */
    sketch->dynamic_shared = sb_text_matches("\\bextern [\\w ]*__shared__", sketch->body);
    if (module) {
        survey_module(pool, module, host, sketch);
        return;
    }
    sketch->thread_axes = axes_named(pool, sketch->body, "threadIdx");
    sketch->block_axes = axes_named(pool, sketch->body, "blockIdx");
    sketch->syncs_grid = sb_text_matches(
        "this_grid\\(\\)\\.sync|(\\w+) ?= ?[\\w:]*this_grid\\(.*(\\1\\.sync\\(|sync\\(\\1\\))", sketch->body);
}
