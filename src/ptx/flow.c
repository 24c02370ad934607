#include "ptx/flow.h"

#include <inttypes.h>

/* Past these, a call stays a call. */
enum { DEEPEST_INLINING = 24, MOST_NODES = 1 << 17 };

/* One inlined call of a function. */
typedef struct Activation {
    const SbPtxFunction *function;
    const struct Activation *caller;
    const SbPtxOperand *arguments, *results; /* the call's lists; may be NULL */
    unsigned depth, number;
    bool frame_escapes;
} Activation;

typedef struct {
    SbPool *pool;
    SbPtxFlow flow;
    GHashTable *values;   /* by name */
    bool *needs_own_flow; /* by function index */
    unsigned activations;
} Builder;

/* Takes `name`. */
static SbPtxValue named_value(Builder *builder, char *name, const SbPtxVariable *address_of)
{
    SbPtxValue value = GPOINTER_TO_UINT(g_hash_table_lookup(builder->values, name));
    if (value) {
        g_free(name);
        return value;
    }
    value = builder->flow.value_count;
    *SB_APPEND(builder->pool, builder->flow.variables, builder->flow.value_count) = address_of;
    g_hash_table_insert(builder->values, name, GUINT_TO_POINTER(value));
    return value;
}

/* What the caller passes for one of the `declared` variables; NULL if `variable` is none of them. */
static const SbPtxOperand *passed_for(const SbPtxVariable *variable, SbPtxVariable *const *declared, size_t count,
                                      const SbPtxOperand *list)
{
    for (size_t i = 0; list && i < MIN(count, list->item_count); i++)
        if (declared[i] == variable && list->items[i].variable)
            return &list->items[i];
    return NULL;
}

/* A register, or the bytes at `offset` of a parameter. A callee's parameters and results are its caller's values. */
static SbPtxValue stored_value(Builder *builder, const Activation *activation, const SbPtxOperand *operand,
                               uint64_t offset)
{
    const SbPtxFunction *function = activation->function;
    const SbPtxOperand *passed =
        passed_for(operand->variable, function->params, function->param_count, activation->arguments);
    passed =
        passed ? passed : passed_for(operand->variable, function->results, function->result_count, activation->results);
    if (passed)
        return stored_value(builder, activation->caller, passed, offset);
    return named_value(
        builder,
        g_strdup_printf("%u %u %u %" PRIu64, activation->number, operand->variable->index, operand->index, offset),
        NULL);
}

/* `offset` is what is added to a variable's address. */
static SbPtxValue scalar_value(Builder *builder, const Activation *activation, const SbPtxOperand *operand,
                               uint64_t offset)
{
    const SbPtxVariable *variable = operand->variable;
    if (variable && variable->space == SB_SPACE_REGISTER)
        return stored_value(builder, activation, operand, 0);
    if (variable)
        return named_value(builder, g_strdup_printf("&%u %" PRIu64, variable->index, offset), variable);
    return named_value(builder, g_strdup_printf("=%s %" PRIu64, operand->name ? operand->name : "", offset), NULL);
}

static void add_values(Builder *builder, const Activation *activation, const SbPtxOperand *operand, SbPtxValue **values,
                       size_t *count)
{
    for (const SbPtxOperand *item = operand->items; item < operand->items + operand->item_count; item++) {
        if (operand->kind == SB_PTX_ADDRESS && item->item_count == 0)
            *SB_APPEND(builder->pool, *values, *count) = scalar_value(builder, activation, item, 0);
        else
            add_values(builder, activation, item, values, count);
    }
    if (operand->kind < SB_PTX_ADDRESS && operand->kind != SB_PTX_LABEL && g_strcmp0(operand->name, "_") != 0)
        *SB_APPEND(builder->pool, *values, *count) = scalar_value(builder, activation, operand, operand->value);
}

static bool has_result(const SbPtxInstruction *instruction)
{
    if (instruction->operand_count == 0 || instruction->operands[0].kind == SB_PTX_ADDRESS)
        return false;
    if (SB_PTX_IS(instruction, "bar.", "barrier."))
        return SB_PTX_IS(instruction, ".red");
    if (SB_PTX_IS(instruction, "call"))
        return instruction->operands[0].kind == SB_PTX_LIST;
    return !SB_PTX_IS(instruction, "bra", "brx.", "nanosleep.", "stackrestore.", "setmaxnreg.", "pmevent",
                      ".wait_group", ".dealloc");
}

