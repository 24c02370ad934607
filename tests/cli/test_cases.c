#include "cli/cases.h"
#include "support/command.h"

static void the_simulator_gives_the_cases_their_labels(void)
{
    check_cases("sim");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(the_simulator_gives_the_cases_their_labels);
    return g_test_run();
}
