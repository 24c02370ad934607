#include "ptx/describe.h"
#include "ptx/ptx.h"
#include "support/files.h"

#define HEADER ".version 8.0\n.target sm_90a, debug\n.address_size 64\n"

static const char sample[] =
    HEADER ".extern .func (.param .b32 status) vprintf(.param .b64 format, .param .b64 values);\n"
           ".const .align 4 .f32 weights[2][2] = {{0f3F800000}, {-2.0, 3}};\n"
           ".global .attribute(.managed) .u64 table[] = {generic(weights)+4, helper};\n"
           ".global .b8 packed[2] = {0xFF(generic(weights)), 0xFF00(0x1234)};\n"
           ".shared .align 8 .b8 used[20], unused[400];\n"
           ".extern .shared .align 16 .b8 dynamic[];\n"
           ".func helper() { .shared .u32 inner; st.shared.u32 [inner], 1; ret; }\n"
           ".visible .entry first(.param .u8 a, .param .u64 .ptr.global.align 1 b, .param .f32 c,\n"
           "                      .param .align 16 .b8 d[24]) .maxntid 64, 2 .minnctapersm 2\n"
           "{\n"
           "  .reg .b32 %r<3>; .reg .pred p; .reg .v2 .f32 v; /* comment */\n"
           "  .loc 1 7 3\n"
           "  .loc 2 100 1, function_name $L__info_string0, inlined_at 1 7 3\n"
           "  .loc 2 200 1, function_name $L__info_string1+2, inlined_at 2 100 1\n"
           "  @!p ld.shared::cta.u32 %r2, [used + -4 * (1 << 1)];\n"
           "  { .reg .pred p; again: shfl.sync.up.b32 %r1|p, %ctaid.x, 1, 0, -1; @p bra again; }\n"
           "  { again: tex.1d.v4.f32.s32 {v.x, v.y, _, _}, [image, {%r0}]; bra again; }\n"
           "  call.uni helper, ();\n"
           "}\n"
           ".entry second .reqntid 32, 4 { ret; }\n"
           ".file 1 \"caf\\303\\251.cu\"\n.file 2 \"/toolkit/bin/../include/cub.h\", 0, 0\n"
           ".section .debug_str { $L__info_string0: .b8 95,0 }\n";

static SbCode code_of(SbPool *pool, const char *text)
{
    static const char *folders[] = {"/toolkit/include"};
    return (SbCode){.image = sb_pool_own_bytes(pool, g_bytes_new_static(sb_pool_strdup(pool, text), strlen(text))),
                    .toolkit_folders = folders,
                    .toolkit_folder_count = 1};
}

static const SbPtxModule *parse(SbPool *pool, const char *text)
{
    g_autoptr(GError) error = NULL;
    SbCode code = code_of(pool, text);
    const SbPtxModule *module = sb_ptx_parse(pool, &code, "k.ptx", &error);
    g_assert_no_error(error);
    return module;
}

static void assert_describes_sample(const char *text)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    SbCode code = code_of(pool, text);
    g_assert_true(sb_ptx_describe(pool, &code, "k.ptx", NULL));
    g_assert_cmpstr(code.target, ==, "sm_90a");
    g_assert_cmpuint(code.kernel_count, ==, 2);
    const SbParam params[] = {
        {SB_PARAM_INTEGER, 0, 1}, {SB_PARAM_POINTER, 8, 8}, {SB_PARAM_FLOAT, 16, 4}, {SB_PARAM_BYTES, 32, 24}};
    g_assert_cmpmem(code.kernels[0].params, code.kernels[0].param_count * sizeof(SbParam), params, sizeof params);
    g_assert_cmpuint(code.kernels[0].static_shared, ==, 24);
    g_assert_cmpuint(code.kernels[0].max_threads, ==, 128);
    g_assert_true(sb_dim_equal(code.kernels[1].required_block, (SbDim){32, 4, 1}));
    g_assert_cmpuint(code.variable_count, ==, 3);
    g_assert_true(code.variables[0].constant);
    g_assert_cmpuint(code.variables[1].size, ==, 16);
}

