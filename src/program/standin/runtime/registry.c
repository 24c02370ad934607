#include "registry.h"
#include "base/without_glib.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>

typedef enum { KERNEL, VARIABLE, MANAGED_VARIABLE } SymbolKind;

typedef struct Symbol {
    const void *address; /* by which the program names it; a managed variable has one once it is loaded */
    SymbolKind kind;
    const char *name; /* the program's own string */
    struct Binary *binary;
    CUkernel kernel;
    void **pointer; /* through which the host's code reaches a managed variable */
    struct Symbol *next;
} Symbol;

typedef struct Binary {
    const void *wrapper; /* first, because nvcc's code takes the handle for a pointer to it */
    CUlibrary library;
    Symbol *symbols;
    struct Binary *next;
} Binary;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Binary *binaries;
static void *symbols_by_address;

static int compare_addresses(const void *a, const void *b)
{
    uintptr_t left = (uintptr_t)((const Symbol *)a)->address, right = (uintptr_t)((const Symbol *)b)->address;
    return (left > right) - (left < right);
}

static Symbol *look_up(const void *address)
{
    Symbol **node = tfind(&(Symbol){.address = address}, &symbols_by_address, compare_addresses);
    return node ? *node : NULL;
}

/* Several binaries may register one instance of a template. The first is used. */
static void index_symbol(Symbol *symbol)
{
    sb_or_abort(tsearch(symbol, &symbols_by_address, compare_addresses));
}

static void add_symbol(Binary *binary, Symbol contents)
{
    Symbol *symbol = sb_or_abort(malloc(sizeof *symbol));
    *symbol = contents;
    symbol->binary = binary;
    pthread_mutex_lock(&lock);
    symbol->next = binary->symbols;
    binary->symbols = symbol;
    if (symbol->address)
        index_symbol(symbol);
    pthread_mutex_unlock(&lock);
}

static int load(Binary *binary)
{
    if (binary->library)
        return cudaSuccess;
    CUlibrary library;
    SB_RETURN_IF_FAILED(cuLibraryLoadData(&library, binary->wrapper, NULL, NULL, 0, NULL, NULL, 0));
    binary->library = library;
    for (Symbol *symbol = binary->symbols; symbol; symbol = symbol->next) {
        CUdeviceptr address;
        size_t size;
        /* The device linker drops a variable that no kernel uses. */
        if (symbol->kind != MANAGED_VARIABLE || cuLibraryGetManaged(&address, &size, library, symbol->name))
            continue;
        symbol->address = *symbol->pointer = (void *)address;
        index_symbol(symbol);
    }
    return cudaSuccess;
}

static int load_kernel(Symbol *symbol, CUkernel *found)
{
    if (symbol->kind != KERNEL)
        return cudaErrorInvalidDeviceFunction;
    SB_RETURN_IF_FAILED(load(symbol->binary));
    int status = symbol->kernel ? 0 : cuLibraryGetKernel(&symbol->kernel, symbol->binary->library, symbol->name);
    *found = symbol->kernel;
    return status == CUDA_ERROR_NOT_FOUND ? cudaErrorInvalidDeviceFunction : status;
}

int sb_runtime_find_kernel(const void *kernel, CUkernel *found)
{
    if (!found)
        return cudaErrorInvalidValue;
    pthread_mutex_lock(&lock);
    Symbol *symbol = look_up(kernel);
    int status = symbol ? load_kernel(symbol, found) : cudaSuccess;
    pthread_mutex_unlock(&lock);
    if (symbol)
        return status;
    int threads;
    *found = (CUkernel)kernel;
    return cuKernelGetAttribute(&threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, *found, 0)
               ? cudaErrorInvalidDeviceFunction
               : cudaSuccess;
}

int sb_runtime_find_function(const void *kernel, CUfunction *found)
{
    CUkernel handle;
    int status = found ? sb_runtime_find_kernel(kernel, &handle) : cudaErrorInvalidValue, threads;
    /* A graph's node gives back the function itself, if that has no host address. */
    if (status == cudaErrorInvalidDeviceFunction &&
        !cuFuncGetAttribute(&threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, (CUfunction)kernel)) {
        *found = (CUfunction)kernel;
        return cudaSuccess;
    }
    SB_RETURN_IF_FAILED(status);
    return cuKernelGetFunction(found, handle);
}

