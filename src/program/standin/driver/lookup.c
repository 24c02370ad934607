/* Finds functions by name and CUDA version. */
#include <stdio.h>

#include "program/standin/driver/call.h"
#include "program/standin/driver/exports.h"

static const struct {
    const char *name;
    int since;
} versions[] = {
    {"cuProfilerStart", 4000},
    {"cuProfilerStop", 4000},
#define VERSION(name, since) {#name, since},
#include "declared.inc"
};

/* The second form of a function has the suffix _v2, and so on. */
static void *find_function(const char *name, int form, const char *suffix)
{
    char symbol[128];
    if (form == 1)
        snprintf(symbol, sizeof symbol, "%s%s", name, suffix);
    else
        snprintf(symbol, sizeof symbol, "%s_v%d%s", name, form, suffix);
    for (size_t i = 0; i < sb_cu_export_count; i++)
        if (strcmp(sb_cu_exports[i].name, symbol) == 0)
            return sb_cu_exports[i].address;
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
