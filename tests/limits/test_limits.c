/* Each limit of docs/limits.md is refused by name, by a process that has little time and memory. */
#include <dlfcn.h>
#include <unistd.h>

#include "support/project.h"

#define PTX_HEADER ".version 8.0\n.target sm_80\n.address_size 64\n"
#define KERNEL_START ".entry k(.param .u64 y) {\n.reg .b64 a;\nld.param.u64 a, [y];\n"
#define KERNEL_END "st.global.u32 [a], 1;\nret;\n}\n"
#define BUFFERS "source: k.ptx\nbuffers:\n  y: {type: u32, count: 1, output: true}\n"
#define LAUNCH(keys) "launch: {kernel: k, args: [y], " keys "}\n"
#define EXPERIMENT BUFFERS LAUNCH("grid: 1, block: 1")

/* A file is `start`, `count` pieces, and `end`. In a piece, # is its number from 1, and @ the number before. */
typedef struct {
    const char *complaint, *start, *piece;
    int count;
    const char *end;
} Excess;

static void write_excess(Project *project, const char *name, Excess excess)
{
    g_autoptr(GString) text = g_string_new(excess.start);
    for (int number = 1; number <= excess.count; number++)
        for (const char *c = excess.piece; *c; c++)
            if (*c == '#' || *c == '@')
                g_string_append_printf(text, "%d", number - (*c == '@'));
            else
                g_string_append_c(text, *c);
    scratch_write(project->scratch, name, g_string_append(text, excess.end ? excess.end : "")->str, -1);
}

/* A sanitizer reserves terabytes of addresses, so it has to watch the memory itself. */
static void assert_refused_quickly(Project *project, const char *arguments, const char *complaint)
{
    const char *memory =
        dlsym(RTLD_DEFAULT, "__sanitizer_print_stack_trace")
            ? "env ASAN_OPTIONS=hard_rss_limit_mb=1024:allocator_may_return_null=1:intercept_tls_get_addr=0"
            : "--as=1073741824";
    const Command *command =
        project_spawn(project, sb_pool_printf(project->pool, "env SAMEBITS_THREADS=1 prlimit --cpu=20 %s samebits %s",
                                              memory, arguments));
    const char *printed = sb_pool_printf(project->pool, "%s%s", command->err, command->out);
    assert_contains(printed, complaint);
    assert_status(command, 2);
}

static Project *project_with_ptx(void)
{
    Project *project = project_new();
    scratch_write(project->scratch, "k.ptx", PTX_HEADER KERNEL_START KERNEL_END, -1);
    scratch_write(project->scratch, "e.yaml", EXPERIMENT, -1);
    return project;
}

static void check_each(const Excess *excesses, size_t count, const char *name, const char *arguments)
{
    g_autoptr(Project) project = project_with_ptx();
    for (size_t i = 0; i < count; i++) {
        write_excess(project, name, excesses[i]);
        assert_refused_quickly(project, arguments, excesses[i].complaint);
    }
}

static void an_experiment_beyond_a_limit_is_refused(void)
{
    static const Excess excesses[] = {
        {"the limit is 1048576", EXPERIMENT, "\n", 1 << 20, NULL},
        {"nested more than 32", "", "[", 500000, NULL},
        {"nested more than 32", "- &a0 x\n", "- &a# [*a@]\n", 100, NULL},
        {"200000 values, with aliases written out", "- &a0 x\n", "- &a# [*a@, *a@, *a@, *a@, *a@]\n", 30, NULL},
        {"more than 2000 keys", EXPERIMENT "params:\n", "  p#: 1\n", 2001, NULL},
        {"give 1 to 1000", EXPERIMENT "variants:\n", "  v#:\n", 1001, NULL},
        {"more than 1000 terms", EXPERIMENT "seed: ", "1 + ", 500, "1"},
        {"nested more than 100", EXPERIMENT "seed: ", "(", 100000, "1"},
        {"17000 cells; the limit is 16384",
         EXPERIMENT "sweep: {sm_count: [1, 2, 3, 4]}\narchs: [75, 80, 86, 89, 90]\nblocks:\n", "- #\n", 850, NULL},
        {"the limit is 1000000000", EXPERIMENT "runs: 1e9 + 1", "", 0, NULL},
        {"the limit is 1000000000", BUFFERS LAUNCH("grid: 1, repeat: 1e9 + 1"), "", 0, NULL},
        {"1056 threads; the limit is 1024", EXPERIMENT "blocks: 32x33", "", 0, NULL},
        {"the limit is 64", EXPERIMENT "blocks: 1x1x65", "", 0, NULL},
        {"along x; the limit is 2147483647", BUFFERS LAUNCH("grid: 2 ** 31"), "", 0, NULL},
        {"along y; the limit is 65535", BUFFERS LAUNCH("grid: [1, 65536]"), "", 0, NULL},
        {"the limit is 232448", BUFFERS LAUNCH("grid: 1, shared: 1e6"), "", 0, NULL},
        {"of memory on simulator", BUFFERS "  x: {type: f64, count: 2 ** 50}\n" LAUNCH("grid: 1"), "", 0, NULL},
    };
    check_each(excesses, G_N_ELEMENTS(excesses), "e.yaml", "run e.yaml --backend sim");
}

