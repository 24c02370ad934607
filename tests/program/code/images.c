#include "program/code/images.h"

#include "experiment/compile/toolkit.h"
#include "support/command.h"

GBytes *text_image(SbPool *pool, const char *ptx)
{
    return sb_pool_own_bytes(pool, g_bytes_new(ptx, strlen(ptx)));
}

GBytes *fatbin_image(SbPool *pool, unsigned kind, const char *const *texts)
{
    uint32_t file[4] = {0xba55ed50, 1 | sizeof file << 16};
    GByteArray *bytes = g_byte_array_append(g_byte_array_new(), (const void *)file, sizeof file);
    for (; *texts; texts++) {
        uint32_t header[16] = {kind, sizeof header, strlen(*texts) + 1};
        g_byte_array_append(bytes, (const void *)header, sizeof header);
        g_byte_array_append(bytes, (const void *)*texts, header[2]);
    }
    file[2] = bytes->len - sizeof file;
    memcpy(bytes->data, file, sizeof file);
    return sb_pool_own_bytes(pool, g_byte_array_free_to_bytes(bytes));
}

GBytes *compiled_image(SbPool *pool, const char *ptx, const char *const *options)
{
    g_autoptr(Scratch) scratch = scratch_new();
    const char *output = scratch_path(scratch, "image");
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    const char *common[] = {sb_toolkit_nvcc(pool).path, scratch_write(scratch, "k.ptx", ptx, -1), "-o", output};
    for (size_t i = 0; i < G_N_ELEMENTS(common); i++)
        g_strv_builder_add(builder, common[i]);
    for (; *options; options++)
        g_strv_builder_add(builder, *options);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    g_autoptr(Command) nvcc = command_spawn(argv);
    assert_status(nvcc, 0);
    char *data;
    size_t size;
    g_assert_true(g_file_get_contents(output, &data, &size, NULL));
    return sb_pool_own_bytes(pool, g_bytes_new_take(data, size));
}

Loaded load_images(SbPool *pool, unsigned arch, GBytes *const *images)
{
    size_t count = 0;
    while (images[count])
        count++;
    Loaded loaded = {0};
    g_autoptr(GError) error = NULL;
    loaded.code = sb_program_code_load(pool, images, count, arch, &loaded.no_ptx, &error);
    loaded.error = error ? sb_pool_strdup(pool, error->message) : NULL;
    g_assert_true(!loaded.code != !loaded.error);
    return loaded;
}
