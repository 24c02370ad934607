#include "program/server/modules.h"

#include "base/demangle.h"
#include "program/code/choose.h"
#include "program/code/load.h"
#include "program/server/snapshot.h"
#include "program/server/variants.h"

static GHashTable *new_table(SbPool *pool)
{
    return sb_pool_own(pool, g_hash_table_new(g_str_hash, g_str_equal), (GDestroyNotify)g_hash_table_unref);
}

static GPtrArray *split_images(GBytes *payload)
{
    GPtrArray *images = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    size_t total;
    const uint8_t *bytes = g_bytes_get_data(payload, &total);
    for (uint64_t at = 0, size; total - at >= sizeof size; at += size) {
        memcpy(&size, bytes + at, sizeof size);
        at += sizeof size;
        size = MIN(size, total - at);
        g_ptr_array_add(images, g_bytes_new_from_bytes(payload, at, size));
    }
    return images;
}

static void add_name(GByteArray *names, const char *name)
{
    g_byte_array_append(names, (const uint8_t *)name, strlen(name) + 1);
}

static bool read_code(SbProcess *process, SbProgramModule *module, GBytes *payload, GError **error)
{
    g_autoptr(GPtrArray) images = split_images(payload);
    module->code = sb_program_code_load(module->pool, (GBytes **)images->pdata, images->len,
                                        process->server->settings.facts.arch, &module->no_ptx, error);
    module->is_linked = images->len > 1;
    if (!module->code || !module->code->is_ptx)
        return module->code;
    module->image = sb_image_new(module->pool, module->code, error);
    module->loaded = module->image ? sb_module_load(&process->device->memory, module->image) : NULL;
    return module->loaded;
}

/* Findings and sites point into a module's code, so that stays for as long as the process. */
void sb_serve_load_module(SbServedCall *call)
{
    SbProcess *process = call->process;
    SbProgramModule *module = SB_NEW(process->pool, SbProgramModule, 1);
    *module =
        (SbProgramModule){process->pool, .kernels = new_table(process->pool), .variables = new_table(process->pool)};
    g_autoptr(GError) error = NULL;
    if (!read_code(process, module, call->payload, &error)) {
        sb_result_problem(process->server->pool, process->server->result,
                          "a module of the program could not be read: %s", error->message);
        call->reply.status = CUDA_ERROR_INVALID_IMAGE;
        return;
    }
    sb_snapshot_note_module(process, module);
    g_ptr_array_add(process->modules, module);
    call->reply.value = process->modules->len;
    GByteArray *names = g_byte_array_new();
    for (size_t i = 0; module->image && i < module->image->module->variable_count; i++)
        if (module->loaded->variables[i] && module->image->module->variables[i]->is_managed)
            add_name(names, module->image->module->variables[i]->name);
    call->answer = g_byte_array_free_to_bytes(names);
}

/* The stand-in gives only the numbers that it was given. */
static SbProgramModule *module_of(const SbServedCall *call)
{
    const GPtrArray *modules = call->process->modules;
    g_assert(call->request.id - 1 < modules->len);
    return modules->pdata[call->request.id - 1];
}

void sb_serve_unload_module(SbServedCall *call)
{
    SbProcess *process = call->process;
    SbProgramModule *module = module_of(call);
    if (!module->loaded || process->unfinished->len > 0)
        return;
    for (size_t i = 0; i < module->image->module->variable_count; i++) {
        SbRegion *variable = module->loaded->variables[i];
        if (variable && !module->image->module->variables[i]->is_managed) {
            sb_order_forget(process->order, variable->address, variable->address + variable->size);
            sb_memory_free(&process->device->memory, variable);
        }
    }
    module->loaded = NULL;
}

void sb_serve_kernel_names(SbServedCall *call)
{
    const SbCode *code = module_of(call)->code;
    GByteArray *names = g_byte_array_new();
    for (size_t i = 0; i < code->kernel_count; i++)
        add_name(names, code->kernels[i].entry);
    call->answer = g_byte_array_free_to_bytes(names);
}

static GBytes *describe_kernel(const SbProgramModule *module, const SbKernel *kernel)
{
    size_t size = sizeof(SbKernelFormat) + kernel->param_count * sizeof((SbKernelFormat *)NULL)->params[0];
    SbKernelFormat *format = g_malloc0(size);
    SbDim block = kernel->required_block, cluster = kernel->clusters.required;
    const char *target = module->code->target;
    *format = (SbKernelFormat){
        .static_shared = kernel->static_shared,
        .registers = kernel->registers,
        .most_threads = kernel->max_threads,
        .required_block = {block.x, block.y, block.z},
        .required_cluster = {cluster.x, cluster.y, cluster.z},
        .most_cluster_blocks = kernel->clusters.most_blocks,
        .needs_cluster = kernel->clusters.is_explicit,
        .grid_counts_clusters = kernel->clusters.grid_counts_clusters,
        .ptx_arch = target ? g_ascii_strtoull(target + strcspn(target, "0123456789"), NULL, 10) : 0,
        .param_count = kernel->param_count,
    };
    for (size_t i = 0; i < kernel->param_count; i++) {
        format->params[i].offset = kernel->params[i].offset;
        format->params[i].size = kernel->params[i].size;
        format->params_size = MAX(format->params_size, kernel->params[i].offset + kernel->params[i].size);
    }
    for (size_t i = 0; i < module->code->variable_count; i++)
        format->constant_size += module->code->variables[i].constant ? module->code->variables[i].size : 0;
    return g_bytes_new_take(format, size);
}

