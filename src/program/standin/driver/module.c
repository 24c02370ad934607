#include "program/standin/driver/module.h"

#include "program/standin/driver/callbacks.h"

void sb_cu_managed_clear(SbCuVector *managed)
{
    SB_CU_EACH (SbCuManaged, variable, *managed) {
        sb_cu_destroy(variable->memory);
        free(variable);
    }
    sb_cu_vector_clear(managed);
}

static void clear_module(void *object)
{
    SbCuModule *module = object;
    SB_CU_EACH (SbCuFunction, function, module->functions)
        sb_cu_destroy(function);
    SB_CU_EACH (SbCuAllocation, variable, module->variables)
        sb_cu_destroy(variable);
    sb_cu_vector_clear(&module->functions);
    sb_cu_vector_clear(&module->variables);
    sb_cu_ask((SbDeviceRequest){.ask = SB_ASK_UNLOAD_MODULE, .id = module->id});
    sb_cu_managed_clear(&module->managed);
}

static void clear_function(void *object)
{
    SbCuFunction *function = object;
    free(function->name);
    free(function->format);
}

const SbCuKind sb_cu_module_kind = {sizeof(SbCuModule), CUDA_ERROR_INVALID_HANDLE, clear_module};
const SbCuKind sb_cu_function_kind = {sizeof(SbCuFunction), CUDA_ERROR_INVALID_HANDLE, clear_function};

static SbExchange about_name(SbDeviceAsk ask, const SbCuModule *module, const char *name)
{
    return (SbExchange){.request = {.ask = ask, .id = module->id, .payload_size = strlen(name) + 1}, .payload = name};
}

static CUresult find_variable(const SbCuModule *module, const char *name, uint64_t *address, uint64_t *size)
{
    SbExchange exchange = about_name(SB_ASK_FIND_VARIABLE, module, name);
    exchange.answer = size;
    exchange.answer_size = sizeof *size;
    TRY(sb_standin_ask(&exchange));
    *address = exchange.reply.value;
    return CUDA_SUCCESS;
}

static CUresult move_variable(const SbCuModule *module, const SbCuManaged *variable)
{
    SbExchange exchange = about_name(SB_ASK_MOVE_VARIABLE, module, variable->name);
    exchange.request.memory.address = variable->memory->address;
    return sb_standin_ask(&exchange);
}

static CUresult share_managed(const SbCuModule *module, const char *name, SbCuVector *managed)
{
    /* A move brings the initial value along, which must not replace what the program has stored since. */
    SB_CU_EACH (SbCuManaged, known, *managed)
        if (strcmp(known->name, name) == 0) {
            void *home = (void *)known->memory->address, *value = sb_cu_duplicate(home, known->memory->size);
            CUresult status = move_variable(module, known);
            memcpy(home, value, known->memory->size);
            free(value);
            return status;
        }
    uint64_t address, size;
    SbCuAllocation *memory;
    TRY(find_variable(module, name, &address, &size));
    TRY(sb_cu_allocate(NULL, SB_MEMORY_MANAGED, size, &memory));
    memory->is_variable = true;
    SbCuManaged *variable = sb_cu_alloc(sizeof *variable + strlen(name) + 1);
    variable->memory = memory;
    memcpy(variable->name, name, strlen(name) + 1);
    sb_cu_vector_add(managed, variable);
    return move_variable(module, variable);
}

CUresult sb_cu_module_load(SbCuContext *context, const SbCuImages *images, SbCuVector *managed, SbCuModule **module)
{
    SbExchange exchange = {
        .request = {.ask = SB_ASK_LOAD_MODULE, .stack = sb_standin_stack(), .payload_size = images->size},
        .payload = images->bytes};
    CUresult status = sb_standin_ask(&exchange);
    if (!status) {
        *module = sb_cu_new(&sb_cu_module_kind, context);
        (*module)->id = exchange.reply.value;
        (*module)->is_librarys = managed;
        const char *names = exchange.answer;
        for (size_t at = 0; !status && at < exchange.reply.payload_size; at += strlen(names + at) + 1)
            status = share_managed(*module, names + at, managed ? managed : &(*module)->managed);
        if (status)
            sb_cu_destroy(*module);
        else
            sb_cu_notify_module_loaded(context ? context->object.handle : NULL, images->bytes, images->size);
    }
    free(exchange.answer);
    return status;
}

CUresult sb_cu_module_function(SbCuModule *module, const char *name, SbCuFunction **function)
{
    SB_CU_EACH (SbCuFunction, known, module->functions)
        if (strcmp(known->name, name) == 0) {
            *function = known;
            return CUDA_SUCCESS;
        }
    SbExchange exchange = about_name(SB_ASK_FIND_KERNEL, module, name);
    CUresult status = sb_standin_ask(&exchange);
    if (status) {
        free(exchange.answer);
        return status;
    }
    *function = sb_cu_new(&sb_cu_function_kind, NULL);
    (*function)->id = exchange.reply.value;
    (*function)->module = module;
    (*function)->name = sb_cu_duplicate(name, strlen(name) + 1);
    (*function)->format = exchange.answer;
    sb_cu_vector_add(&module->functions, *function);
    return CUDA_SUCCESS;
}

