/* The key `compile_commands`. */
#include "experiment/spec/compile_commands.h"
#include "experiment/spec/fields.h"

static bool read_choice(const SbReader *reader, const SbNode *node, SbCommandChoice *choice)
{
    if (node->kind != SB_NODE_MAP)
        return sb_read_file(reader, node, "compile_commands", &choice->file);
    const SbNode *file = sb_node_get(node, "file"), *like = sb_node_get(node, "like");
    SbFileSpec model = {0};
    if (!sb_expect_keys(reader, node, "compile_commands", (const char *[]){"file", "like", "output", NULL}) ||
        (like && !sb_read_file(reader, like, "like", &model)) ||
        !sb_field_text(reader, node, "output", &choice->output))
        return false;
    choice->like = model.path;
    return file ? sb_read_file(reader, file, "file", &choice->file)
                : sb_fail(reader->error, node->at, "compile_commands needs a file");
}

bool sb_read_compile_commands(const SbReader *reader, const SbNode *node, SbVariant *variant)
{
    SbCommandChoice choice = {0};
    if (!node || !read_choice(reader, node, &choice))
        return !node;
    if (variant->source_kind != SB_SOURCE_CUDA)
        return true;
    const char *key = sb_pool_printf(reader->pool, "%p %s", (const void *)node, variant->source.path);
    const SbCompileFlags *flags = g_hash_table_lookup(reader->known_flags, key);
    if (!flags) {
        flags = sb_compile_commands_flags(reader->pool, &choice, variant->source.path, reader->error);
        if (!flags)
            return false;
        g_hash_table_insert(reader->known_flags, (void *)key, (void *)flags);
    }
    variant->project_flags = *flags;
    for (size_t i = 0; i < flags->include_count; i++)
        *SB_APPEND(reader->pool, variant->include, variant->include_count) = flags->include[i];
    return true;
}