static SbPtxNodeKind kind_of(const SbPtxInstruction *instruction)
{
    if (SB_PTX_IS(instruction, "ld.", "ldu."))
        return SB_NODE_LOAD;
    if (SB_PTX_IS(instruction, "st."))
        return SB_NODE_STORE;
    if (SB_PTX_IS(instruction, "atom.", "red."))
        return SB_NODE_ATOMIC;
    if (SB_PTX_IS(instruction, "bra"))
        return SB_NODE_BRANCH;
    if (SB_PTX_IS(instruction, "brx."))
        return SB_NODE_BRANCH_TABLE;
    if (SB_PTX_IS(instruction, "call"))
        return SB_NODE_CALL;
    if (SB_PTX_IS(instruction, "ret", "exit"))
        return SB_NODE_EXIT;
    bool keeps_bits = SB_PTX_IS(instruction, "mov.", "cvta.") ||
                      (SB_PTX_IS(instruction, "cvt.") && !SB_PTX_IS(instruction, ".f", ".bf", ".tf", ".e", ".sat"));
    return keeps_bits && instruction->operand_count == 2 && instruction->operands[1].item_count == 0 ? SB_NODE_MOVE
                                                                                                     : SB_NODE_COMPUTE;
}

static SbPtxNode *append(Builder *builder, const Activation *activation, const SbPtxInstruction *instruction,
                         SbPtxNodeKind kind)
{
    SbPtxValue guard = instruction->guard ? scalar_value(builder, activation, instruction->guard, 0) : 0;
    SbPtxNode *node = SB_APPEND(builder->pool, builder->flow.nodes, builder->flow.node_count);
    *node = (SbPtxNode){kind, activation->function, instruction, .guard = guard};
    return node;
}

static const SbPtxOperand *first_address(const SbPtxInstruction *instruction)
{
    for (const SbPtxOperand *operand = instruction->operands;
         operand < instruction->operands + instruction->operand_count; operand++)
        if (operand->kind == SB_PTX_ADDRESS && operand->item_count > 0)
            return operand->items;
    return NULL;
}

static void append_instruction(Builder *builder, const Activation *activation, const SbPtxInstruction *instruction)
{
    SbPtxNode *node = append(builder, activation, instruction, kind_of(instruction));
    node->space = sb_ptx_space(instruction);
    node->strength = sb_ptx_strength(instruction);
    for (size_t i = 0; i < instruction->operand_count; i++) {
        if (i == 0 && has_result(instruction))
            add_values(builder, activation, instruction->operands, &node->results, &node->result_count);
        else
            add_values(builder, activation, &instruction->operands[i], &node->sources, &node->source_count);
    }
    if (SB_PTX_IS(instruction, ".cc."))
        *SB_APPEND(builder->pool, node->results, node->result_count) = named_value(builder, g_strdup("carry"), NULL);
    if (SB_PTX_IS(instruction, "addc.", "subc.", "madc."))
        *SB_APPEND(builder->pool, node->sources, node->source_count) = named_value(builder, g_strdup("carry"), NULL);
    const SbPtxOperand *base = first_address(instruction);
    node->address = base ? scalar_value(builder, activation, base, 0) : 0;
    node->offset = base ? base->value : 0;
}

/* A parameter, or %SP, through which compilers spill. */
static bool names_frame(const SbPtxOperand *operand)
{
    return operand->variable &&
           (operand->variable->space == SB_SPACE_PARAM || strcmp(operand->variable->name, "%SP") == 0);
}

static bool accesses_frame(const SbPtxInstruction *instruction)
{
    const SbPtxOperand *base = first_address(instruction);
    return SB_PTX_IS(instruction, "ld.", "st.") && instruction->operand_count >= 2 && base && names_frame(base);
}

/* A mnemonic ends in its type, such as .b32. */
static unsigned element_size(const SbPtxInstruction *instruction)
{
    const char *type = strrchr(instruction->mnemonic, '.');
    return g_ascii_strtoull(type + strcspn(type, "123456789"), NULL, 10) / 8;
}

static void append_frame_moves(Builder *builder, const Activation *activation, const SbPtxInstruction *instruction)
{
    bool loads = kind_of(instruction) == SB_NODE_LOAD;
    const SbPtxOperand *base = first_address(instruction), *data = &instruction->operands[!loads];
    for (size_t i = 0; i < MAX(data->item_count, 1); i++) {
        const SbPtxOperand *element = data->item_count ? &data->items[i] : data;
        SbPtxValue *values = SB_NEW(builder->pool, SbPtxValue, 2);
        /* The slots of %SP start at 1, since 0 stands for the register itself. */
        uint64_t offset = base->value + i * element_size(instruction) + (base->variable->space == SB_SPACE_REGISTER);
        values[loads] = stored_value(builder, activation, base, offset);
        values[!loads] = scalar_value(builder, activation, element, element->value);
        SbPtxNode *node = append(builder, activation, instruction, SB_NODE_MOVE);
        node->results = values;
        node->sources = values + 1;
        node->result_count = node->source_count = 1;
        node->may_be_aliased = loads && activation->frame_escapes;
    }
}

