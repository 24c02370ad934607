/* Objects of separate compilation are linked, and then run on the simulator. */
#include <math.h>

#include "base/demangle.h"
#include "program/code/images.h"
#include "sim/execute/launch.h"
#include "support/command.h"

#define KERNEL(body)                                                                                      \
    ".visible .entry k(.param .u64 p)\n{\n.reg .b64 %p;\n.reg .b32 %v, %w;\nld.param.u64 %p, [p];\n" body \
    "\nst.global.u32 [%p], %v;\nret;\n}\n"
#define PROTOTYPE(name) " .func (.reg .b32 %r) " name "()"
#define FUNCTION(name, body) PROTOTYPE(name) "\n{\n" body "\nret;\n}\n"
#define CALLS_F ".extern" PROTOTYPE("f") ";\n" KERNEL("call (%v), f;")

typedef struct {
    uint32_t value;
    const SbFinding *fault; /* or NULL */
    const char *failed_assertion;
} Outcome;

static Loaded link_two(SbPool *pool, const char *first, const char *second)
{
    return LOAD(pool, 90, text_image(pool, sb_pool_printf(pool, HEADER("sm_80") "%s", first)),
                text_image(pool, sb_pool_printf(pool, HEADER("sm_90") "%s", second)));
}

/* Runs one thread of the kernel k. */
static Outcome run(SbPool *pool, const char *first, const char *second)
{
    static const SbLaunch one_thread = {.name = "k", .grid = {1, 1, 1}, .block = {1, 1, 1}};
    Loaded loaded = link_two(pool, first, second);
    g_assert_cmpstr(loaded.error, ==, NULL);
    g_assert_cmpstr(loaded.code->target, ==, "sm_90");
    SbImage *image = sb_image_new(pool, loaded.code, NULL);
    g_assert_true(image->module == loaded.code->parsed);
    SbSimDevice *device =
        sb_pool_own(pool, sb_device_new((SbRunPolicy){.deadline = INFINITY, .memory_limit = UINT64_MAX}),
                    (GDestroyNotify)sb_device_free);
    SbRegion *word = sb_memory_allocate(&device->memory, "word", SB_SPACE_GLOBAL, 4, NULL);
    sb_device_launch(device, &(SbGridRequest){sb_module_load(&device->memory, image), sb_image_kernel(image, "k", NULL),
                                              &one_thread, &word->address, .params_size = sizeof word->address});
    sb_device_synchronize(device);
    const SbRunState *state = &device->state;
    return (Outcome){sb_element_get(SB_U32, word->data, 0),
                     state->fault ? &state->findings.items[state->fault - 1] : NULL, state->failed_assertion};
}

static const SbFinding *fault_of(SbPool *pool, const char *first, const char *second)
{
    const SbFinding *fault = run(pool, first, second).fault;
    if (!fault)
        g_error("the kernel did not fault");
    return fault;
}

static void extern_names_are_resolved_in_either_order(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    const char *user = ".visible .global .u32 mine = 30;\n.extern .global .u32 theirs;\n.extern" PROTOTYPE(
        "f") ";\n" KERNEL("call (%v), f; ld.global.u32 %w, [theirs]; add.u32 %v, %v, %w;");
    const char *library = ".extern .global .u32 mine;\n.visible .global .u32 theirs = 12;\n"
                          ".visible" FUNCTION("f", "ld.global.u32 %r, [mine];");
    g_assert_cmpuint(run(pool, user, library).value, ==, 42);
    g_assert_cmpuint(run(pool, library, user).value, ==, 42);
    g_assert_cmpuint(link_two(pool, user, library).code->variable_count, ==, 2);
}

static void a_weak_definition_gives_way(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    const char *weak = ".weak" FUNCTION("f", "mov.u32 %r, 1;") KERNEL("call (%v), f;");
    g_assert_cmpuint(run(pool, weak, ".weak" FUNCTION("f", "mov.u32 %r, 2;")).value, ==, 1);
    g_assert_cmpuint(run(pool, weak, ".visible" FUNCTION("f", "mov.u32 %r, 2;")).value, ==, 2);
    const SbCode *common = link_two(pool, ".common .global .u32 c[2];", ".common .global .u32 c[5];").code;
    g_assert_cmpuint(common->variable_count, ==, 1);
    g_assert_cmpuint(common->variables[0].size, ==, 20);
}

static void two_strong_definitions_are_an_error(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    const char *object = ".visible" FUNCTION("_Z1fv", "");
    g_assert_cmpstr(link_two(pool, object, object).error, ==, "f is defined in two of the linked objects");
}

