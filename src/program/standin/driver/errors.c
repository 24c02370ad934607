#include "program/standin/driver/call.h"

typedef struct {
    CUresult code;
    const char *name, *description;
} Result;

static const Result *find_result(CUresult code)
{
    static const Result unknown, results[] = {
                                     {CUDA_SUCCESS, "CUDA_SUCCESS", "no error"},
#define RESULT(name, description) {name, #name, description},
#include "declared.inc"
                                 };
    for (size_t i = 0; i < COUNT_OF(results); i++)
        if (results[i].code == code)
            return &results[i];
    return &unknown;
}

CUresult cuGetErrorName(CUresult code, const char **name)
{
    REQUIRE(name);
    *name = find_result(code)->name;
    return *name ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult code, const char **description)
{
    REQUIRE(description);
    *description = find_result(code)->description;
    return *description ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
