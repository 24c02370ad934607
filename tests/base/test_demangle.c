#include "base/demangle.h"
#include "support/command.h"

static void names_in_a_message_are_demangled_and_paths_are_not(void)
{
    static const char *const rows[][2] = {
        {"Entry function '_ZN2ns6reduceIfLi256EEEvPT_' uses too much",
         "Entry function 'ns::reduce<float, 256>' uses too much"},
        {"_Z1aPf calls _ZN12_GLOBAL__N_11bEv.", "a calls b."},
        {"dump/_Z1aPf and _Z1aPf.ptx:3: SIZE_Z1a _Zero \xff", "dump/_Z1aPf and _Z1aPf.ptx:3: SIZE_Z1a _Zero \xff"},
        {NULL, NULL},
    };
    g_autoptr(SbPool) pool = sb_pool_new();
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        g_assert_cmpstr(sb_demangle_text(pool, rows[i][0]), ==, rows[i][1]);
}

static void a_name_of_the_length_that_templates_give_is_demangled(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    g_autofree char *type = g_strnfill(1500, 'T');
    const char *name = sb_demangle_text(pool, sb_pool_printf(pool, "_Z4gemmI1500%sEvv", type));
    g_assert_cmpstr(name, ==, sb_pool_printf(pool, "gemm<%s>", type));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(names_in_a_message_are_demangled_and_paths_are_not);
    ADD_TEST(a_name_of_the_length_that_templates_give_is_demangled);
    return g_test_run();
}
