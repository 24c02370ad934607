#include "cli/cases.h"
#include "support/command.h"

static void the_simulator_gives_the_cases_their_labels(void)
{
    check_cases("tests/cases", 69, "sim");
}

/* Their labels rest on the PTX manual, and some would hang a GPU. */
static void the_simulator_follows_the_manual_where_hardware_forgives(void)
{
    check_cases("tests/sim/cases", 39, "sim");
}

static void the_simulator_gives_the_sweeps_their_labels(void)
{
    check_cases("tests/sweep_cases", 6, "sim");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(the_simulator_gives_the_cases_their_labels);
    ADD_TEST(the_simulator_follows_the_manual_where_hardware_forgives);
    ADD_TEST(the_simulator_gives_the_sweeps_their_labels);
    return g_test_run();
}
