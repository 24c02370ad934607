#include "program/injected/program/modules.h"

#include <pthread.h>
#include <stdlib.h>

#include "model/log.h"

typedef struct Variables {
    const char **names; /* ending in NULL */
    const struct Variables *next;
} Variables;

typedef struct {
    SbKernelCode kernel;
    const Variables *variables; /* of each cubin that has any; only ever added to, at the front */
} Known;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static SbMap by_symbol;

static const char **copy_names(const SbModuleCode *cubin)
{
    const char **names = sb_zeroed(cubin->variables.count + 1, sizeof *names);
    for (size_t i = 0; i < cubin->variables.count; i++)
        names[i] = sb_duplicate(cubin->variables.items[i], strlen(cubin->variables.items[i]) + 1);
    return names;
}

static void remember(const SbKernelCode *kernel, const char **names)
{
    Known *known = sb_map_get(&by_symbol, kernel->symbol, strlen(kernel->symbol), sizeof *known);
    bool disagree = known->kernel.code_hash && known->kernel.code != kernel->code;
    known->kernel.code = disagree ? known->kernel.code & kernel->code & ~SB_CODE_SEEN : kernel->code;
    known->kernel.hazards |= kernel->hazards;
    known->kernel.code_hash = kernel->code_hash;
    if (names)
        known->variables = sb_duplicate(&(Variables){names, known->variables}, sizeof(Variables));
}

void sb_modules_add(const void *image, size_t size)
{
    SbModuleCode cubin = sb_machine_code_scan(image, size);
    const char **names = cubin.variables.count && cubin.kernels.count ? copy_names(&cubin) : NULL;
    pthread_mutex_lock(&lock);
    SB_EACH (kernel, &cubin.kernels)
        remember(kernel, names);
    pthread_mutex_unlock(&lock);
    free(cubin.kernels.items);
    free(cubin.variables.items);
}

bool sb_modules_find(const char *symbol, SbKernelCode *kernel, void (*visit)(const char *variable, void *data),
                     void *data)
{
    pthread_mutex_lock(&lock);
    const Known *found = sb_map_find(&by_symbol, symbol, strlen(symbol));
    Known known = found ? *found : (Known){0};
    pthread_mutex_unlock(&lock);
    *kernel = known.kernel;
    for (const Variables *variables = known.variables; variables; variables = variables->next)
        for (const char **name = variables->names; *name; name++)
            visit(*name, data);
    return found;
}
