#include "texture/kernel.h"

/* PTX has no vectors of three. */
static void write_vector(GString *ptx, const char *prefix, unsigned count)
{
    for (unsigned i = 0; i < count + (count == 3); i++)
        g_string_append_printf(ptx, "%s%%%s%u", i ? ", " : "{", prefix, i);
    g_string_append(ptx, "}");
}

static void write_instruction(const char *form, const SbTextureOp *op, const char *values, GString *ptx)
{
    g_string_append_printf(ptx, "%.*s ", (int)strcspn(form, "+"), form);
    if (op->kind == SB_TEXTURE_QUERY) {
        g_string_append(ptx, op->level_operands ? "%r0, [%object], %c0" : "%r0, [%object]");
        return;
    }
    if (op->kind == SB_TEXTURE_READ) {
        write_vector(ptx, values, op->value_count);
        g_string_append(ptx, ", ");
    }
    g_string_append(ptx, "[%object, ");
    write_vector(ptx, "c", op->coordinate_count);
    g_string_append(ptx, op->level_operands == 1 ? "], %r0" : "]");
    for (int i = 0; op->level_operands == 2 && i < 2; i++) {
        g_string_append(ptx, ", ");
        write_vector(ptx, "r", op->coordinate_count - op->is_layered);
    }
    if (op->kind == SB_TEXTURE_REDUCE) {
        g_string_append_printf(ptx, ", %%%s0", values);
    } else if (op->kind == SB_TEXTURE_WRITE || strchr(form, '+')) {
        g_string_append(ptx, ", ");
        write_vector(ptx, op->on_surface ? values : "o", op->on_surface ? op->value_count : op->offset_count);
    }
}

void kernel_write(const char *form, const char *entry, GString *ptx)
{
    g_autofree char *mnemonic = g_strndup(form, strcspn(form, "+"));
    SbTextureOp op;
    g_assert_true(sb_texture_decode(mnemonic, &op));
    const char *values = op.value_bits == 64 ? "d" : op.value_bits == 32 ? "r" : "h";
    g_string_append_printf(ptx,
                           ".visible .entry %s(.param .u64 object, .param .u64 cases)\n{\n"
                           ".reg .pred %%more;\n.reg .b16 %%h<4>;\n.reg .b32 %%r<4>, %%c<4>, %%o<4>;\n"
                           ".reg .b64 %%d<4>, %%object, %%case, %%end;\n"
                           "ld.param.u64 %%object, [object];\nld.param.u64 %%case, [cases];\n"
                           "add.u64 %%end, %%case, %zu;\nnext:\n.pragma \"nounroll\";\n"
                           "ld.v4.b32 {%%c0, %%c1, %%c2, %%c3}, [%%case];\n"
                           "ld.v4.b32 {%%o0, %%o1, %%o2, %%o3}, [%%case+%zu];\n",
                           entry, CASES * sizeof(Case), offsetof(Case, offsets));
    for (size_t i = 0; i < SB_MOST_TEXTURE_VALUES; i++)
        g_string_append_printf(
            ptx, "ld.b64 %%d%zu, [%%case+%zu];\ncvt.u32.u64 %%r%zu, %%d%zu;\ncvt.u16.u64 %%h%zu, %%d%zu;\n", i,
            offsetof(Case, values) + 8 * i, i, i, i, i);
    write_instruction(form, &op, values, ptx);
    g_string_append(ptx, ";\n");
    for (size_t i = 0; i < op.value_count; i++)
        g_string_append_printf(ptx, "st.b%u [%%case+%zu], %%%s%zu;\n", op.value_bits, offsetof(Case, values) + 8 * i,
                               values, i);
    g_string_append_printf(
        ptx,
        "membar.gl;\nadd.u64 %%case, %%case, %zu;\nsetp.lt.u64 %%more, %%case, %%end;\n@%%more bra next;\nret;\n}\n",
        sizeof(Case));
}
