#include "property/program.h"

#include <inttypes.h>

#define MULTIPLIER UINT64_C(0x9e3779b97f4a7c15)

static unsigned below(GRand *random, unsigned limit)
{
    return (unsigned)g_rand_int_range(random, 0, (int)limit);
}

static unsigned slot_of(const Step *step, unsigned thread)
{
    return thread / step->group * step->group + (thread * step->factor + step->addend) % step->group;
}

/* The smallest barrier that orders every conflict between two steps. */
static unsigned sync_between(const Program *program, const Step *first, const Step *second)
{
    bool overlap = first->offset < second->offset + second->size && second->offset < first->offset + first->size;
    bool compatible = first->access == second->access && first->access != ACCESS_WRITE;
    unsigned needed = 1;
    if (first->shared != second->shared || !overlap || compatible)
        return needed;
    for (unsigned a = 0; a < program->threads; a++)
        for (unsigned b = 0; b < program->threads; b++)
            if (a != b && !(a & first->idle_mask) && !(b & second->idle_mask) &&
                slot_of(first, a) == slot_of(second, b))
                needed = MAX(needed, 1U << g_bit_storage(a ^ b));
    return needed;
}

static void append_step(Program *program, Step step)
{
    unsigned passed = step.sync = 1;
    for (unsigned i = program->step_count; i-- > 0 && passed < program->threads;) {
        unsigned needed = sync_between(program, &program->steps[i], &step);
        if (needed > passed)
            step.sync = MAX(step.sync, needed);
        passed = MAX(passed, program->steps[i].sync);
    }
    program->steps[program->step_count++] = step;
}

static Step random_step(GRand *random, unsigned threads)
{
    const unsigned groups[] = {1, 2, 8, 16, 32, 32, MIN(64, threads), threads, threads};
    Step step = {.access = below(random, 5) / 2};
    step.shared = below(random, 2);
    step.generic = below(random, 4) == 0;
    step.size = step.access == ACCESS_ATOMIC ? 4 : 1U << below(random, 5);
    step.offset = below(random, SLOT_SIZE / step.size) * step.size;
    step.group = groups[below(random, G_N_ELEMENTS(groups))];
    step.factor = 2 * below(random, 16) + 1;
    step.addend = below(random, threads);
    step.idle_mask = below(random, 3) ? 0 : below(random, threads);
    step.spelling = below(random, 12);
    return step;
}

Program program_generate(uint32_t seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    Program program = {.blocks = 1 + below(random, 3)};
    program.threads = 32U << below(random, 3);
    for (int shared = 0; shared < 2; shared++)
        append_step(&program, (Step){.access = ACCESS_WRITE, .shared = shared, .size = SLOT_SIZE, .group = 1});
    while (program.step_count < MOST_STEPS)
        append_step(&program, random_step(random, program.threads));
    return program;
}

static void write_sync(GString *ptx, const Step *step, unsigned threads)
{
    static const char *const barriers[] = {"bar.sync 0", "barrier.sync 1", "bar.red.popc.u32 %word, 0, %idle"};
    /* Neither a lone fence nor a shuffle orders anything, so they must not hide a missing barrier. */
    static const char *const decoys[] = {"", "", "membar.gl;\n", "shfl.sync.bfly.b32 %word, %thread, 1, 31, -1;\n"};
    g_string_append(ptx, decoys[step->spelling % G_N_ELEMENTS(decoys)]);
    if (step->sync == threads && (threads > 32 || step->spelling % 2))
        g_string_append_printf(ptx, "%s;\n", barriers[step->spelling % G_N_ELEMENTS(barriers)]);
    else if (step->sync > 32)
        g_string_append_printf(ptx, "div.u32 %%word, %%thread, %u;\nadd.u32 %%word, %%word, 2;\nbar.sync %%word, %u;\n",
                               step->sync, step->sync);
    else if (step->sync > 1)
        g_string_append_printf(ptx,
                               "and.b32 %%word, %%thread, %u;\nshl.b32 %%word, %u, %%word;\nbar.warp.sync %%word;\n",
                               32 - step->sync, UINT32_MAX >> (32 - step->sync));
}

static void write_access(GString *ptx, const Step *step, const char *space)
{
    static const char *const types[SLOT_SIZE + 1] = {
        [1] = "u8", [2] = "u16", [4] = "u32", [8] = "u64", [16] = "v2.u64"};
    const char *type = types[step->size];
    bool is_vector = step->size == SLOT_SIZE;
    if (step->access == ACCESS_READ)
        g_string_append_printf(ptx, "ld%s.%s %s, [%%address];\n%sadd.u64 %%sum, %%sum, %%low;\n", space, type,
                               is_vector ? "{%low, %high}" : "%low", is_vector ? "add.u64 %sum, %sum, %high;\n" : "");
    else if (step->access == ACCESS_WRITE)
        g_string_append_printf(ptx, "st%s.%s [%%address], %s;\n", space, type, is_vector ? "{%sum, %sum}" : "%sum");
    else
        g_string_append_printf(ptx, "cvt.u32.u64 %%word, %%sum;\nred%s.add.u32 [%%address], %%word;\n", space);
}

