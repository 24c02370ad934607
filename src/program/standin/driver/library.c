#include "program/standin/driver/library.h"

#include "program/standin/driver/function.h"

typedef struct {
    SbCuObject object;
    SbCuImages images;
    SbCuVector modules; /* handles, since a context takes its module with it */
    SbCuVector kernels, managed;
} Library;

typedef struct {
    SbCuObject object;
    Library *library;
    char *name;
    SbCuSettings *settings; /* one for each device */
    CUfunction latest;      /* saves a search by name at each launch */
} Kernel;

static void clear_kernel(void *object)
{
    Kernel *kernel = object;
    free(kernel->name);
    free(kernel->settings);
}

static void clear_library(void *object)
{
    Library *library = object;
    SB_CU_EACH (void, handle, library->modules) {
        SbCuModule *module = sb_cu_find(&sb_cu_module_kind, handle);
        if (module)
            sb_cu_destroy(module);
    }
    SB_CU_EACH (Kernel, kernel, library->kernels)
        sb_cu_destroy(kernel);
    sb_cu_vector_clear(&library->modules);
    sb_cu_vector_clear(&library->kernels);
    sb_cu_managed_clear(&library->managed);
    free(library->images.bytes);
}

static const SbCuKind library_kind = {sizeof(Library), CUDA_ERROR_INVALID_HANDLE, clear_library};
static const SbCuKind kernel_kind = {sizeof(Kernel), CUDA_ERROR_INVALID_HANDLE, clear_kernel};

/* With no context, any module will do. One that was loaded with none goes to the first context that asks. */
static CUresult module_in(Library *library, SbCuContext *context, SbCuModule **module)
{
    SB_CU_EACH (void, handle, library->modules) {
        *module = sb_cu_find(&sb_cu_module_kind, handle);
        if (*module && !(*module)->object.context)
            (*module)->object.context = context;
        if (*module && (!context || (*module)->object.context == context))
            return CUDA_SUCCESS;
    }
    TRY(sb_cu_module_load(context, &library->images, &library->managed, module));
    sb_cu_vector_add(&library->modules, (*module)->object.handle);
    return CUDA_SUCCESS;
}

static CUresult function_in(Kernel *kernel, SbCuContext *context, SbCuFunction **function)
{
    *function = sb_cu_find(&sb_cu_function_kind, kernel->latest);
    if (!*function || (context && (*function)->module->object.context != context)) {
        SbCuModule *module;
        TRY(module_in(kernel->library, context, &module));
        TRY(sb_cu_module_function(module, kernel->name, function));
        kernel->latest = (*function)->object.handle;
    }
    if (context)
        (*function)->inherited = &kernel->settings[context->device];
    return CUDA_SUCCESS;
}

CUresult sb_cu_function_find(const void *handle, SbCuContext *context, SbCuFunction **function)
{
    *function = sb_cu_find(&sb_cu_function_kind, handle);
    if (*function)
        return CUDA_SUCCESS;
    FIND(Kernel, kernel, kernel_kind, handle);
    if (!context)
        TRY(sb_cu_context_find(NULL, &context));
    return function_in(kernel, context, function);
}

/* It takes the images, which are incomplete unless `status` is a success. */
static CUresult load(CUlibrary *handle, CUresult status, const SbCuImages *images)
{
    Library *library = sb_cu_new(&library_kind, NULL);
    library->images = *images;
    SbCuModule *module;
    if (!status)
        status = module_in(library, NULL, &module);
    if (status)
        sb_cu_destroy(library);
    else
        *handle = library->object.handle;
    return status;
}

static CUresult check_options(unsigned count, const CUlibraryOption *options)
{
    REQUIRE(!count || options);
    for (unsigned i = 0; i < count; i++)
        SUPPORT_ONLY(options[i] == CU_LIBRARY_BINARY_IS_PRESERVED, "CU_LIBRARY_HOST_UNIVERSAL_FUNCTION_AND_DATA_TABLE");
    return CUDA_SUCCESS;
}

CUresult cuLibraryLoadData(CUlibrary *handle, const void *image, CUjit_option *jit_options, void **jit_values,
                           unsigned jit_count, CUlibraryOption *options, void **values, unsigned count)
{
    (void)values;
    ENTER();
    REQUIRE(handle);
    TRY(sb_cu_apply_jit_options(jit_count, jit_options, jit_values));
    TRY(check_options(count, options));
    SbCuImages images = {0};
    return load(handle, sb_cu_images_add(&images, image), &images);
}

CUresult cuLibraryLoadFromFile(CUlibrary *handle, const char *path, CUjit_option *jit_options, void **jit_values,
                               unsigned jit_count, CUlibraryOption *options, void **values, unsigned count)
{
    (void)values;
    ENTER();
    REQUIRE(handle);
    TRY(sb_cu_apply_jit_options(jit_count, jit_options, jit_values));
    TRY(check_options(count, options));
    SbCuImages images = {0};
    return load(handle, sb_cu_images_add_file(&images, path), &images);
}

CUresult cuLibraryUnload(CUlibrary handle)
{
    ENTER();
    FIND(Library, library, library_kind, handle);
    sb_cu_destroy(library);
    return CUDA_SUCCESS;
}