static void describes_kernels_and_variables(void)
{
    assert_describes_sample(sample);
}

static void ignores_crlf(void)
{
    g_autoptr(GString) text = g_string_new(sample);
    g_string_replace(text, "\n", "\r\n", 0);
    assert_describes_sample(text->str);
}

static void reads_initial_values(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    SbPtxVariable *const *variables = parse(pool, sample)->variables + 3;
    const float weights[] = {1, 0, -2, 3};
    g_assert_cmpmem(variables[0]->initial->data, variables[0]->initial->len, weights, sizeof weights);
    const SbPtxRelocation *table = variables[1]->relocations;
    g_assert_true(table[0].generic && table[0].target->variable == variables[0] && table[0].target->value == 4);
    g_assert_true(table[1].offset == 8 && table[1].target->function->address_taken);
    g_assert_cmpuint(variables[2]->initial->data[1], ==, 0x12);
}

static void resolves_names_by_scope_and_keeps_offsets(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    const SbPtxFunction *kernel = parse(pool, sample)->functions[2];
    const SbPtxInstruction *code = kernel->instructions;
    g_assert_true(code[0].guard->negated && code[0].guard->variable != code[2].guard->variable);
    g_assert_cmpuint(code[0].operands[0].index, ==, 2);
    g_assert_cmpint((int64_t)code[0].operands[1].items[0].value, ==, -8);
    g_assert_cmpuint(code[2].operands[0].index, ==, 1);
    g_assert_cmpuint(code[4].operands[0].index, ==, 3);
    g_assert_cmpint(code[3].operands[0].items[1].component, ==, 1);
    const SbPtxOperand *block = &code[1].operands[1];
    g_assert_cmpmem(sample + block->begin, block->end - block->begin, "%ctaid.x", 8);
    g_assert_cmpmem(sample + code[2].begin, code[2].end - code[2].begin, "@p bra again;", 13);
    g_assert_true(sample[kernel->body_begin - 1] == '{' && sample[kernel->body_end] == '}');
}

static void toolkit_code_is_reported_where_it_was_called(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    const SbPtxModule *module = parse(pool, sample);
    SbLocation site;
    g_assert_true(sb_ptx_site(module, module->functions[2], 0, &site));
    g_assert_cmpstr(site.file, ==, "café.cu");
    g_assert_cmpint(site.line, ==, 7);
    g_assert_false(sb_ptx_site(module, module->functions[1], 0, &site));

    module = parse(pool, HEADER ".entry k() {\n ret; }");
    g_assert_true(sb_ptx_site(module, module->functions[0], 0, &site));
    g_assert_cmpstr(site.file, ==, "k.ptx");
    g_assert_cmpint(site.line, ==, 5);
}

static void errors_name_line_and_cause(void)
{
    g_autofree char *braces = g_strnfill(100000, '{');
    g_autofree char *deep = g_strconcat(HEADER ".entry k() ", braces, NULL);
    const char *const cases[][2] = {
        {"", "k.ptx:1: expected '.version'"},
        {".version 8.0", "no .target"},
        {HEADER ".entry k() {\n mov.u32 a, 1\n ret; }", "k.ptx:6: expected ';' in the PTX, found 'ret'"},
        {HEADER ".global .u8 x[1] = {1, 2};", "longer than the variable"},
        {HEADER ".global .u64 x[1 << 62];", "larger than 1 TiB"},
        {HEADER ".global .u8 x[1 / 0];", "division by zero"},
        {HEADER "/* open", "never closed"},
        {HEADER "\x1b", "byte 0x1b"},
        {deep, "nests deeper"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(SbPool) pool = sb_pool_new();
        g_autoptr(GError) error = NULL;
        SbCode code = code_of(pool, cases[i][0]);
        g_assert_false(sb_ptx_describe(pool, &code, "k.ptx", &error));
        assert_contains(error->message, cases[i][1]);
    }
}

static void damaged_text_is_parsed_or_refused(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 0; i < 3 * sizeof sample; i++) {
        g_autoptr(SbPool) pool = sb_pool_new();
        g_autoptr(GError) error = NULL;
        g_autofree char *text = g_strdup(sample);
        size_t at = i % strlen(sample);
        text[at] = i < sizeof sample ? '\0' : sample[g_rand_int_range(random, 0, sizeof sample - 1)];
        SbCode code = code_of(pool, text);
        if (!sb_ptx_describe(pool, &code, "k.ptx", &error))
            g_assert_true(g_str_has_prefix(error->message, "k.ptx:"));
    }
}

