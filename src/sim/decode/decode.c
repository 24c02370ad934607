/* Lays out a kernel's variables and decodes every function that it can reach. */
#include "sim/decode/decoder.h"

enum { LARGEST_FRAME = 512 * 1024, FRAME_ALIGNMENT = 32, DYNAMIC_STACK = 8 * 1024, MOST_SHARED_VARIABLES = 4000 };

static void decode_exit(SbDecoder *decoder)
{
    sb_decoder_emit_plain(decoder, SB_OP_EXIT, 0, 0);
}

static void decode_trap(SbDecoder *decoder)
{
    sb_decoder_emit_plain(decoder, SB_OP_TRAP, 0, 0);
}

/* The scheduler gives no meaning to time, so a sleep is a hint as well. */
static void decode_hint(G_GNUC_UNUSED SbDecoder *decoder)
{
}

static void (*const decoders[])(SbDecoder *) = {
    [SB_UNIT_COMPUTE] = sb_decode_compute,
    [SB_UNIT_MATRIX] = sb_decode_matrix,
    [SB_UNIT_MOVE] = sb_decode_move,
    [SB_UNIT_ADDRESS] = sb_decode_address,
    [SB_UNIT_LOAD] = sb_decode_load,
    [SB_UNIT_STORE] = sb_decode_store,
    [SB_UNIT_ATOMIC] = sb_decode_atomic,
    [SB_UNIT_COPY] = sb_decode_copy,
    [SB_UNIT_FENCE] = sb_decode_fence,
    [SB_UNIT_BARRIER] = sb_decode_barrier,
    [SB_UNIT_MBARRIER] = sb_decode_mbarrier,
    [SB_UNIT_RANK] = sb_decode_rank,
    [SB_UNIT_TENSOR_MAP] = sb_decode_tensor_map,
    [SB_UNIT_TEXTURE] = sb_decode_texture,
    [SB_UNIT_WGMMA] = sb_decode_wgmma,
    [SB_UNIT_TCGEN05] = sb_decode_tcgen05,
    [SB_UNIT_REGISTERS] = sb_decode_register_count,
    [SB_UNIT_GRID_DEPENDENCY] = sb_decode_grid_dependency,
    [SB_UNIT_LAUNCH_CONTROL] = sb_decode_launch_control,
    [SB_UNIT_SHUFFLE] = sb_decode_shuffle,
    [SB_UNIT_VOTE] = sb_decode_vote,
    [SB_UNIT_MATCH] = sb_decode_match,
    [SB_UNIT_REDUX] = sb_decode_redux,
    [SB_UNIT_BRANCH] = sb_decode_branch,
    [SB_UNIT_CALL] = sb_decode_call,
    [SB_UNIT_RETURN] = sb_decode_return,
    [SB_UNIT_EXIT] = decode_exit,
    [SB_UNIT_TRAP] = decode_trap,
    [SB_UNIT_STACK] = sb_decode_stack,
    [SB_UNIT_SLEEP] = decode_hint,
    [SB_UNIT_HINT] = decode_hint,
};

static bool in_collective_library(const SbPtxFile *file)
{
    return file && (strstr(file->path, "/cub/") || strstr(file->path, "/thrust/") ||
                    strstr(file->path, "/cooperative_groups/"));
}

static void decode_instruction(SbDecoder *decoder, size_t index)
{
    const SbPtxInstruction *instruction = decoder->instruction = &decoder->function->instructions[index];
    SbOp *blank = &decoder->blank;
    if (index > 0 && instruction->origin && instruction->origin == instruction[-1].origin) {
        *blank = (SbOp){.place = blank->place, .in_toolkit = blank->in_toolkit};
    } else {
        *blank = (SbOp){0};
        blank->place = sb_instruction_place(decoder->image->places, decoder->image->module, decoder->function, index,
                                            &blank->in_toolkit);
    }
    const SbPtxFile *file = sb_ptx_file(decoder->image->module, instruction->origin);
    blank->is_library = file && file->in_toolkit;
    blank->in_collective_library = in_collective_library(file);
    blank->instruction = instruction;
    decoder->failed = false;
    if (instruction->guard) {
        SbPtxOperand guard = *instruction->guard;
        guard.negated = false;
        blank->guard = sb_decoder_source(decoder, &guard, SB_PREDICATE);
        blank->guard_negated = instruction->guard->negated;
    }
    size_t first = decoder->ops->len;
    SbIsaUnit unit;
    if (sb_opcode_unit(instruction->mnemonic, &unit))
        decoders[unit](decoder);
    else
        decoder->failed = true;
    g_array_append_vals(decoder->ops, decoder->epilogue->data, decoder->epilogue->len);
    g_array_set_size(decoder->epilogue, 0);
    if (decoder->failed) {
        g_array_set_size(decoder->ops, first);
        blank->unsupported = blank->unsupported ? blank->unsupported : instruction->mnemonic;
        sb_decoder_emit_plain(decoder, SB_OP_UNSUPPORTED, 0, 0);
    }
}

