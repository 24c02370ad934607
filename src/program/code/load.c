#include "program/code/load.h"

#include "binary/ptx_text.h"
#include "program/code/choose.h"
#include "program/code/link.h"
#include "ptx/describe.h"

/* Stands for the source file where the code has no lines. */
const char sb_program_ptx_path[] = "the program's PTX";

static void add_toolkit_folder(SbPool *pool, SbCode *code, const char *folder)
{
    for (size_t i = 0; i < code->toolkit_folder_count; i++)
        if (strcmp(code->toolkit_folders[i], folder) == 0)
            return;
    *SB_APPEND(pool, code->toolkit_folders, code->toolkit_folder_count) = sb_pool_strdup(pool, folder);
}

static void find_toolkit_folders(SbPool *pool, SbCode *code)
{
    add_toolkit_folder(pool, code, "/usr/include");
    g_auto(GStrv) folders = sb_ptx_text_library_folders(g_bytes_get_data(code->image, NULL));
    for (char **folder = folders; *folder; folder++)
        add_toolkit_folder(pool, code, *folder);
}

static void take_registers(SbCode *code, const SbChosenCode *chosen, size_t count)
{
    g_autoptr(GHashTable) by_entry = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < code->kernel_count; i++)
        g_hash_table_insert(by_entry, (void *)code->kernels[i].entry, &code->kernels[i]);
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; chosen[i].ptx && j < chosen[i].cubin.kernel_count; j++) {
            const SbKernel *compiled = &chosen[i].cubin.kernels[j];
            SbKernel *kernel = g_hash_table_lookup(by_entry, compiled->entry);
            if (kernel)
                kernel->registers = MAX(kernel->registers, compiled->registers);
        }
}

static const SbCode *load_ptx(SbPool *pool, const SbChosenCode *chosen, size_t count, GError **error)
{
    g_autoptr(GPtrArray) texts = g_ptr_array_new();
    size_t newest = 0;
    for (size_t i = 0, rank = 0; i < count; i++) {
        if (chosen[i].rank > rank) {
            rank = chosen[i].rank;
            newest = texts->len;
        }
        if (chosen[i].ptx)
            g_ptr_array_add(texts, chosen[i].ptx);
    }
    GBytes *ptx = texts->len == 1
                      ? g_bytes_ref(texts->pdata[0])
                      : sb_link_ptx((GBytes **)texts->pdata, texts->len, newest, sb_program_ptx_path, error);
    if (!ptx)
        return NULL;
    SbCode *code = SB_NEW(pool, SbCode, 1);
    *code = (SbCode){.image = sb_pool_own_bytes(pool, ptx), .is_ptx = true, .path = sb_program_ptx_path};
    code->digest = sb_digest(g_bytes_get_data(ptx, NULL), g_bytes_get_size(ptx));
    find_toolkit_folders(pool, code);
    code->parsed = sb_ptx_parse(pool, code, sb_program_ptx_path, error);
    if (!code->parsed || !sb_ptx_describe_module(pool, code, code->parsed, error))
        return NULL;
    take_registers(code, chosen, count);
    return code;
}

static const SbCode *list_machine_code(SbPool *pool, const SbChosenCode *chosen, size_t count)
{
    SbCode *code = SB_NEW(pool, SbCode, 1);
    code->path = "the program's machine code";
    for (size_t i = 0; i < count; i++) {
        const SbCode *cubin = &chosen[i].cubin;
        if (!code->image) {
            code->image = cubin->image;
            code->target = cubin->target;
        }
        for (size_t j = 0; j < cubin->kernel_count; j++)
            *SB_APPEND(pool, code->kernels, code->kernel_count) = cubin->kernels[j];
        for (size_t j = 0; j < cubin->variable_count; j++)
            *SB_APPEND(pool, code->variables, code->variable_count) = cubin->variables[j];
    }
    if (!code->image)
        code->image = sb_pool_own_bytes(pool, g_bytes_new_static("", 0));
    code->digest = sb_digest(g_bytes_get_data(code->image, NULL), g_bytes_get_size(code->image));
    return code;
}

const SbCode *sb_program_code_load(SbPool *pool, GBytes *const *images, size_t count, unsigned arch,
                                   const char **no_ptx, GError **error)
{
    *no_ptx = NULL;
    if (count == 0) {
        sb_error_set(error, SB_NOWHERE, "the module has no image");
        return NULL;
    }
    g_autoptr(SbPool) unpacked = sb_pool_new();
    SbChosenCode *chosen = SB_NEW(unpacked, SbChosenCode, count);
    bool has_ptx = false;
    for (size_t i = 0; i < count; i++) {
        if (!sb_choose_code(unpacked, images[i], arch, &chosen[i], error))
            return NULL;
        has_ptx |= chosen[i].ptx != NULL;
    }
    if (has_ptx)
        return load_ptx(pool, chosen, count, error);
    sb_pool_own(pool, g_steal_pointer(&unpacked), (GDestroyNotify)sb_pool_free);
    for (size_t i = count; i-- > 0;)
        if (!*no_ptx || !chosen[i].is_device_runtime)
            *no_ptx = chosen[i].no_ptx;
    return list_machine_code(pool, chosen, count);
}
