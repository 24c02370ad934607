#include "ptx/describe.h"

enum { LARGEST_PARAMETER_BLOCK = 1 << 20 };

static SbParamKind param_kind(const SbPtxVariable *param)
{
    if (param->is_array || param->vector > 1 || param->bits > 64)
        return SB_PARAM_BYTES;
    if (param->is_pointer)
        return SB_PARAM_POINTER;
    return param->is_float ? SB_PARAM_FLOAT : SB_PARAM_INTEGER;
}

/* The caller frees the list. A module has few of these among its many registers. */
static GPtrArray *static_shared_variables(const SbPtxModule *module)
{
    GPtrArray *shared = g_ptr_array_new();
    for (size_t i = 0; i < module->variable_count; i++)
        if (module->variables[i]->space == SB_SPACE_SHARED && !module->variables[i]->is_extern)
            g_ptr_array_add(shared, module->variables[i]);
    return shared;
}

static uint32_t static_shared_size(const SbPtxModule *module, const SbPtxFunction *kernel, const GPtrArray *shared)
{
    g_auto(SbPtxReach) reach = sb_ptx_reach(module, kernel);
    uint64_t size = 0;
    for (size_t i = 0; i < shared->len && size < UINT32_MAX; i++) {
        const SbPtxVariable *variable = shared->pdata[i];
        if (reach.variables[variable->index])
            size = sb_align_up(size, variable->align) + variable->size;
    }
    return MIN(size, UINT32_MAX);
}

static bool describe_kernel(SbPool *pool, const SbPtxModule *module, const SbPtxFunction *function, SbKernel *kernel,
                            GError **error)
{
    *kernel = (SbKernel){
        .entry = sb_pool_strdup(pool, function->name),
        .params = SB_NEW(pool, SbParam, function->param_count),
        .param_count = function->param_count,
        .max_threads = function->max_threads,
        .required_block = function->required_block,
        .clusters = function->clusters,
    };
    uint64_t end = 0;
    for (size_t i = 0; i < function->param_count; i++) {
        const SbPtxVariable *param = function->params[i];
        uint64_t offset = sb_align_up(end, param->align);
        end = offset + param->size;
        if (end > LARGEST_PARAMETER_BLOCK)
            return sb_fail(error, ((SbLocation){module->path, param->line}),
                           "the parameters of %s take more than 1 MiB", function->name);
        kernel->params[i] = (SbParam){param_kind(param), offset, param->size};
    }
    return true;
}

bool sb_ptx_describe(SbPool *pool, SbCode *code, const char *file, GError **error)
{
    g_autoptr(SbPool) scratch = sb_pool_new();
    const SbPtxModule *module = sb_ptx_parse(scratch, code, file, error);
    return module && sb_ptx_describe_module(pool, code, module, error);
}

bool sb_ptx_describe_module(SbPool *pool, SbCode *code, const SbPtxModule *module, GError **error)
{
    code->target = sb_pool_strdup(pool, module->target);
    code->kernel_count = code->variable_count = 0;
    g_autoptr(GPtrArray) shared = static_shared_variables(module);
    for (size_t i = 0; i < module->function_count; i++) {
        const SbPtxFunction *function = module->functions[i];
        if (!function->is_entry || !function->has_body)
            continue;
        SbKernel *kernel = SB_APPEND(pool, code->kernels, code->kernel_count);
        if (!describe_kernel(pool, module, function, kernel, error))
            return false;
        kernel->static_shared = static_shared_size(module, function, shared);
    }
    for (size_t i = 0; i < module->variable_count; i++) {
        const SbPtxVariable *variable = module->variables[i];
        bool constant = variable->space == SB_SPACE_CONST;
        if (!variable->owner && !variable->is_extern && (constant || variable->space == SB_SPACE_GLOBAL))
            *SB_APPEND(pool, code->variables, code->variable_count) =
                (SbVariable){sb_pool_strdup(pool, variable->name), variable->size, constant};
    }
    return true;
}