static void operands_of_textures_and_tensor_cores_keep_their_structure(void)
{
    static const char *const rows[][2] = {
        {"tex.grad.2d.v4.f32.f32 {r, r, r, r}|p, [r, r, {r, r}], {r, r}, {r, r}, {1, -1}, r", "|[{{{n"},
        {"tld4.r.a2d.v4.f32.f32 {r, r, r, r}, [r, {r, r, r, r}], {r, r}", "{[{"},
        {"suld.b.1d.b32.trap r, [r, r]", "n["},
        {"sust.p.3d.v2.b32.zero [r, {r, r, r, _}], {r, r}", "[{"},
        {"cp.async.bulk.tensor.3d.shared::cluster.global.im2col::w::128.cta_group::2 [r+16], [r, {r, 0, -1}], [r], {1, "
         "2}",
         "[[[{"},
        {"wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {r, r, r, r}, {r, r, r, r}, r, p, -1, 1, 0", "{{nniii"},
        {"tcgen05.mma.sp.cta_group::1.kind::mxf4.block_scale.scale_vec::2X.collector::a::fill [r], [r], r, [r + 4], r, "
         "!p",
         "[[n[nn"},
        {"tcgen05.ld.sync.aligned.16x32bx2.x2.pack::16b.b32 {r, r}, [r + 0], 16", "{[i"},
        {"elect.sync _|p, -1", "|i"},
    };
    static const char marks[] = {[SB_PTX_VARIABLE] = 'n',
                                 [SB_PTX_INTEGER] = 'i',
                                 [SB_PTX_ADDRESS] = '[',
                                 [SB_PTX_VECTOR] = '{',
                                 [SB_PTX_PAIR] = '|'};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(SbPool) pool = sb_pool_new();
        const char *text = sb_pool_printf(pool, HEADER ".entry k() { .reg .b32 r; .reg .pred p; %s; }", rows[i][0]);
        const SbPtxInstruction *instruction = parse(pool, text)->functions[0]->instructions;
        g_assert_cmpuint(strlen(instruction->mnemonic), ==, strcspn(rows[i][0], " "));
        g_assert_cmpuint(instruction->operand_count, ==, strlen(rows[i][1]));
        for (size_t k = 0; k < instruction->operand_count; k++)
            g_assert_cmpint(marks[instruction->operands[k].kind], ==, rows[i][1][k]);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/ptx/describes_kernels_and_variables", describes_kernels_and_variables);
    g_test_add_func("/ptx/ignores_crlf", ignores_crlf);
    g_test_add_func("/ptx/reads_initial_values", reads_initial_values);
    g_test_add_func("/ptx/resolves_names_by_scope_and_keeps_offsets", resolves_names_by_scope_and_keeps_offsets);
    g_test_add_func("/ptx/toolkit_code_is_reported_where_it_was_called", toolkit_code_is_reported_where_it_was_called);
    g_test_add_func("/ptx/errors_name_line_and_cause", errors_name_line_and_cause);
    g_test_add_func("/ptx/damaged_text_is_parsed_or_refused", damaged_text_is_parsed_or_refused);
    g_test_add_func("/parse/operands-keep-their-structure", operands_of_textures_and_tensor_cores_keep_their_structure);
    return g_test_run();
}