static void values_that_variants_and_cells_multiply_are_refused(void)
{
    g_autoptr(Project) project = project_with_ptx();
    write_excess(project, "e.yaml", (Excess){NULL, EXPERIMENT "params:\n", "  p#: 1\n", 1000, "variants:\n"});
    const char *start = project_text(project, "e.yaml");
    write_excess(project, "e.yaml", (Excess){NULL, start, "  v#:\n", 1000, NULL});
    assert_refused_quickly(project, "run e.yaml --backend sim", "inherit more than 1000000 values");
    write_excess(project, "e.yaml", (Excess){NULL, start, "  v#:\n", 100, NULL});
    assert_refused_quickly(project, "run e.yaml --backend sim --blocks 1,2,3,4 --archs 75,80,90",
                           "more than 2000000 values");
}

static void ptx_beyond_a_limit_is_refused(void)
{
    static const Excess excesses[] = {
        {"nests deeper than 200", PTX_HEADER KERNEL_START, "{", 100000, NULL},
        {"nests deeper than 200", PTX_HEADER KERNEL_START "mov.u64 a, ", "(", 100000, NULL},
        {"larger than 1 TiB", PTX_HEADER ".global .b16 g[0x10000000000];", "", 0, NULL},
        {"initial values take more than 256 MiB", PTX_HEADER, ".global .b8 g#[2][0x4000000] = {{1}, {1}};", 99, NULL},
        {"take more than 1 MiB", PTX_HEADER ".entry k(.param .b8 y[0x100001]) {}", "", 0, NULL},
        {"at most 16777216", PTX_HEADER KERNEL_START ".reg .b32 %r<16777217>;", "", 0, NULL},
        {"more than 512 KiB of local", PTX_HEADER KERNEL_START ".local .b8 l[0x80001]; mov.u64 a, l;", "", 0,
         KERNEL_END},
        {"more than 4000 shared", PTX_HEADER KERNEL_START, ".shared .b8 s#; mov.u64 a, s#;", 4001, KERNEL_END},
    };
    check_each(excesses, G_N_ELEMENTS(excesses), "k.ptx", "run e.yaml --backend sim --runs 2");
}

/* Each call of a function makes its accesses count again. */
static void too_many_places_of_access_are_refused(void)
{
    g_autoptr(Project) project = project_with_ptx();
    write_excess(project, "k.ptx",
                 (Excess){NULL, PTX_HEADER ".global .u32 g;\n.func f() {\n", "st.global.u32 [g], 1;\n", 1024,
                          "ret; }\n" KERNEL_START});
    write_excess(project, "k.ptx", (Excess){NULL, project_text(project, "k.ptx"), "call f, ();\n", 1024, KERNEL_END});
    assert_refused_quickly(project, "run e.yaml --backend sim --runs 2 --blocks 1", "memory instructions");
}

static void a_result_beyond_a_limit_is_refused(void)
{
    static const Excess excesses[] = {
        {"maximum parsing depth", "", "[", 100000, NULL},
        {"over 65536",
         "{\"format\": 1, \"kernels\": [{\"experiment\": \"\", \"variant\": \"\", \"backend\": \"\", \"cells\": [",
         "{}, ", 65536, "{}]}]}"},
        {"count is out of range", "{\"format\": 1, \"shard\": {\"count\": 10001}}", "", 0, NULL},
    };
    check_each(excesses, G_N_ELEMENTS(excesses), "r.json", "report r.json");
}

static void an_array_beyond_a_limit_is_refused(void)
{
    g_autoptr(Project) project = project_with_ptx();
    project_edit(project, "e.yaml", "count: 1", "file: y.npy");
    /* The two bytes after the version give the header's length, here 257. */
    const char *start = "\x93NUMPY\1\1\1\1{'descr': '<u4', 'fortran_order': False, 'shape': (";
    write_excess(project, "y.npy", (Excess){NULL, start, "1, ", 65, sb_pool_printf(project->pool, "%-99s", ")}")});
    assert_refused_quickly(project, "run e.yaml --backend sim", "more than 64 axes");
    scratch_write(project->scratch, "y.npy", "\x93NUMPY\2\1\xff\xff\xff\xff", -1);
    assert_refused_quickly(project, "run e.yaml --backend sim", "a header of more than 65536 bytes");
}

static void an_option_beyond_a_limit_is_refused(void)
{
    g_autoptr(Project) project = project_with_ptx();
    assert_refused_quickly(project, "run e.yaml --shard 0/10001", "up to 10000");
    assert_refused_quickly(project, "run e.yaml --until-diff 9000h", "give a time");
    assert_refused_quickly(project, "trace --runs 1000001 -- true", "to 1000000");
    assert_refused_quickly(project, "trace --count 1001 -- true", "to 1000");
}

static void a_huge_file_is_refused_unread(void)
{
    g_autoptr(Project) project = project_with_ptx();
    g_assert_cmpint(truncate("k.ptx", (off_t)1 << 36), ==, 0);
    assert_refused_quickly(project, "run e.yaml --backend sim", "the limit is 1073741824");
    assert_refused_quickly(project, "init k.ptx", "the limit is 1073741824");
    assert_refused_quickly(project, "report k.ptx", "larger than the 1024 MiB");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(an_experiment_beyond_a_limit_is_refused);
    ADD_TEST(values_that_variants_and_cells_multiply_are_refused);
    ADD_TEST(ptx_beyond_a_limit_is_refused);
    ADD_TEST(too_many_places_of_access_are_refused);
    ADD_TEST(a_result_beyond_a_limit_is_refused);
    ADD_TEST(an_array_beyond_a_limit_is_refused);
    ADD_TEST(an_option_beyond_a_limit_is_refused);
    ADD_TEST(a_huge_file_is_refused_unread);
    return g_test_run();
}