#define FIND_MODULE(handle, context)              \
    FIND(Library, library, library_kind, handle); \
    SbCuModule *module;                           \
    TRY(module_in(library, context, &module))

CUresult cuLibraryGetKernel(CUkernel *kernel_handle, CUlibrary handle, const char *name)
{
    ENTER();
    FIND_MODULE(handle, NULL);
    REQUIRE(kernel_handle && name);
    SB_CU_EACH (Kernel, known, library->kernels)
        if (strcmp(known->name, name) == 0) {
            *kernel_handle = known->object.handle;
            return CUDA_SUCCESS;
        }
    SbCuFunction *function;
    TRY(sb_cu_module_function(module, name, &function));
    Kernel *kernel = sb_cu_new(&kernel_kind, NULL);
    kernel->library = library;
    kernel->name = sb_cu_duplicate(name, strlen(name) + 1);
    kernel->settings = sb_cu_alloc(sb_standin_facts()->device_count * sizeof *kernel->settings);
    sb_cu_vector_add(&library->kernels, kernel);
    *kernel_handle = kernel->object.handle;
    return CUDA_SUCCESS;
}

CUresult cuLibraryGetModule(CUmodule *module_handle, CUlibrary handle)
{
    ENTER_CONTEXT(context);
    FIND_MODULE(handle, context);
    REQUIRE(module_handle);
    *module_handle = module->object.handle;
    return CUDA_SUCCESS;
}

CUresult cuLibraryGetGlobal(CUdeviceptr *address, size_t *size, CUlibrary handle, const char *name)
{
    ENTER_CONTEXT(context);
    FIND_MODULE(handle, context);
    return sb_cu_module_variable(module, name, address, size);
}

CUresult cuLibraryGetManaged(CUdeviceptr *address, size_t *size, CUlibrary handle, const char *name)
{
    ENTER();
    FIND_MODULE(handle, NULL);
    REQUIRE(name);
    SB_CU_EACH (SbCuManaged, variable, library->managed)
        if (strcmp(variable->name, name) == 0)
            return sb_cu_module_variable(module, name, address, size);
    return CUDA_ERROR_NOT_FOUND;
}

CUresult cuKernelGetFunction(CUfunction *function_handle, CUkernel handle)
{
    ENTER_FUNCTION(function, handle);
    REQUIRE(function_handle);
    *function_handle = function->object.handle;
    return CUDA_SUCCESS;
}

#define ENTER_KERNEL(handle)                   \
    ENTER();                                   \
    FIND(Kernel, kernel, kernel_kind, handle); \
    SbCuFunction *function;                    \
    TRY(function_in(kernel, NULL, &function))

CUresult cuKernelGetAttribute(int *value, CUfunction_attribute attribute, CUkernel handle, CUdevice device)
{
    ENTER_KERNEL(handle);
    TRY(sb_cu_check_device(device));
    REQUIRE(value && attribute < CU_FUNC_ATTRIBUTE_MAX);
    *value = sb_cu_function_attribute(
        &(SbCuFunction){.format = function->format, .inherited = &kernel->settings[device]}, attribute);
    return CUDA_SUCCESS;
}

CUresult cuKernelSetAttribute(CUfunction_attribute attribute, int value, CUkernel handle, CUdevice device)
{
    ENTER_KERNEL(handle);
    TRY(sb_cu_check_device(device));
    return sb_cu_function_set(function->format, &kernel->settings[device], attribute, value);
}

CUresult cuKernelSetCacheConfig(CUkernel handle, CUfunc_cache config, CUdevice device)
{
    ENTER_KERNEL(handle);
    REQUIRE(config <= CU_FUNC_CACHE_PREFER_EQUAL);
    return sb_cu_check_device(device);
}

#if CUDA_VERSION >= 12030
CUresult cuKernelGetName(const char **name, CUkernel handle)
{
    ENTER_KERNEL(handle);
    REQUIRE(name);
    *name = kernel->name;
    return CUDA_SUCCESS;
}
#endif

#if CUDA_VERSION >= 12040
CUresult cuKernelGetParamInfo(CUkernel handle, size_t index, size_t *offset, size_t *size)
{
    ENTER_KERNEL(handle);
    return cuFuncGetParamInfo(function->object.handle, index, offset, size);
}

CUresult cuLibraryGetKernelCount(unsigned *count, CUlibrary handle)
{
    ENTER();
    FIND_MODULE(handle, NULL);
    return cuModuleGetFunctionCount(count, module->object.handle);
}

CUresult cuLibraryEnumerateKernels(CUkernel *kernels, unsigned room, CUlibrary handle)
{
    ENTER();
    FIND_MODULE(handle, NULL);
    REQUIRE(kernels);
    TRY(sb_cu_module_list_functions(module));
    for (size_t i = 0; i < room && i < module->functions.count; i++)
        TRY(cuLibraryGetKernel(&kernels[i], handle, ((SbCuFunction *)module->functions.items[i])->name));
    return CUDA_SUCCESS;
}
#endif

#if CUDA_VERSION >= 12050
CUresult cuKernelGetLibrary(CUlibrary *library, CUkernel handle)
{
    ENTER_KERNEL(handle);
    REQUIRE(library);
    *library = kernel->library->object.handle;
    return CUDA_SUCCESS;
}
#endif