static void link_branches(SbOp *ops, uint32_t first, uint32_t end, const uint32_t *starts)
{
    for (SbOp *op = ops + first; op < ops + end; op++) {
        if (op->kind == SB_OP_BRANCH)
            op->target = starts[op->target];
        for (uint32_t i = 0; op->kind == SB_OP_BRANCH_TABLE && i < op->target; i++)
            ((uint32_t *)op->table)[i] = starts[op->table[i]];
    }
    for (uint32_t at = first; at < end; at++) {
        if (ops[at].kind != SB_OP_BRANCH || ops[at].target <= at + 1)
            continue;
        const SbOp *last = &ops[ops[at].target - 1];
        if (last->kind == SB_OP_BRANCH && !last->guard && last->target > ops[at].target)
            ops[at].join = last->target;
    }
}

static void refuse_foreign_kernel(SbDecoder *decoder)
{
    const SbPtxFunction *function = decoder->function;
    if (!function->is_entry || decoder->image->module->address_bits == 64)
        return;
    SbLocation place = {decoder->image->module->path, function->line};
    if (function->instruction_count > 0)
        sb_ptx_site(decoder->image->module, function, 0, &place);
    decoder->blank = (SbOp){.place = sb_place(decoder->image->places, place, function->name, NULL),
                            .unsupported = "32-bit addresses"};
    sb_decoder_emit_plain(decoder, SB_OP_UNSUPPORTED, 0, 0);
}

static void decode_function(SbDecoder *decoder, const SbPtxFunction *function)
{
    SbRoutine *routine = decoder->routine = &decoder->decoded->routines[function->index];
    decoder->function = function;
    decoder->instruction = NULL;
    routine->present = true;
    routine->entry = decoder->ops->len;
    routine->signature = sb_decoder_signature(decoder);
    routine->frame = sb_decoder_temporary(decoder, true);
    sb_decoder_virtual(decoder, routine->frame)->lasts = true;
    refuse_foreign_kernel(decoder);
    sb_decode_entry(decoder);
    g_autofree uint32_t *starts = g_new(uint32_t, function->instruction_count + 1);
    for (size_t i = 0; i < function->instruction_count; i++) {
        starts[i] = decoder->ops->len;
        decode_instruction(decoder, i);
    }
    starts[function->instruction_count] = decoder->ops->len;
    decoder->blank = (SbOp){.place = decoder->blank.place};
    sb_decode_return(decoder);
    routine->end = decoder->ops->len;
    link_branches((SbOp *)(void *)decoder->ops->data, routine->entry, decoder->ops->len, starts);
}

static bool lay_out(SbDecoder *decoder, const SbPtxFunction *kernel, const SbPtxReach *reach, GError **error)
{
    const SbPtxModule *module = decoder->image->module;
    SbDecodedKernel *decoded = decoder->decoded;
    uint64_t params_end = 0;
    for (size_t i = 0; i < module->variable_count; i++) {
        const SbPtxVariable *variable = module->variables[i];
        const SbPtxFunction *owner = variable->owner;
        if ((variable->space != SB_SPACE_LOCAL && variable->space != SB_SPACE_PARAM) || !owner || !owner->has_body ||
            !reach->functions[owner->index])
            continue;
        bool in_block = sb_is_kernel_param(variable);
        uint32_t *frame_size = &decoded->routines[owner->index].frame_size;
        uint64_t offset = sb_align_up(in_block ? params_end : *frame_size, variable->align);
        if (offset + variable->size > LARGEST_FRAME)
            return sb_fail(error, ((SbLocation){module->path, variable->line}),
                           "%s needs more than 512 KiB of local memory",
                           sb_bare_name(decoder->image->pool, owner->name));
        decoder->offsets[i] = offset;
        if (in_block)
            params_end = offset + variable->size;
        else
            *frame_size = offset + variable->size;
    }
    sb_lay_out_shared(decoder, reach);
    if (decoded->shared_count > MOST_SHARED_VARIABLES)
        return sb_fail(error, ((SbLocation){module->path, kernel->line}), "%s has more than %d shared variables",
                       sb_bare_name(decoder->image->pool, kernel->name), MOST_SHARED_VARIABLES);
    return true;
}

