/* Generated relays: each block waits for the flag of the one before it, reads that block's data, writes its own, and
 * raises its flag. Every link of that chain is needed. `-m thorough` tries many more. */
#include "property/verdict.h"

typedef enum {
    WHOLE,
    NO_WRITERS_BARRIER,
    NO_RELEASE,
    NARROW_RELEASE,
    NO_ACQUIRE,
    NARROW_ACQUIRE,
    NO_READERS_BARRIER,
    FLAW_COUNT,
} Flaw;

typedef struct {
    const char *whole, *unordered, *narrow;
} Idiom;

static const Idiom releases[] = {
    {"st.release.gpu.u32 [%flag], 1;", "st.relaxed.gpu.u32 [%flag], 1;", "st.release.cta.u32 [%flag], 1;"},
    {"red.release.sys.add.u32 [%flag], 1;", "red.sys.add.u32 [%flag], 1;", "red.release.cta.add.u32 [%flag], 1;"},
    {"membar.gl; atom.exch.b32 %seen, [%flag], 1;", "atom.exch.b32 %seen, [%flag], 1; membar.gl;",
     "membar.cta; atom.exch.b32 %seen, [%flag], 1;"},
    {"fence.acq_rel.gpu; st.volatile.u32 [%flag], 1;", "st.volatile.u32 [%flag], 1;",
     "fence.acq_rel.cta; st.volatile.u32 [%flag], 1;"},
};

#define POLL(load) "POLL: " load "; setp.eq.u32 %waits, %seen, 0; @%waits bra POLL;"

static const Idiom acquires[] = {
    {POLL("ld.acquire.gpu.u32 %seen, [%flag]"), POLL("ld.relaxed.gpu.u32 %seen, [%flag]"),
     POLL("ld.acquire.cta.u32 %seen, [%flag]")},
    {POLL("atom.acquire.gpu.or.b32 %seen, [%flag], 0"), POLL("atom.release.gpu.or.b32 %seen, [%flag], 0"),
     POLL("atom.acquire.cta.or.b32 %seen, [%flag], 0")},
    {POLL("atom.add.u32 %seen, [%flag], 0") "membar.gl;", "membar.gl;" POLL("atom.add.u32 %seen, [%flag], 0"),
     POLL("atom.add.u32 %seen, [%flag], 0") "membar.cta;"},
    {POLL("ld.volatile.u32 %seen, [%flag]") "fence.sc.sys;", POLL("ld.volatile.u32 %seen, [%flag]"),
     POLL("ld.volatile.u32 %seen, [%flag]") "fence.sc.cta;"},
};

typedef struct {
    unsigned blocks, threads;
    unsigned size;             /* of each thread's element */
    unsigned rotation;         /* a thread reads the element of the thread this far along */
    unsigned poller, signaler; /* threads */
    const Idiom *release, *acquire;
} Relay;

static Relay generate(uint32_t seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    Relay relay = {.release = &releases[seed % G_N_ELEMENTS(releases)],
                   .acquire = &acquires[seed / G_N_ELEMENTS(releases) % G_N_ELEMENTS(acquires)]};
    relay.blocks = g_rand_int_range(random, 2, 9);
    relay.threads = g_rand_int_range(random, 2, 130);
    relay.size = 1U << g_rand_int_range(random, 0, 4);
    relay.rotation = g_rand_int_range(random, 0, (int)relay.threads);
    relay.poller = g_rand_int_range(random, 0, (int)relay.threads);
    relay.signaler = g_rand_int_range(random, 0, (int)relay.threads);
    return relay;
}