static void local_names_stay_apart(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    const char *first = ".global .u32 x = 1;\n.extern" PROTOTYPE("f") ";\n" FUNCTION("g", "ld.global.u32 %r, [x];")
        KERNEL("call (%v), f; call (%w), g; add.u32 %v, %v, %w;");
    const char *second = ".visible .global .u32 x = 20;\n" FUNCTION("g", "ld.global.u32 %r, [x];") ".visible" FUNCTION(
        "f", "call (%r), g;");
    g_assert_cmpuint(run(pool, first, second).value, ==, 21);
    g_assert_cmpuint(run(pool, second, first).value, ==, 21);
}

static void what_nothing_defines_is_a_fault_when_it_is_reached(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    g_assert_cmpstr(fault_of(pool, CALLS_F, "")->message, ==, "the simulator lacks a call of f");
    const SbFinding *fault = fault_of(pool, ".extern .global .u32 x;\n" KERNEL("ld.global.u32 %v, [x];"), "");
    g_assert_cmpint(fault->cause, ==, SB_CAUSE_UNSUPPORTED);
}

#define LINES(path, letter) ".file 1 \"" path "\"\n.section .debug_str {\n$L__info_string0:\n.b8 " letter ",0\n}\n"

static void each_object_keeps_its_files_and_inlined_functions(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    const char *caller = ".extern" PROTOTYPE("f") ";\n" KERNEL(".loc 1 5 1\ncall (%v), f;") LINES("/a.cu", "97");
    const char *callee =
        ".visible" FUNCTION("f", ".loc 1 7 1\n.loc 1 9 1, function_name $L__info_string0, inlined_at 1 7 1\ntrap;")
            LINES("/b.cu", "98");
    for (int swapped = 0; swapped < 2; swapped++) {
        const SbSite *site = fault_of(pool, swapped ? callee : caller, swapped ? caller : callee)->sites;
        g_assert_cmpuint(site->stack_count, ==, 2);
        const SbCaller *stack = site->stack;
        g_assert_cmpstr(sb_pool_printf(pool, "%s:%d %s, %s:%d %s, %s:%d %s", site->file, site->line, site->function,
                                       stack[0].file, stack[0].line, stack[0].function, stack[1].file, stack[1].line,
                                       stack[1].function),
                        ==, "/b.cu:9 b, /b.cu:7 f, /a.cu:5 k");
    }
}

static void without_lines_a_finding_names_the_function(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    const SbSite *site =
        fault_of(pool, FUNCTION("_ZN2ns4failIiEEiv", "") CALLS_F,
                 FUNCTION("_ZN2ns4failIiEEiv", "trap;") ".visible" FUNCTION("f", "call (%r), _ZN2ns4failIiEEiv;"))
            ->sites;
    g_assert_cmpstr(site->file, ==, "the program's PTX");
    g_assert_cmpstr(site->function, ==, "ns::fail");
    g_assert_cmpstr(site->stack[1].function, ==, "k");
    g_assert_cmpstr(sb_source_name(pool, "__nv_static_25__110dc354_4_a_cu_a84c3387__Z5localPi", true), ==,
                    "local(int*)");
}

static void a_failed_assertion_is_worded_as_on_a_gpu(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    const char *callee =
        ".global .b8 c[2] = {99}, a[2] = {97}, n[2] = {110};\n"
        ".extern .func __assertfail(.param .b64 c, .param .b64 a, .param .b32 l, .param .b64 n, .param .b64 s);\n"
        ".visible" FUNCTION("f", ".reg .b64 %c, %a, %n; cvta.global.u64 %c, c; cvta.global.u64 %a, a;\n"
                                 "cvta.global.u64 %n, n; call __assertfail, (%c, %a, 7, %n, 1);");
    g_assert_cmpstr(run(pool, CALLS_F, callee).failed_assertion, ==,
                    "a:7: n: block: [0,0,0], thread: [0,0,0] Assertion `c` failed.\n");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(extern_names_are_resolved_in_either_order);
    ADD_TEST(a_weak_definition_gives_way);
    ADD_TEST(two_strong_definitions_are_an_error);
    ADD_TEST(local_names_stay_apart);
    ADD_TEST(what_nothing_defines_is_a_fault_when_it_is_reached);
    ADD_TEST(each_object_keeps_its_files_and_inlined_functions);
    ADD_TEST(without_lines_a_finding_names_the_function);
    ADD_TEST(a_failed_assertion_is_worded_as_on_a_gpu);
    return g_test_run();
}
