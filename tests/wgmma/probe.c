/* Which probes there are, and their kernels. */
#include "wgmma/probe.h"

#include <stddef.h>

#include "base/digest.h"

char *combination_of(const char *mnemonic)
{
    const char *shape = strstr(mnemonic, ".m64n");
    return g_strdup_printf("%.*s%s", (int)(shape - mnemonic), mnemonic, strchr(shape + 1, '.'));
}

static void probe_free(void *data)
{
    Probe *probe = data;
    g_free(probe->mnemonic);
    g_free(probe->name);
    g_free(probe);
}

/* The low bits of `variant` go through the places of the factors. */
static Probe *probe_new(const char *mnemonic, unsigned variant)
{
    Probe *probe = g_new0(Probe, 1);
    SbWgmmaOptions *options = &probe->options;
    if (!sb_wgmma_decode(mnemonic, &probe->op))
        g_error("%s is listed but not decoded", mnemonic);
    g_autoptr(GRand) random = g_rand_new_with_seed(g_str_hash(mnemonic) + variant);
    probe->mnemonic = g_strdup(mnemonic);
    probe->a_in_registers = variant & 1;
    options->transpose_b = probe->op.has_transposes && variant & 2;
    options->transpose_a = probe->op.has_transposes && variant & 4 && !probe->a_in_registers;
    options->negate_a = probe->op.has_scales && g_rand_boolean(random);
    options->negate_b = probe->op.has_scales && g_rand_boolean(random);
    options->selector = g_rand_int_range(random, 0, probe->op.selector_count);
    probe->name = g_strdup_printf("%s:%s%s%s%s%s%s", mnemonic, probe->a_in_registers ? "registers" : "shared",
                                  options->transpose_a ? ",trans-a" : "", options->transpose_b ? ",trans-b" : "",
                                  options->negate_a ? ",-a" : "", options->negate_b ? ",-b" : "",
                                  options->selector ? ",sel-1" : "");
    return probe;
}

static bool same_combination(const char *left, const char *right)
{
    g_autofree char *first = combination_of(left), *second = combination_of(right);
    return g_str_equal(first, second);
}

/* Each combination gets its narrowest and widest shapes, and takes its turn at the others. */
GPtrArray *probes_all(void)
{
    g_autoptr(GPtrArray) mnemonics = g_ptr_array_new_with_free_func(g_free);
    GPtrArray *probes = g_ptr_array_new_with_free_func(probe_free);
    sb_wgmma_list(mnemonics);
    unsigned turn = 0;
    for (unsigned first = 0, end = 0, combination = 0; first < mnemonics->len; first = end, combination++) {
        while (end < mnemonics->len && same_combination(mnemonics->pdata[first], mnemonics->pdata[end]))
            end++;
        unsigned count = strstr(mnemonics->pdata[first], "f16.f16") || strstr(mnemonics->pdata[first], "bf16") ? 16 : 4;
        for (unsigned i = 0; i < count; i++, turn++) {
            unsigned shape = i == 0 ? first : i == 1 ? end - 1 : first + 1 + turn * 7 % (end - first - 2);
            g_ptr_array_add(probes, probe_new(mnemonics->pdata[shape], i + combination));
        }
    }
    return probes;
}

static void write_instruction(const Probe *probe, GString *ptx)
{
    const SbWgmmaOptions *options = &probe->options;
    g_string_append_printf(ptx, "%s {d0", probe->mnemonic);
    for (unsigned i = 1; i < probe->op.accumulator_count; i++)
        g_string_append_printf(ptx, ", d%u", i);
    g_string_append_printf(ptx, "}, %s, b_descriptor", probe->a_in_registers ? "{a0, a1, a2, a3}" : "a_descriptor");
    if (probe->op.sparse)
        g_string_append_printf(ptx, ", metadata, %u", options->selector);
    g_string_append(ptx, ", p");
    if (probe->op.has_scales)
        g_string_append_printf(ptx, ", %d, %d", options->negate_a ? -1 : 1, options->negate_b ? -1 : 1);
    if (probe->op.has_transposes && !probe->a_in_registers)
        g_string_append_printf(ptx, ", %d", options->transpose_a);
    if (probe->op.has_transposes)
        g_string_append_printf(ptx, ", %d", options->transpose_b);
    g_string_append(ptx, ";\n");
}

void probe_write_kernel(const Probe *probe, const char *entry, GString *ptx)
{
    size_t row_size = THREADS * sizeof(uint32_t);
    g_string_append_printf(ptx,
                           ".entry %s(.param .u64 operands_at, .param .u64 contents_at) {\n"
                           ".reg .pred p;\n"
                           ".reg .b32 word, metadata, a<4>, d<128>;\n"
                           ".reg .b64 operands, contents, offset, mine, base, address, a_descriptor, b_descriptor;\n"
                           "ld.param.u64 operands, [operands_at];\n"
                           "ld.param.u64 contents, [contents_at];\n"
                           "mov.u32 word, %%tid.x;\n"
                           "mul.wide.u32 offset, word, 4;\n"
                           "add.u64 mine, operands, offset;\n"
                           "mov.u64 base, image;\n"
                           "copy: .pragma \"nounroll\";\n"
                           "add.u64 address, contents, offset;\n"
                           "ld.global.b32 word, [address];\n"
                           "add.u64 address, base, offset;\n"
                           "st.shared.b32 [address], word;\n"
                           "add.u64 offset, offset, %zu;\n"
                           "setp.lt.u64 p, offset, %d;\n"
                           "@p bra copy;\n"
                           "fence.proxy.async;\n"
                           "bar.sync 0;\n"
                           "shr.u64 base, base, 4;\n"
                           "ld.global.v2.b64 {a_descriptor, b_descriptor}, [operands];\n"
                           "add.u64 a_descriptor, a_descriptor, base;\n"
                           "add.u64 b_descriptor, b_descriptor, base;\n"
                           "ld.global.b32 word, [operands + %zu];\n"
                           "setp.ne.u32 p, word, 0;\n"
                           "ld.global.b32 metadata, [mine + %zu];\n",
                           entry, row_size, SHARED_SIZE, offsetof(Operands, scale_d), offsetof(Operands, metadata));
    for (unsigned i = 0; i < SB_WGMMA_A_REGISTERS; i++)
        g_string_append_printf(ptx, "ld.global.b32 a%u, [mine + %zu];\n", i, offsetof(Operands, a) + i * row_size);
    for (unsigned i = 0; i < probe->op.accumulator_count; i++)
        g_string_append_printf(ptx, "ld.global.b32 d%u, [mine + %zu];\n", i, offsetof(Operands, d) + i * row_size);
    g_string_append(ptx, "wgmma.fence.sync.aligned;\n");
    write_instruction(probe, ptx);
    g_string_append(ptx, "wgmma.commit_group.sync.aligned;\nwgmma.wait_group.sync.aligned 0;\n");
    for (unsigned i = 0; i < probe->op.accumulator_count; i++)
        g_string_append_printf(ptx, "st.global.b32 [mine + %zu], d%u;\n", offsetof(Operands, d) + i * row_size, i);
    g_string_append(ptx, "ret;\n}\n");
}

uint32_t probe_digest(const Probe *probe, const Operands *operands)
{
    return (uint32_t)sb_digest(operands->d, probe->op.accumulator_count * sizeof *operands->d).low;
}
