/* Device code that is loaded into a context, and its kernels. */
#pragma once

#include "program/standin/driver/allocation.h"
#include "program/standin/driver/image.h"

/* The attributes that the program has set. */
typedef struct {
    bool is_set[CU_FUNC_ATTRIBUTE_MAX];
    int values[CU_FUNC_ATTRIBUTE_MAX];
} SbCuSettings;

/* A managed variable. All of a library's modules share it. */
typedef struct {
    SbCuAllocation *memory;
    char name[];
} SbCuManaged;

typedef struct {
    SbCuObject object;
    SbHandle id;
    SbCuVector functions; /* SbCuFunction */
    SbCuVector variables; /* SbCuAllocation, of those that the program has asked for */
    SbCuVector managed;   /* SbCuManaged, unless a library holds them */
    bool is_librarys;
} SbCuModule;

typedef struct {
    SbCuObject object;
    SbHandle id;
    SbCuModule *module;
    char *name;
    SbKernelFormat *format;
    SbCuSettings settings;
    const SbCuSettings *inherited; /* from its CUkernel; may be NULL */
} SbCuFunction;

extern const SbCuKind sb_cu_module_kind, sb_cu_function_kind;

/* `managed` is a library's list of SbCuManaged, which gains those that it lacks; or NULL. */
CUresult sb_cu_module_load(SbCuContext *context, const SbCuImages *images, SbCuVector *managed, SbCuModule **module);
void sb_cu_managed_clear(SbCuVector *managed);
CUresult sb_cu_module_function(SbCuModule *module, const char *name, SbCuFunction **function);
/* Either of the results may be NULL. */
CUresult sb_cu_module_variable(SbCuModule *module, const char *name, CUdeviceptr *address, size_t *size);
/* Loads all of them into `functions`. */
CUresult sb_cu_module_list_functions(SbCuModule *module);
