/* Finds functions by name and CUDA version. */
#include <stdio.h>

#include "program/standin/driver/call.h"

static const struct {
    const char *name;
    void *address;
} functions[] = {
    {"cuProfilerStart", (void *)cuProfilerStart},
    {"cuProfilerStop", (void *)cuProfilerStop},
#define FUNCTION(name, ...) {#name, (void *)(name)},
#define PER_THREAD(name, ...) {#name, (void *)(name)},
#include "declared.inc"
};

static const struct {
    const char *name;
    int since;
} versions[] = {
    {"cuProfilerStart", 4000},
    {"cuProfilerStop", 4000},
#define VERSION(name, since) {#name, since},
#include "declared.inc" // NOLINT(readability-duplicate-include)
};

/* The second form of a function has the suffix _v2, and so on. */
static void *find_function(const char *name, int form, const char *suffix)
{
    char symbol[128];
    if (form == 1)
        snprintf(symbol, sizeof symbol, "%s%s", name, suffix);
    else
        snprintf(symbol, sizeof symbol, "%s_v%d%s", name, form, suffix);
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (strcmp(functions[i].name, symbol) == 0)
            return functions[i].address;
    return NULL;
}

CUresult cuGetProcAddress_v2(const char *name, void **address, int version, cuuint64_t flags,
                             CUdriverProcAddressQueryResult *outcome)
{
    REQUIRE(name && address && flags <= CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
    int forms = 0, form = 0;
    for (size_t i = 0; i < COUNT_OF(versions); i++)
        if (strcmp(versions[i].name, name) == 0) {
            forms++;
            form += versions[i].since <= version;
        }
    static const char *const suffixes[] = {"_ptsz", "_ptds", ""};
    *address = NULL;
    for (size_t i = flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM ? 0 : 2; form && !*address && i < 3; i++)
        *address = find_function(name, form, suffixes[i]);
    if (outcome)
        *outcome = *address         ? CU_GET_PROC_ADDRESS_SUCCESS
                   : forms && !form ? CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT
                                    : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
    return CUDA_SUCCESS;
}

CUresult cuGetProcAddress(const char *name, void **address, int version, cuuint64_t flags)
{
    TRY(cuGetProcAddress_v2(name, address, version, flags, NULL));
    return *address ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}
