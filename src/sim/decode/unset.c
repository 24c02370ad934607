/* Finds the registers that a compiler left unset because the source never initialised a variable. */
#include "sim/decode/decoder.h"

static bool has_row(const SbRow *rows, unsigned count, SbRow row)
{
    for (unsigned i = 0; i < count; i++)
        if (rows[i] == row)
            return true;
    return false;
}

/* Whether some path from the kernel's entry gets to `reader` without setting the row. */
static bool reaches_unset(const SbDecodedKernel *decoded, SbRow row, uint32_t reader)
{
    g_autofree bool *visited = g_new0(bool, decoded->op_count);
    g_autoptr(GArray) pending = g_array_new(false, false, sizeof(uint32_t));
    g_array_append_val(pending, decoded->kernel->entry);
    for (size_t i = 0; i < pending->len; i++)
        for (uint32_t at = g_array_index(pending, uint32_t, i); !visited[at]; at++) {
            const SbOp *op = &decoded->ops[at];
            visited[at] = true;
            if (at == reader)
                return true;
            if (op->kind == SB_OP_BRANCH)
                g_array_append_val(pending, op->target);
            bool ends = op->kind == SB_OP_BRANCH || op->kind == SB_OP_BRANCH_TABLE || op->kind >= SB_OP_EXIT;
            if (has_row(op->rows, op->destination_count, row) || (ends && !op->guard))
                break;
        }
    return false;
}

/* Only a register that is read above its first assignment is looked into, which is how compilers lay them out. */
void sb_find_unset_rows(SbDecoder *decoder)
{
    SbDecodedKernel *decoded = decoder->decoded;
    g_autofree bool *met = g_new0(bool, decoder->virtuals->len);
    met[SB_ZERO_ROW] = met[decoded->carry] = met[decoded->kernel->frame] = true;
    for (size_t i = 0; i < decoded->preset_count; i++)
        met[decoded->presets[i].row] = true;
    for (uint32_t at = decoded->kernel->entry; at < decoded->kernel->end; at++) {
        const SbOp *op = &decoded->ops[at];
        for (unsigned i = op->destination_count + op->source_count; i-- > 0;) {
            if (i >= op->destination_count && !met[op->rows[i]] && reaches_unset(decoded, op->rows[i], at))
                *SB_APPEND(decoder->image->pool, decoded->unset, decoded->unset_count) = (SbUnsetRow){op->rows[i], at};
            met[op->rows[i]] = true;
        }
    }
}
