/* The kernels that a record's digests come from, on the simulator. What they compute is a part of the stored format: a
 * record made by a later release must agree with one made by this. */
#include "model/mix.h"
#include "program/injected/device/arguments.h"
#include "support/command.h"
#include "support/own_kernels.h"

enum { BLOCKS = 3, SIZE = (BLOCKS - 1) * SB_SUMMARY_STRIDE + 1030, TILE = 512, PADDED = (SIZE / TILE + 1) * TILE };

static const SbAddressWindow WINDOW = {0x7f1200000000, 1 << 30};

static uint64_t hash_of(const uint64_t *words, uint64_t vector)
{
    return sb_hash_word(sb_hash_word(words[2 * vector] + (vector + 1) * 0x9e3779b185ebca87) ^ words[2 * vector + 1]);
}

static void add_word(uint64_t *fields, uint64_t index, uint32_t before, uint32_t after, bool is_address)
{
    uint64_t key = (index + 1) << 32, value = after ? sb_hash_word(key | after) : 0;
    fields[SB_SUMMARY_WORDS]++;
    fields[SB_SUMMARY_ADDRESSES] += is_address;
    fields[SB_SUMMARY_VALUES] += value;
    fields[SB_SUMMARY_PLAIN_VALUES] += is_address ? 0 : value;
    fields[SB_SUMMARY_PLAIN_PLACES] += is_address || !after ? 0 : sb_hash_word(key);
    fields[SB_SUMMARY_LAST_BEFORE] = key | before;
    fields[SB_SUMMARY_LAST_AFTER] = key | after;
    fields[SB_SUMMARY_NOT_FIRST] = MAX(fields[SB_SUMMARY_NOT_FIRST], ~key);
}

/* Both are zeros from SIZE on. */
static SbSummary summary_on_host(const uint64_t *before, const uint64_t *after)
{
    SbSummary summary = {0};
    for (uint64_t vector = 0; vector < PADDED / 16; vector++) {
        size_t tile = vector * 16 / TILE * TILE / 8;
        bool changed = memcmp(before + tile, after + tile, TILE) != 0;
        summary.fields[SB_SUMMARY_BEFORE] += vector * 16 < SIZE ? hash_of(before, vector) : 0;
        summary.fields[SB_SUMMARY_TILES_BEFORE] += changed ? hash_of(before, vector) : 0;
        summary.fields[SB_SUMMARY_TILES_AFTER] += changed ? hash_of(after, vector) : 0;
    }
    for (uint64_t i = 0; i < PADDED / 4; i++) {
        uint32_t was = before[i / 2] >> i % 2 * 32, is = after[i / 2] >> i % 2 * 32;
        if (was != is)
            add_word(summary.fields, i, was, is, after[i / 2] - WINDOW.start < WINDOW.size);
    }
    return summary;
}

static void the_summaries_are_as_the_format_defines_them(void)
{
    static uint64_t before[PADDED / 8], after[PADDED / 8], copy[PADDED / 8];
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 0; i < SIZE; i++)
        ((uint8_t *)before)[i] = g_rand_int(random);
    memcpy(after, before, sizeof after);
    for (size_t i = 100; i < 3000; i += 7)
        after[i] = i % 3 == 0 ? WINDOW.start + i : i % 3 == 1 ? 0 : after[i] + 1;
    /* Tiles with no address in them take a shorter way. */
    for (size_t i = 3200; i < 3500; i += 1 + i % 3)
        after[i] = i % 5 == 0 ? after[i] << 32 : i % 5 == 1 ? after[i] ^ 1 : ~after[i];
    ((uint8_t *)after)[SIZE - 1]++;

    g_autofree char *ptx = NULL;
    g_assert_true(g_file_get_contents(SB_BINARY_DIR "/src/program/injected/tracer.ptx", &ptx, NULL, NULL));
    SbSummary summary = {0}, sent = {0}, expected = summary_on_host(before, after);
    uint64_t tickets = 0, published = 0;
    SbSummaryArguments parameter = {.serial = 7,
                                    .area_count = 1,
                                    .block_size = SB_SUMMARY_STRIDE,
                                    .windows = {WINDOW},
                                    .areas = {{.size = SIZE, .end_block = BLOCKS}}};
    Argument arguments[] = {
        {offsetof(SbSummaryArguments, areas[0].address), before, SIZE},
        {offsetof(SbSummaryArguments, areas[0].copy), copy, sizeof copy},
        {offsetof(SbSummaryArguments, summaries), &summary, sizeof summary},
        {offsetof(SbSummaryArguments, tickets), &tickets, sizeof tickets},
        {offsetof(SbSummaryArguments, published), &published, sizeof published},
        {offsetof(SbSummaryArguments, destination), &sent, sizeof sent},
    };
    simulate_own_kernel(ptx, "sb_summarize_before", BLOCKS, SB_SUMMARY_THREADS, &parameter, sizeof parameter, arguments,
                        G_N_ELEMENTS(arguments) - 1);
    arguments[0].data = after;
    simulate_own_kernel(ptx, "sb_summarize_after", BLOCKS, SB_SUMMARY_THREADS, &parameter, sizeof parameter, arguments,
                        G_N_ELEMENTS(arguments));

    for (SbSummaryField field = 0; field < SB_SUMMARY_COUNT; field++) {
        g_assert_cmphex(sent.fields[field], ==, expected.fields[field]);
        g_assert_cmphex(summary.fields[field], ==, 0);
    }
    g_assert_cmpuint(published, ==, 7);
    g_assert_cmpuint(tickets, ==, 0);
}

/* XXH64 of no bytes is the avalanche of its fifth prime. */
static void the_mix_is_xxh64s(void)
{
    g_assert_cmphex(sb_hash_word(0x27d4eb2f165667c5), ==, 0xef46db3751d8e999);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(the_summaries_are_as_the_format_defines_them);
    ADD_TEST(the_mix_is_xxh64s);
    return g_test_run();
}