const void *sb_runtime_host_address(CUfunction function)
{
    const void *address = NULL;
    CUfunction candidate;
    pthread_mutex_lock(&lock);
    for (const Binary *binary = binaries; binary && !address; binary = binary->next)
        for (const Symbol *symbol = binary->symbols; symbol && !address; symbol = symbol->next)
            if (symbol->kernel && !cuKernelGetFunction(&candidate, symbol->kernel) && candidate == function)
                address = symbol->address;
    pthread_mutex_unlock(&lock);
    return address;
}

static int load_variable(const Symbol *symbol, CUdeviceptr *address, size_t *size)
{
    if (!symbol || symbol->kind == KERNEL)
        return cudaErrorInvalidSymbol;
    SB_RETURN_IF_FAILED(load(symbol->binary));
    CUlibrary library = symbol->binary->library;
    int status = symbol->kind == VARIABLE ? cuLibraryGetGlobal(address, size, library, symbol->name)
                                          : cuLibraryGetManaged(address, size, library, symbol->name);
    return status == CUDA_ERROR_NOT_FOUND ? cudaErrorInvalidSymbol : status;
}

int sb_runtime_find_variable(const void *symbol, CUdeviceptr *address, size_t *size)
{
    pthread_mutex_lock(&lock);
    int status = load_variable(look_up(symbol), address, size);
    pthread_mutex_unlock(&lock);
    return status;
}

/* What nvcc's code calls. The registering functions get further arguments, which the device code tells as well. */
SB_RUNTIME_EXPORT Binary *__cudaRegisterFatBinary(const void *wrapper);
SB_RUNTIME_EXPORT void __cudaRegisterFatBinaryEnd(Binary *binary);
SB_RUNTIME_EXPORT void __cudaUnregisterFatBinary(Binary *binary);
SB_RUNTIME_EXPORT void __cudaRegisterFunction(Binary *binary, const void *address, void *unused, const char *name);
SB_RUNTIME_EXPORT void __cudaRegisterVar(Binary *binary, const void *address, void *unused, const char *name);
SB_RUNTIME_EXPORT void __cudaRegisterManagedVar(Binary *binary, void **pointer, void *unused, const char *name);
SB_RUNTIME_EXPORT char __cudaInitModule(Binary *binary);

Binary *__cudaRegisterFatBinary(const void *wrapper)
{
    Binary *binary = sb_or_abort(malloc(sizeof *binary));
    pthread_mutex_lock(&lock);
    *binary = (Binary){.wrapper = wrapper, .next = binaries};
    binaries = binary;
    pthread_mutex_unlock(&lock);
    return binary;
}

void __cudaRegisterFatBinaryEnd(Binary *binary)
{
    (void)binary;
}

/* The device code stays loaded, since the program need not have waited for its kernels. */
void __cudaUnregisterFatBinary(Binary *binary)
{
    pthread_mutex_lock(&lock);
    Binary **link = &binaries;
    while (*link != binary)
        link = &(*link)->next;
    *link = binary->next;
    for (Symbol *symbol = binary->symbols, *next; symbol; symbol = next) {
        next = symbol->next;
        if (look_up(symbol->address) == symbol)
            tdelete(symbol, &symbols_by_address, compare_addresses);
        free(symbol);
    }
    pthread_mutex_unlock(&lock);
    free(binary);
}

void __cudaRegisterFunction(Binary *binary, const void *address, void *unused, const char *name)
{
    (void)unused;
    add_symbol(binary, (Symbol){.kind = KERNEL, .address = address, .name = name});
}

void __cudaRegisterVar(Binary *binary, const void *address, void *unused, const char *name)
{
    (void)unused;
    add_symbol(binary, (Symbol){.kind = VARIABLE, .address = address, .name = name});
}

void __cudaRegisterManagedVar(Binary *binary, void **pointer, void *unused, const char *name)
{
    (void)unused;
    add_symbol(binary, (Symbol){.kind = MANAGED_VARIABLE, .pointer = pointer, .name = name});
}

/* Called before the host first uses a managed variable. Returns whether it may. */
char __cudaInitModule(Binary *binary)
{
    int status = binary ? sb_runtime_bind_context() : cudaErrorInitializationError;
    if (status == cudaSuccess) {
        pthread_mutex_lock(&lock);
        status = load(binary);
        pthread_mutex_unlock(&lock);
    }
    return sb_runtime_leave(status) == cudaSuccess;
}