static char *relay_ptx(const Relay *relay, Flaw flaw)
{
    const char *barrier = relay->threads == 32 ? "bar.warp.sync -1;" : "bar.sync 0;";
    const Idiom *release = relay->release, *acquire = relay->acquire;
    GString *ptx = g_string_new(
        ".version 8.0\n.target sm_80\n.address_size 64\n.visible .entry relay(.param .u64 data, .param .u64 flags)\n{\n"
        ".reg .pred %waits, %skips;\n.reg .b32 %thread, %block, %size, %index, %seen;\n"
        ".reg .b64 %data, %flag, %address, %value;\n"
        "mov.u32 %thread, %tid.x;\nmov.u32 %block, %ctaid.x;\nmov.u32 %size, %ntid.x;\ncvt.u64.u32 %value, %thread;\n"
        "ld.param.u64 %data, [data];\nld.param.u64 %flag, [flags];\nmad.wide.u32 %flag, %block, 4, %flag;\n"
        "setp.eq.u32 %skips, %block, 0;\n@%skips bra WRITE;\n");
    g_string_append_printf(ptx, "setp.ne.u32 %%skips, %%thread, %u;\n@%%skips bra READ;\n%s\nREAD:\n%s\n",
                           relay->poller,
                           flaw == NO_ACQUIRE       ? acquire->unordered
                           : flaw == NARROW_ACQUIRE ? acquire->narrow
                                                    : acquire->whole,
                           flaw == NO_READERS_BARRIER ? "" : barrier);
    g_string_append_printf(ptx,
                           "add.u32 %%index, %%thread, %u;\nrem.u32 %%index, %%index, %%size;\n"
                           "mad.lo.u32 %%index, %%block, %%size, %%index;\nsub.u32 %%index, %%index, %%size;\n"
                           "mad.wide.u32 %%address, %%index, %u, %%data;\nld.u%u %%value, [%%address];\n",
                           relay->rotation, relay->size, 8 * relay->size);
    g_string_append_printf(ptx,
                           "WRITE:\nadd.u64 %%value, %%value, 1;\nmad.lo.u32 %%index, %%block, %%size, %%thread;\n"
                           "mad.wide.u32 %%address, %%index, %u, %%data;\nst.u%u [%%address], %%value;\n%s\n",
                           relay->size, 8 * relay->size, flaw == NO_WRITERS_BARRIER ? "" : barrier);
    g_string_append_printf(
        ptx, "setp.ne.u32 %%skips, %%thread, %u;\n@%%skips ret;\nadd.u64 %%flag, %%flag, 4;\n%s\nret;\n}\n",
        relay->signaler,
        flaw == NO_RELEASE       ? release->unordered
        : flaw == NARROW_RELEASE ? release->narrow
                                 : release->whole);
    return g_string_free(ptx, false);
}

static void check_relay(uint32_t seed, Flaw flaw)
{
    Relay relay = generate(seed);
    size_t count = (size_t)relay.blocks * relay.threads;
    g_autofree char *ptx = relay_ptx(&relay, flaw);
    g_autofree uint8_t *data = g_malloc0_n(count, relay.size);
    g_autofree uint32_t *flags = g_new0(uint32_t, relay.blocks + 1);
    const LaunchBuffer buffers[] = {
        {"data", data, count * relay.size, true},
        {"flags", flags, (relay.blocks + 1) * sizeof *flags, false},
    };
    PtxLaunch launch = {ptx, relay.blocks, relay.threads, seed, buffers, G_N_ELEMENTS(buffers)};
    if (flaw != WHOLE) {
        assert_data_race(&launch);
        return;
    }
    assert_no_finding(&launch);
    for (size_t i = 0; i < count; i++) {
        size_t block = i / relay.threads;
        g_assert_cmpuint(data[i * relay.size], ==, (i + block * relay.rotation) % relay.threads + block + 1);
    }
}

static void only_a_whole_relay_is_free_of_races(const void *flaw)
{
    for (uint32_t seed = 0; seed < (g_test_thorough() ? 3200 : 64); seed++)
        check_relay(seed, GPOINTER_TO_UINT(flaw));
}

int main(int argc, char **argv)
{
    static const char *const names[FLAW_COUNT] = {
        [WHOLE] = "/flags/whole",
        [NO_WRITERS_BARRIER] = "/flags/no-writers-barrier",
        [NO_RELEASE] = "/flags/no-release",
        [NARROW_RELEASE] = "/flags/narrow-release",
        [NO_ACQUIRE] = "/flags/no-acquire",
        [NARROW_ACQUIRE] = "/flags/narrow-acquire",
        [NO_READERS_BARRIER] = "/flags/no-readers-barrier",
    };
    g_test_init(&argc, &argv, NULL);
    for (unsigned flaw = 0; flaw < FLAW_COUNT; flaw++)
        g_test_add_data_func(names[flaw], GUINT_TO_POINTER(flaw), only_a_whole_relay_is_free_of_races);
    return g_test_run();
}