/* Room for every frame at once; and some to spare if a call may lead back to its caller, or alloca is used. */
static uint32_t stack_size(const SbDecoder *decoder)
{
    const SbDecodedKernel *decoded = decoder->decoded;
    uint64_t size = 0;
    for (size_t i = 0; i < decoder->image->module->function_count; i++) {
        decoded->routines[i].frame_size = sb_align_up(decoded->routines[i].frame_size, FRAME_ALIGNMENT);
        size += decoded->routines[i].frame_size;
    }
    bool grows = false;
    for (size_t at = 0; at < decoded->op_count; at++) {
        const SbOp *op = &decoded->ops[at];
        grows |= op->kind == SB_OP_ALLOCA;
        if (op->kind != SB_OP_CALL)
            continue;
        const SbPtxFunction *callee = sb_op_callee(op);
        const SbRoutine *routine = callee ? &decoded->routines[callee->index] : NULL;
        grows |= !routine || sb_op_source(op, 1) <= routine->frame;
    }
    return MIN(size + (grows ? DYNAMIC_STACK : 0), 2 * LARGEST_FRAME);
}

static SbRow lasting_row(SbDecoder *decoder, bool wide)
{
    SbRow row = sb_decoder_temporary(decoder, wide);
    sb_decoder_virtual(decoder, row)->lasts = true;
    return row;
}

static void mark_simple_operations(const SbDecodedKernel *decoded)
{
    uint32_t straight = 0;
    for (size_t i = decoded->op_count; i-- > 0;) {
        SbOp *op = &decoded->ops[i];
        op->is_simple =
            op->kind == SB_OP_COMPUTE && op->destination_count == 1 && op->source_count < G_N_ELEMENTS(op->simple);
        if (op->is_simple)
            memcpy(op->simple, op->rows, (1 + op->source_count) * sizeof(SbRow));
        straight = op->straight = op->is_simple && !op->guard ? straight + 1 : 0;
    }
}

static const SbDecodedKernel *decode_kernel(SbImage *image, const SbPtxFunction *kernel, GError **error)
{
    const SbPtxModule *module = image->module;
    SbDecodedKernel *decoded = SB_NEW(image->pool, SbDecodedKernel, 1);
    g_autoptr(GArray) virtuals = g_array_new(false, false, sizeof(SbVirtual));
    g_autoptr(GArray) epilogue = g_array_new(false, false, sizeof(SbOp));
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree uint32_t *offsets = g_new0(uint32_t, module->variable_count + 1);
    g_auto(SbPtxReach) reach = sb_ptx_reach(module, kernel);
    SbDecoder decoder = {
        image, decoded, .virtuals = virtuals, .known = known, .offsets = offsets, .epilogue = epilogue};
    decoder.ops = sb_pool_own(image->pool, g_array_new(false, false, sizeof(SbOp)), (GDestroyNotify)g_array_unref);
    decoded->routines = SB_NEW(image->pool, SbRoutine, module->function_count);
    decoded->routine_count = module->function_count;
    if (!lay_out(&decoder, kernel, &reach, error))
        return NULL;
    lasting_row(&decoder, true);
    decoded->exchange = lasting_row(&decoder, true);
    decoded->carry = lasting_row(&decoder, false);
    /* Lanes with the lowest operation run first, so callees go before the kernel: they return before it goes on. */
    for (size_t i = 0; i < module->function_count; i++)
        if (reach.functions[i] && module->functions[i]->has_body && module->functions[i] != kernel)
            decode_function(&decoder, module->functions[i]);
    decode_function(&decoder, kernel);
    decoded->kernel = &decoded->routines[kernel->index];
    decoded->ops = (SbOp *)(void *)decoder.ops->data;
    decoded->op_count = decoder.ops->len;
    decoded->stack_size = stack_size(&decoder);
    sb_annotate_accesses(&decoder, kernel);
    sb_find_barrier_copies(decoded);
    sb_find_unset_rows(&decoder);
    sb_allocate_rows(&decoder);
    mark_simple_operations(decoded);
    sb_assess_independence(decoded);
    return decoded;
}

const SbDecodedKernel *sb_image_kernel(SbImage *image, const char *entry, GError **error)
{
    const SbPtxFunction *kernel = sb_ptx_kernel(image->module, entry);
    if (!kernel) {
        sb_error_set(error, (SbLocation){image->module->path, 0}, "there is no kernel %s", entry);
        return NULL;
    }
    if (!image->kernels[kernel->index])
        image->kernels[kernel->index] = decode_kernel(image, kernel, error);
    return image->kernels[kernel->index];
}

SbImage *sb_image_new(SbPool *pool, const SbCode *code, GError **error)
{
    const SbPtxModule *module = code->parsed ? code->parsed : sb_ptx_parse(pool, code, code->path, error);
    if (!module)
        return NULL;
    SbImage *image = SB_NEW(pool, SbImage, 1);
    *image = (SbImage){pool, module, .kernels = SB_NEW(pool, const SbDecodedKernel *, module->function_count)};
    image->places = sb_places_new(pool);
    image->nowhere = sb_place(image->places, (SbLocation){module->path, 0}, NULL, NULL);
    return image;
}