CUresult sb_cu_module_variable(SbCuModule *module, const char *name, CUdeviceptr *address, size_t *size)
{
    REQUIRE(name && (address || size));
    uint64_t found_address, found_size;
    TRY(find_variable(module, name, &found_address, &found_size));
    if (found_size && !sb_cu_allocation_at(found_address)) {
        SbCuAllocation *variable = sb_cu_allocation_add(NULL, SB_MEMORY_DEVICE, found_address, found_size);
        variable->is_variable = true;
        variable->device = module->object.context ? module->object.context->device : 0;
        sb_cu_vector_add(&module->variables, variable);
    }
    if (address)
        *address = found_address;
    if (size)
        *size = found_size;
    return CUDA_SUCCESS;
}

CUresult sb_cu_module_list_functions(SbCuModule *module)
{
    SbExchange exchange = {.request = {.ask = SB_ASK_KERNEL_NAMES, .id = module->id}};
    CUresult status = sb_standin_ask(&exchange);
    const char *names = exchange.answer;
    SbCuFunction *function;
    for (size_t at = 0; !status && at < exchange.reply.payload_size; at += strlen(names + at) + 1)
        status = sb_cu_module_function(module, names + at, &function);
    free(exchange.answer);
    return status;
}

/* It frees the images, which are incomplete unless `status` is a success. */
static CUresult load(CUmodule *handle, CUresult status, SbCuImages *images)
{
    SbCuContext *context;
    SbCuModule *module;
    if (!status)
        status = sb_cu_context_find(NULL, &context);
    if (!status)
        status = sb_cu_module_load(context, images, NULL, &module);
    if (!status)
        *handle = module->object.handle;
    free(images->bytes);
    return status;
}

CUresult cuModuleLoad(CUmodule *handle, const char *path)
{
    ENTER();
    REQUIRE(handle);
    SbCuImages images = {0};
    return load(handle, sb_cu_images_add_file(&images, path), &images);
}

CUresult cuModuleLoadData(CUmodule *handle, const void *image)
{
    ENTER();
    REQUIRE(handle);
    SbCuImages images = {0};
    return load(handle, sb_cu_images_add(&images, image), &images);
}

CUresult cuModuleLoadFatBinary(CUmodule *handle, const void *image)
{
    return cuModuleLoadData(handle, image);
}

CUresult cuModuleLoadDataEx(CUmodule *handle, const void *image, unsigned count, CUjit_option *options, void **values)
{
    TRY(sb_cu_apply_jit_options(count, options, values));
    return cuModuleLoadData(handle, image);
}

CUresult cuModuleUnload(CUmodule handle)
{
    ENTER();
    FIND(SbCuModule, module, sb_cu_module_kind, handle);
    REQUIRE_ELSE(!module->is_librarys, CUDA_ERROR_NOT_PERMITTED);
    sb_cu_destroy(module);
    return sb_standin_sticky_error();
}

CUresult cuModuleGetLoadingMode(CUmoduleLoadingMode *mode)
{
    ENTER();
    REQUIRE(mode);
    *mode = CU_MODULE_LAZY_LOADING;
    return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *function_handle, CUmodule handle, const char *name)
{
    ENTER();
    FIND(SbCuModule, module, sb_cu_module_kind, handle);
    REQUIRE(function_handle && name);
    SbCuFunction *function;
    TRY(sb_cu_module_function(module, name, &function));
    *function_handle = function->object.handle;
    return CUDA_SUCCESS;
}

CUresult cuModuleGetGlobal_v2(CUdeviceptr *address, size_t *size, CUmodule handle, const char *name)
{
    ENTER();
    FIND(SbCuModule, module, sb_cu_module_kind, handle);
    return sb_cu_module_variable(module, name, address, size);
}

#if CUDA_VERSION >= 12040
CUresult cuModuleGetFunctionCount(unsigned *count, CUmodule handle)
{
    ENTER();
    FIND(SbCuModule, module, sb_cu_module_kind, handle);
    REQUIRE(count);
    TRY(sb_cu_module_list_functions(module));
    *count = module->functions.count;
    return CUDA_SUCCESS;
}

CUresult cuModuleEnumerateFunctions(CUfunction *functions, unsigned room, CUmodule handle)
{
    ENTER();
    FIND(SbCuModule, module, sb_cu_module_kind, handle);
    REQUIRE(functions);
    TRY(sb_cu_module_list_functions(module));
    for (size_t i = 0; i < room && i < module->functions.count; i++)
        functions[i] = ((SbCuObject *)module->functions.items[i])->handle;
    return CUDA_SUCCESS;
}
#endif