static void write_step(GString *ptx, const Program *program, unsigned index)
{
    const Step *step = &program->steps[index];
    const char *space = step->shared ? ".shared" : ".global";
    g_string_append_printf(
        ptx,
        "mul.lo.u64 %%sum, %%sum, %" PRIu64 ";\nshr.u64 %%low, %%sum, 29;\n"
        "xor.b64 %%sum, %%sum, %%low;\nand.b32 %%word, %%thread, %u;\nsetp.ne.u32 %%idle, %%word, 0;\n",
        MULTIPLIER, step->idle_mask);
    write_sync(ptx, step, program->threads);
    g_string_append_printf(ptx,
                           "@%%idle bra SKIP%u;\nmad.lo.u32 %%slot, %%thread, %u, %u;\nand.b32 %%slot, %%slot, %u;\n"
                           "and.b32 %%word, %%thread, %u;\nor.b32 %%slot, %%slot, %%word;\n"
                           "mad.wide.u32 %%address, %%slot, %d, %%%s_base;\nadd.u64 %%address, %%address, %u;\n",
                           index, step->factor, step->addend, step->group - 1, ~(step->group - 1), SLOT_SIZE, space + 1,
                           step->offset);
    if (step->generic)
        g_string_append_printf(ptx, "cvta%s.u64 %%address, %%address;\n", space);
    write_access(ptx, step, step->generic ? "" : space);
    g_string_append_printf(ptx, "SKIP%u:\n", index);
}

char *program_ptx(const Program *program)
{
    GString *ptx = g_string_new(NULL);
    g_string_printf(ptx,
                    ".version 8.0\n.target sm_80\n.address_size 64\n"
                    ".visible .entry generated(.param .u64 slots, .param .u64 checksums)\n{\n"
                    ".reg .pred %%idle;\n.reg .b32 %%thread, %%first, %%id, %%slot, %%word;\n"
                    ".reg .b64 %%sum, %%low, %%high, %%address, %%shared_base, %%global_base;\n"
                    ".shared .align 16 .b8 tile[%u];\n"
                    "mov.u32 %%thread, %%tid.x;\nmov.u32 %%first, %%ctaid.x;\nmul.lo.u32 %%first, %%first, %u;\n"
                    "add.u32 %%id, %%first, %%thread;\ncvt.u64.u32 %%sum, %%id;\nadd.u64 %%sum, %%sum, 1;\n"
                    "mov.u64 %%shared_base, tile;\nld.param.u64 %%address, [slots];\n"
                    "cvta.to.global.u64 %%address, %%address;\nmad.wide.u32 %%global_base, %%first, %d, %%address;\n",
                    program->threads * SLOT_SIZE, program->threads, SLOT_SIZE);
    for (unsigned i = 0; i < program->step_count; i++)
        write_step(ptx, program, i);
    g_string_append(ptx, "ld.param.u64 %address, [checksums];\nmad.wide.u32 %address, %id, 8, %address;\n"
                         "st.u64 [%address], %sum;\nret;\n}\n");
    return g_string_free(ptx, false);
}

static void apply_access(const Step *step, uint8_t *bytes, uint64_t *sum)
{
    uint64_t words[2] = {0};
    memcpy(words, bytes, step->size);
    if (step->access == ACCESS_READ)
        *sum += words[0] + words[1];
    else if (step->access == ACCESS_WRITE)
        words[0] = words[1] = *sum;
    else
        words[0] += *sum;
    memcpy(bytes, words, step->size);
}

uint64_t *program_checksums(const Program *program)
{
    unsigned total = program->blocks * program->threads;
    uint64_t *sums = g_new(uint64_t, total);
    g_autofree uint8_t *memory = g_malloc0_n(2 * (size_t)total, SLOT_SIZE);
    for (unsigned id = 0; id < total; id++)
        sums[id] = id + 1;
    for (const Step *step = program->steps; step < program->steps + program->step_count; step++) {
        for (unsigned id = 0; id < total; id++) {
            unsigned thread = id % program->threads, slot = step->shared * total + id - thread + slot_of(step, thread);
            sums[id] *= MULTIPLIER;
            sums[id] ^= sums[id] >> 29;
            if (!(thread & step->idle_mask))
                apply_access(step, memory + slot * SLOT_SIZE + step->offset, &sums[id]);
        }
    }
    return sums;
}
