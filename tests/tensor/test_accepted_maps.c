/* The driver encoded the map of every recorded case, so an experiment must be able to give it too. */
#include "tensor/cases.h"

static void the_rules_accept_what_the_driver_did(void)
{
    unsigned count = 0;
    for (const Family *family = families; family->name; family++)
        for (unsigned index = 0; index < family->count; index++) {
            Case drawn = case_draw(family, index);
            SbMapProblem problem;
            count += drawn.map.rank > 0;
            if (drawn.map.rank && !sb_tensor_map_check(&drawn.map, (uint64_t)drawn.address, &problem)) {
                g_test_message("%s %u: we require %s", family->name, index, problem.text);
                g_test_fail();
            }
        }
    g_test_message("%u maps", count);
    g_assert_cmpuint(count, >, 1000);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/maps/the-rules-accept-what-the-driver-did", the_rules_accept_what_the_driver_did);
    return g_test_run();
}
