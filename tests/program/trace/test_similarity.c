/* The rules by which two launches' writes are held alike, on the sums that the device would give. */
#include "model/mix.h"
#include "program/trace/diverge/similarity.h"
#include "support/command.h"

enum { WORDS = 4 };

typedef struct {
    SbLaunchFrame frame;
    SbReach reach;
    SbWrite write;
} Launch;

typedef struct {
    uint32_t before[WORDS], after[WORDS];
} Change;

static uint64_t digest_of(const uint32_t *words)
{
    return sb_digest(words, WORDS * sizeof *words).low;
}

static Launch launch_of(Change change)
{
    Launch launch = {.frame.reach_count = 1,
                     .reach = {.address = 4096, .size = sizeof change.before, .before = digest_of(change.before)}};
    SbWrite *write = &launch.write;
    *write = (SbWrite){.tiles_before = digest_of(change.before), .tiles_after = digest_of(change.after)};
    for (uint64_t i = 0; i < WORDS; i++) {
        if (change.before[i] == change.after[i])
            continue;
        launch.frame.write_count = 1;
        write->inner_values = write->plain_values;
        write->plain_values += change.after[i] ? sb_hash_word((i + 1) << 32 | change.after[i]) : 0;
        write->plain_places += change.after[i] ? sb_hash_word((i + 1) << 32) : 0;
        write->last = 4 * i + 3;
        write->last_before = change.before[i];
        write->last_after = change.after[i];
    }
    return launch;
}

static void stale_data_never_makes_equal_writes_different(void)
{
    static const struct {
        const char *story;
        Change runs[2];
        SbSimilarity similarity;
    } cases[] = {
        {"equal, from equal memory", {{{0}, {1, 2}}, {{0}, {1, 2}}}, SB_SIMILARITY_SAME},
        {"unequal, from equal memory", {{{0}, {1, 2}}, {{0}, {1, 3}}}, SB_SIMILARITY_DIFFERENT},
        {"only one writes", {{{7, 7}, {7, 7}}, {{7, 7}, {7, 8}}}, SB_SIMILARITY_DIFFERENT},
        {"equal, beside other stale data", {{{5, 5, 5}, {1, 2, 5}}, {{6, 6, 6}, {1, 2, 6}}}, SB_SIMILARITY_SAME},
        {"zeros, over zeros in one", {{{0, 0, 5}, {0, 0, 5}}, {{6, 6, 6}, {0, 0, 6}}}, SB_SIMILARITY_SAME},
        {"the result was partly there", {{{1, 5}, {1, 2}}, {{6, 6}, {1, 2}}}, SB_SIMILARITY_SAME},
        {"the result was all there", {{{1, 2, 5}, {1, 2, 5}}, {{6, 6, 6}, {1, 2, 6}}}, SB_SIMILARITY_UNCLEAR},
        {"three halves", {{{5, 0x55555555}, {1, 0x55550002}}, {{6, 0x66666666}, {1, 0x66660002}}}, SB_SIMILARITY_SAME},
        {"three unequal halves",
         {{{5, 0x55555555}, {1, 0x55550002}}, {{6, 0x66666666}, {1, 0x66660003}}},
         SB_SIMILARITY_SUSPECT},
        {"unequal, over other stale data", {{{5, 5}, {1, 2}}, {{6, 6}, {3, 2}}}, SB_SIMILARITY_SUSPECT},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        for (int first = 0; first < 2; first++) {
            Launch a = launch_of(cases[i].runs[first]), b = launch_of(cases[i].runs[!first]);
            SbSimilarity similarity = sb_least_similar((const SbLaunchFrame *[]){&a.frame, &b.frame}).similarity;
            if (similarity != cases[i].similarity)
                g_error("%s: %d, not %d", cases[i].story, similarity, cases[i].similarity);
        }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(stale_data_never_makes_equal_writes_different);
    return g_test_run();
}
