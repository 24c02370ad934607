/* What the Python package calls in the stand-in. None of it connects the process to the device, so a child that is
 * forked afterwards can still use CUDA. */
#include <stdlib.h>
#include <string.h>

#include "program/injected/program/marking.h"
#include "program/standin/process/connection.h"

int cudaGetLastError(void);
/* See SB_ASK_VERDICT. The answer is valid until the next call; NULL if `check` does not judge tests. */
const char *samebits_verdict(const char *question);

void samebits_region_enter(const char *name)
{
    (void)name;
    sb_marking_enter();
}

void samebits_region_leave(void)
{
    sb_marking_leave();
}

const char *samebits_verdict(const char *question)
{
    static char *answer;
    bool had_fault = sb_standin_sticky_error();
    free(answer);
    answer = sb_standin_ask_verdict(question);
    if (answer)
        sb_marking_restart();
    if (answer && had_fault)
        cudaGetLastError();
    return answer;
}
