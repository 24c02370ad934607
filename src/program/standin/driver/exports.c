/* The driver API under its public names. Each function calls its definition, between CUPTI's two callbacks. */
#define SB_CU_PUBLIC_NAMES
#include "program/standin/driver/exports.h"

#include "program/standin/driver/callbacks.h"

enum {
#define EXPORT(name, ...) INDEX_##name,
#include "declared.inc"
};

/* The struct is laid out as generated_cuda_meta.h's for the function, which has one member for each parameter. */
// NOLINTBEGIN(bugprone-macro-parentheses)
#define EXPORT(name, parameters, members, ...)                                        \
    CUresult sb_inner_##name parameters;                                              \
    CUresult name parameters                                                          \
    {                                                                                 \
        if (!sb_cu_callback_enabled[INDEX_##name])                                    \
            return sb_inner_##name(__VA_ARGS__);                                      \
        const struct {                                                                \
            members                                                                   \
        } shown = {__VA_ARGS__};                                                      \
        sb_cu_notify_entry(INDEX_##name, &shown);                                     \
        return sb_cu_notify_exit(INDEX_##name, &shown, sb_inner_##name(__VA_ARGS__)); \
    }
// NOLINTEND(bugprone-macro-parentheses)
#include "declared.inc" // NOLINT(readability-duplicate-include)

const SbCuExport sb_cu_exports[] = {
#define EXPORT(name, ...) {#name, (void *)(name)},
#include "declared.inc" // NOLINT(readability-duplicate-include)
    {"cuProfilerStart", (void *)cuProfilerStart},
    {"cuProfilerStop", (void *)cuProfilerStop},
};
const size_t sb_cu_export_count = sizeof sb_cu_exports / sizeof *sb_cu_exports;
atomic_bool sb_cu_callback_enabled[sizeof sb_cu_exports / sizeof *sb_cu_exports];
