/* Which line of the user's source an instruction came from. */
#include "ptx/parser.h"

const SbPtxFile *sb_ptx_file(const SbPtxModule *module, const SbPtxOrigin *origin)
{
    for (size_t i = 0; origin && i < module->file_count; i++)
        if (module->files[i].number == origin->file)
            return &module->files[i];
    return NULL;
}

/* The innermost one that has a file and a line; NULL if none does. */
static const SbPtxOrigin *find_line(const SbPtxModule *module, const SbPtxOrigin *origin, bool toolkit_too)
{
    for (; origin; origin = origin->inlined_at) {
        const SbPtxFile *file = sb_ptx_file(module, origin);
        if (file && origin->line > 0 && (toolkit_too || !file->in_toolkit))
            return origin;
    }
    return NULL;
}

static bool lies_below(const char *path, const char *folder)
{
    g_autofree char *file = g_canonicalize_filename(path, "/");
    g_autofree char *root = g_canonicalize_filename(folder, "/");
    return g_str_has_prefix(file, root) && file[strlen(root)] == '/';
}

/* The compiler gives line 0 to code that it merged or moved: the nearest line above is the best guess. */
static void find_user_origins(const SbPtxModule *module, SbPtxFunction *function)
{
    const SbPtxOrigin *above = NULL;
    for (size_t i = 0; i < function->instruction_count; i++) {
        const SbPtxOrigin *own = find_line(module, function->instructions[i].origin, false);
        above = function->instructions[i].user_origin = own ? own : above;
    }
}

void sb_ptx_resolve_origins(SbPtxModule *module, const SbCode *code)
{
    for (size_t i = 0; i < module->file_count; i++)
        for (size_t j = 0; j < code->toolkit_folder_count; j++)
            module->files[i].in_toolkit |= lies_below(module->files[i].path, code->toolkit_folders[j]);
    for (size_t i = 0; i < module->function_count; i++)
        find_user_origins(module, module->functions[i]);
}

bool sb_ptx_site(const SbPtxModule *module, const SbPtxFunction *function, size_t instruction, SbLocation *site)
{
    const SbPtxInstruction *asked = &function->instructions[instruction];
    const SbPtxOrigin *origin = asked->user_origin ? asked->user_origin : find_line(module, asked->origin, true);
    const SbPtxFile *file = sb_ptx_file(module, origin);
    *site = file ? (SbLocation){file->path, origin->line} : (SbLocation){module->path, asked->line};
    /* Library routines, such as the slow path of sin(), come without lines even when the rest has them. */
    return asked->user_origin || module->file_count == 0;
}

const char *sb_ptx_inlined_function(const SbPtxModule *module, const SbPtxOrigin *origin)
{
    return origin->name_label ? g_hash_table_lookup(module->debug_strings, origin->name_label) : NULL;
}
