#include "experiment/compile/excerpt.h"

/* Compilers number their names through the whole file, and put hashes of its path into them. So for the digest,
 * functions and variables are numbered in the order in which they are met. */
typedef struct {
    GByteArray *bytes;
    GHashTable *numbers;
    GPtrArray *functions; /* those met */
} Outline;

#define ADD_NUMBERS(outline, ...)                                                        \
    g_byte_array_append((outline)->bytes, (const void *)(const uint64_t[]){__VA_ARGS__}, \
                        sizeof((uint64_t[]){__VA_ARGS__}))

static void add_text(Outline *outline, const char *text)
{
    g_byte_array_append(outline->bytes, (const void *)text, strlen(text) + 1);
}

/* Returns whether it is new. */
static bool add_mention(Outline *outline, const void *thing)
{
    bool is_new = !g_hash_table_contains(outline->numbers, thing);
    if (is_new)
        g_hash_table_insert(outline->numbers, (void *)thing, GUINT_TO_POINTER(g_hash_table_size(outline->numbers)));
    uint64_t number = GPOINTER_TO_UINT(g_hash_table_lookup(outline->numbers, thing));
    ADD_NUMBERS(outline, number);
    return is_new;
}

static void mention_function(Outline *outline, const SbPtxFunction *function)
{
    if (add_mention(outline, function))
        g_ptr_array_add(outline->functions, (void *)function);
}

/* What __FILE__ becomes in an assert. */
static bool is_path(const SbPtxVariable *variable)
{
    return g_str_has_prefix(variable->name, "$str") && variable->initial && variable->initial->len > 0 &&
           variable->initial->data[0] == '/';
}

static void mention_variable(Outline *outline, const SbPtxVariable *variable)
{
    if (!add_mention(outline, variable) || is_path(variable))
        return;
    ADD_NUMBERS(outline, variable->space, variable->bits, variable->vector, variable->size);
    if (variable->initial)
        g_byte_array_append(outline->bytes, variable->initial->data, variable->initial->len);
    for (size_t i = 0; i < variable->relocation_count; i++)
        if (variable->relocations[i].target->function)
            mention_function(outline, variable->relocations[i].target->function);
}

static void add_operands(Outline *outline, const SbPtxOperand *operands, size_t count)
{
    for (const SbPtxOperand *operand = operands; count > 0; operand++, count--) {
        ADD_NUMBERS(outline, operand->kind, operand->negated, operand->value, operand->index, operand->component);
        if (operand->variable)
            mention_variable(outline, operand->variable);
        else if (operand->function)
            mention_function(outline, operand->function);
        else if (operand->kind == SB_PTX_UNDECLARED && operand->name[0] == '%')
            add_text(outline, operand->name);
        add_operands(outline, operand->items, operand->item_count);
    }
}

static void add_function(Outline *outline, const SbPtxFunction *function)
{
    add_text(outline, function->has_body ? "" : function->name);
    ADD_NUMBERS(outline, function->max_threads);
    for (size_t i = 0; i < function->param_count; i++)
        mention_variable(outline, function->params[i]);
    for (size_t i = 0; i < function->instruction_count; i++) {
        const SbPtxInstruction *instruction = &function->instructions[i];
        add_text(outline, instruction->mnemonic);
        add_operands(outline, instruction->guard, instruction->guard != NULL);
        add_operands(outline, instruction->operands, instruction->operand_count);
    }
}

static SbDigest digest_of(const SbPtxModule *module, const SbPtxFunction *const *kernels, size_t count)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) functions = g_ptr_array_new();
    Outline outline = {bytes, numbers, functions};
    add_text(&outline, module->target);
    for (size_t i = 0; i < count; i++)
        mention_function(&outline, kernels[i]);
    for (size_t i = 0; i < functions->len; i++)
        add_function(&outline, functions->pdata[i]);
    return sb_digest(bytes->data, bytes->len);
}

static bool is_among(const SbPtxFunction *function, const SbPtxFunction *const *kernels, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (kernels[i] == function)
            return true;
    return false;
}

static GBytes *without_bodies(GBytes *image, GPtrArray *functions)
{
    size_t size, copied = 0;
    const char *original = g_bytes_get_data(image, &size);
    GString *text = g_string_new(NULL);
    g_ptr_array_sort(functions, sb_ptx_by_position);
    for (size_t i = 0; i < functions->len; i++) {
        const SbPtxFunction *function = functions->pdata[i];
        g_string_append_len(text, original + copied, (ssize_t)(function->body_begin - copied));
        g_string_append(text, " ret; ");
        for (copied = function->body_begin; copied < function->body_end; copied++)
            if (original[copied] == '\n')
                g_string_append_c(text, '\n');
    }
    return g_string_free_to_bytes(g_string_append_len(text, original + copied, (ssize_t)(size - copied)));
}

const SbCode *sb_excerpt(SbPool *pool, const SbCode *code, const SbPtxModule *module,
                         const SbPtxFunction *const *kernels, size_t count)
{
    SbCode *excerpt = SB_NEW(pool, SbCode, 1);
    *excerpt = *code;
    excerpt->digest = digest_of(module, kernels, count);
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    for (size_t i = 0; i < module->function_count; i++) {
        SbPtxFunction *function = module->functions[i];
        if (function->is_entry && function->has_body && !function->address_taken && !is_among(function, kernels, count))
            g_ptr_array_add(others, function);
    }
    /* A debugger's tables name labels in every body. */
    if (others->len > 0 && !strstr(g_bytes_get_data(code->image, NULL), ".debug_info"))
        excerpt->image = sb_pool_own_bytes(pool, without_bodies(code->image, others));
    return excerpt;
}
