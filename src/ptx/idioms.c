#include "ptx/idioms.h"

SbIdiomTable sb_idiom_table_new(SbPool *pool, const SbPtxModule *module)
{
    return (SbIdiomTable){pool, module, SB_NEW(pool, SbIdioms *, module->function_count)};
}

SbIdioms *sb_idioms_of(SbIdiomTable *table, const SbPtxFunction *function, const SbPtxInstruction *instruction)
{
    SbIdioms **idioms = &table->functions[function->index];
    if (!*idioms)
        *idioms = SB_NEW(table->pool, SbIdioms, function->instruction_count);
    return *idioms + (instruction - function->instructions);
}