/* It is decoded at its first launch. */
static size_t add_kernel(SbProcess *process, SbProgramModule *module, const char *entry)
{
    for (const SbKernel *format = module->code->kernels; format < module->code->kernels + module->code->kernel_count;
         format++) {
        if (strcmp(format->entry, entry) != 0)
            continue;
        SbProgramKernel *kernel = SB_NEW(process->pool, SbProgramKernel, 1);
        *kernel =
            (SbProgramKernel){module, format,
                              .variant = sb_program_variant(process->server, sb_source_name(process->pool, entry, true),
                                                            true, SB_UNMARKED)};
        g_ptr_array_add(process->kernels, kernel);
        g_hash_table_insert(module->kernels, (char *)format->entry, GSIZE_TO_POINTER(process->kernels->len));
        return process->kernels->len;
    }
    return 0;
}

void sb_serve_find_kernel(SbServedCall *call)
{
    SbProgramModule *module = module_of(call);
    const char *entry = g_bytes_get_data(call->payload, NULL);
    size_t number = GPOINTER_TO_SIZE(g_hash_table_lookup(module->kernels, entry));
    call->reply.value = number = number ? number : add_kernel(call->process, module, entry);
    if (number)
        call->answer = describe_kernel(module, ((SbProgramKernel *)call->process->kernels->pdata[number - 1])->format);
    else
        call->reply.status = CUDA_ERROR_NOT_FOUND;
    SbServer *server = call->process->server;
    if (!number && module->no_ptx && module->code->kernel_count == 0)
        sb_result_problem(server->pool, server->result, "the simulator cannot run %s: %s",
                          sb_source_name(server->pool, entry, false), module->no_ptx);
    else if (!number && module->is_linked)
        sb_result_problem(server->pool, server->result,
                          "the kernel %s is in none of the linked objects that have PTX; compile each with -arch=sm_%u",
                          sb_source_name(server->pool, entry, false), server->settings.facts.arch);
}

static SbRegion **loaded_variable(const SbProgramModule *module, const char *name)
{
    for (size_t i = 0; module->loaded && i < module->image->module->variable_count; i++)
        if (module->loaded->variables[i] && strcmp(module->image->module->variables[i]->name, name) == 0)
            return &module->loaded->variables[i];
    return NULL;
}

/* The program may fill it before it comes to the launch that is reported. */
static SbRegion *variable_without_ptx(SbProcess *process, SbProgramModule *module, const char *name)
{
    const SbCode *code = module->code;
    for (const SbVariable *variable = code->variables;
         !code->is_ptx && variable < code->variables + code->variable_count; variable++)
        if (strcmp(variable->symbol, name) == 0 && !g_hash_table_contains(module->variables, name))
            g_hash_table_insert(
                module->variables, (char *)variable->symbol,
                sb_memory_allocate(&process->device->memory, name, SB_SPACE_GLOBAL, variable->size, NULL));
    return g_hash_table_lookup(module->variables, name);
}

void sb_serve_find_variable(SbServedCall *call)
{
    const char *name = g_bytes_get_data(call->payload, NULL);
    SbRegion **loaded = loaded_variable(module_of(call), name);
    const SbRegion *region = loaded ? *loaded : variable_without_ptx(call->process, module_of(call), name);
    if (!region) {
        call->reply.status = CUDA_ERROR_NOT_FOUND;
        return;
    }
    call->reply.value = region->address;
    call->answer = g_bytes_new(&region->size, sizeof region->size);
}

void sb_serve_move_variable(SbServedCall *call)
{
    SbGlobalMemory *memory = &call->process->device->memory;
    SbRegion **variable = loaded_variable(module_of(call), g_bytes_get_data(call->payload, NULL));
    SbRegion *home = sb_memory_region_at(memory, call->request.memory.address);
    if (!variable || !home || home->size < (*variable)->size) {
        call->reply.status = CUDA_ERROR_INVALID_VALUE;
        return;
    }
    memcpy(home->data, (*variable)->data, (*variable)->size);
    home->name = sb_pool_strdup(home->arena->pool, (*variable)->name);
    sb_memory_free(memory, *variable);
    *variable = home;
}

/* Of objects that are linked, no one cubin tells what a kernel's callees do. */
void sb_serve_machine_code(SbServedCall *call)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    g_autoptr(GPtrArray) images = split_images(call->payload);
    GBytes *cubin =
        images->len == 1 ? sb_choose_cubin(pool, images->pdata[0], call->process->server->settings.facts.arch) : NULL;
    if (cubin)
        call->answer = g_bytes_ref(cubin);
    else
        call->reply.status = CUDA_ERROR_NOT_FOUND;
}