/* Whether the function takes the address of something in its frame. */
static bool frame_escapes(const SbPtxFunction *function)
{
    for (const SbPtxInstruction *at = function->instructions; at < function->instructions + function->instruction_count;
         at++)
        for (size_t i = 1; i < at->operand_count; i++)
            if (names_frame(&at->operands[i]) ||
                (g_strcmp0(at->operands[i].name, "%SPL") == 0 && !names_frame(at->operands)))
                return true;
    return false;
}

static void inline_function(Builder *builder, Activation activation);

/* call (results)?, function, (arguments)?, prototype? */
static bool inline_call(Builder *builder, const Activation *caller, const SbPtxInstruction *call)
{
    const SbPtxOperand *operand = call->operands, *end = operand + call->operand_count;
    const SbPtxOperand *results = operand < end && operand->kind == SB_PTX_LIST ? operand++ : NULL;
    const SbPtxFunction *callee = operand < end ? operand++->function : NULL;
    if (!callee || !callee->has_body)
        return false;
    bool stays = caller->depth == DEEPEST_INLINING || builder->flow.node_count > MOST_NODES;
    for (const Activation *active = caller; active; active = active->caller)
        stays |= active->function == callee;
    builder->needs_own_flow[callee->index] |= stays;
    if (!stays)
        inline_function(
            builder, (Activation){callee, caller, operand < end ? operand : NULL, results, .depth = caller->depth + 1});
    return !stays;
}

/* `starts` has the first node of each instruction, and the end. An inlined return is a branch to that end. */
static void link_branches(Builder *builder, const Activation *activation, const uint32_t *starts)
{
    const SbPtxFunction *function = activation->function;
    for (size_t i = 0; i < function->instruction_count; i++) {
        const SbPtxInstruction *instruction = &function->instructions[i];
        bool returns = activation->caller && SB_PTX_IS(instruction, "ret");
        if (!returns && !SB_PTX_IS(instruction, "bra"))
            continue;
        bool has_label = !returns && instruction->operand_count > 0 && instruction->operands[0].kind == SB_PTX_LABEL;
        builder->flow.nodes[starts[i]].kind = SB_NODE_BRANCH;
        builder->flow.nodes[starts[i]].target =
            starts[has_label ? instruction->operands[0].index : function->instruction_count];
    }
}

static void inline_function(Builder *builder, Activation activation)
{
    const SbPtxFunction *function = activation.function;
    g_autofree uint32_t *starts = g_new0(uint32_t, function->instruction_count + 1);
    activation.number = builder->activations++;
    activation.frame_escapes = frame_escapes(function);
    for (size_t i = 0; i < function->instruction_count; i++) {
        const SbPtxInstruction *instruction = &function->instructions[i];
        starts[i] = builder->flow.node_count;
        if (accesses_frame(instruction))
            append_frame_moves(builder, &activation, instruction);
        else if (kind_of(instruction) != SB_NODE_CALL || !inline_call(builder, &activation, instruction))
            append_instruction(builder, &activation, instruction);
    }
    starts[function->instruction_count] = builder->flow.node_count;
    link_branches(builder, &activation, starts);
}

static SbPtxFlow flow_of(Builder builder, const SbPtxFunction *function)
{
    g_autoptr(GHashTable) values = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    builder.values = values;
    *SB_APPEND(builder.pool, builder.flow.variables, builder.flow.value_count) = NULL;
    builder.flow.zero = scalar_value(&builder, NULL, &(SbPtxOperand){.kind = SB_PTX_INTEGER}, 0);
    inline_function(&builder, (Activation){.function = function});
    return builder.flow;
}

SbPtxFlows sb_ptx_flows(SbPool *pool, const SbPtxModule *module, const SbPtxFunction *kernel)
{
    g_auto(SbPtxReach) reach = sb_ptx_reach(module, kernel);
    g_autofree bool *needed = g_new0(bool, module->function_count), *done = g_new0(bool, module->function_count);
    for (size_t i = 0; i < module->function_count; i++)
        needed[i] = reach.functions[i] && module->functions[i]->has_body && module->functions[i]->address_taken;
    SbPtxFlows flows = {0};
    for (const SbPtxFunction *next = kernel; next;) {
        done[next->index] = true;
        *SB_APPEND(pool, flows.items, flows.count) = flow_of((Builder){pool, .needs_own_flow = needed}, next);
        next = NULL;
        for (size_t i = 0; !next && i < module->function_count; i++)
            next = needed[i] && !done[i] ? module->functions[i] : NULL;
    }
    return flows;
}
