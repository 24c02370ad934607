#include "tensor/record/kernels.h"

#include <stdio.h>

#include "tensor/memories.h"

static char *identifier(char *text)
{
    return g_strdelimit(text, ".:-", '_');
}

static bool takes_immediate(const Edit *edit)
{
    return edit->ordinal < 0 && !g_str_equal(edit->field, "global_address") && !g_str_equal(edit->field, "rank");
}

char *copy_kernel_name(const Case *drawn)
{
    return identifier(case_mnemonic(drawn));
}

char *edit_kernel_name(const Edit *edit)
{
    return identifier(g_strdup_printf("%s_%d", edit->field, takes_immediate(edit) ? (int)edit->value : edit->ordinal));
}

static void print_edit_kernel(const Edit *edit, const char *name)
{
    g_autofree char *mnemonic = edit_mnemonic(edit);
    printf(".entry %s(.param .u64 map_address, .param .u64 new_value)\n{\n"
           ".reg .b64 map, value_b64;\n.reg .b32 value_b32;\n"
           "ld.param.u64 map, [map_address];\nld.param.u64 value_b64, [new_value];\n"
           "cvt.u32.u64 value_b32, value_b64;\n%s [map], ",
           name, mnemonic);
    if (edit->ordinal >= 0)
        printf("%d, ", edit->ordinal);
    if (takes_immediate(edit))
        printf("%d;\n", (int)edit->value);
    else
        printf("value_%s;\n", strrchr(mnemonic, '.') + 1);
    puts("fence.proxy.tensormap::generic.release.sys;\n}");
}

static void print_shared_transfer(bool inwards)
{
    for (size_t offset = 0; offset < SHARED_SIZE; offset += sizeof(uint64_t) * 2 * COPY_THREADS) {
        size_t global = offsetof(Memories, shared) + offset;
        if (inwards)
            printf("ld.global.v2.b64 {low, high}, [own_global + %zu];\nst.shared.v2.b64 [own_shared + %zu], {low, "
                   "high};\n",
                   global, offset);
        else
            printf("ld.shared.v2.b64 {low, high}, [own_shared + %zu];\nst.global.v2.b64 [own_global + %zu], {low, "
                   "high};\n",
                   offset, global);
    }
}

static void print_vector(char letter, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        printf("%s%c%u", i ? ", " : "{", letter, i);
    putchar('}');
}

/* How many bytes will come is what is being measured, so the mbarrier expects too many. Long after the load, the rest
 * is made up 16 at a time until the phase completes. If it never does, the count is 0. */
static void print_count_of_bytes(void)
{
    printf("mov.b32 start, %%clock;\n"
           "idle: mov.b32 now, %%clock;\nsub.u32 now, now, start;\nsetp.lt.u32 p, now, 200000;\n@p bra idle;\n"
           "mov.b32 count, %d;\n"
           "make_up: mbarrier.complete_tx.relaxed.cta.shared::cta.b64 [mbar], 16;\nsub.u32 count, count, 16;\n"
           "mbarrier.test_wait.parity.shared::cta.b64 p, [mbar], 0;\n"
           "setp.eq.or.u32 p, count, 0, p;\n@!p bra make_up;\n"
           "st.global.u32 [memories + %zu], count;\n",
           SHARED_SIZE, offsetof(Memories, transaction_bytes));
}

static void print_copy(const Case *drawn)
{
    g_autofree char *mnemonic = case_mnemonic(drawn);
    if (drawn->operation == LOAD)
        printf("mbarrier.arrive.expect_tx.shared::cta.b64 _, [mbar], %d;\n", SHARED_SIZE);
    if (drawn->operation == BULK_REDUCE) {
        printf("%s [bulk_target], [shared], bulk_size", mnemonic);
    } else {
        printf("%s %s[map, ", mnemonic, drawn->operation == LOAD ? "[shared], " : "");
        print_vector('c', drawn->rank);
        printf("], [%s]", drawn->operation == LOAD ? "mbar" : "shared");
    }
    if (drawn->operation == LOAD && drawn->is_im2col) {
        printf(", ");
        print_vector('o', drawn->rank - 2);
    }
    puts(";\ncp.async.bulk.commit_group;\ncp.async.bulk.wait_group 0;");
    if (drawn->operation == LOAD)
        print_count_of_bytes();
}

#define PRINT_ARGUMENT(type, name)                                                         \
    printf(".reg ." type " " #name ";\nld.param." type " " #name ", [arguments + %zu];\n", \
           offsetof(CopyArguments, name))

static void print_copy_kernel(const Case *drawn, const char *name)
{
    printf(".entry %s(.param .align 8 .b8 arguments[%zu])\n{\n"
           ".shared .align 1024 .b8 window[%d];\n.shared .align 8 .b64 mbar;\n"
           ".reg .pred p;\n.reg .b16 o<3>;\n.reg .b32 c<5>, thread, own_shared, start, now, count;\n"
           ".reg .b64 own_global, low, high;\n",
           name, sizeof(CopyArguments), SHARED_SIZE);
    PRINT_ARGUMENT("b64", memories);
    PRINT_ARGUMENT("b64", map);
    PRINT_ARGUMENT("b64", bulk_target);
    PRINT_ARGUMENT("b32", shared);
    PRINT_ARGUMENT("b32", bulk_size);
    for (size_t i = 0; i < SB_MOST_TENSOR_RANK; i++)
        printf("ld.param.b32 c%zu, [arguments + %zu];\n", i, offsetof(CopyArguments, coordinates) + 4 * i);
    for (size_t i = 0; i < SB_MOST_TENSOR_RANK - 2; i++)
        printf("ld.param.b16 o%zu, [arguments + %zu];\n", i, offsetof(CopyArguments, offsets) + 4 * i);
    puts("mov.b32 thread, %tid.x;\nmov.b32 own_shared, window;\nadd.u32 shared, shared, own_shared;\n"
         "mad.lo.u32 own_shared, thread, 16, own_shared;\nmad.wide.u32 own_global, thread, 16, memories;\n"
         "setp.eq.u32 p, thread, 0;\n@p mbarrier.init.shared.b64 [mbar], 1;");
    print_shared_transfer(true);
    puts("fence.proxy.async;\nbar.sync 0;\n@!p bra copied;\nfence.proxy.tensormap::generic.acquire.sys [map], 128;");
    print_copy(drawn);
    puts("copied: bar.sync 0;");
    print_shared_transfer(false);
    puts("}");
}

void print_kernels(void)
{
    g_autoptr(GHashTable) printed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    puts(".version 8.5\n.target sm_90a\n.address_size 64");
    for (const Family *family = families; family->name; family++) {
        for (unsigned index = 0; index < family->count; index++) {
            Case drawn = case_draw(family, index);
            char *name = copy_kernel_name(&drawn);
            if (g_hash_table_add(printed, name))
                print_copy_kernel(&drawn, name);
            for (unsigned i = 0; i < drawn.edit_count; i++) {
                name = edit_kernel_name(&drawn.edits[i]);
                if (g_hash_table_add(printed, name))
                    print_edit_kernel(&drawn.edits[i], name);
            }
        }
    }
}
