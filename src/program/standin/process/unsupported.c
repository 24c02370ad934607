#include <cuda.h>
#include <string.h>

#include "program/standin/process/connection.h"
#include "program/standin/process/stack.h"

int sb_standin_unsupported(const char *what)
{
    sb_standin_ask(&(SbExchange){
        .request = {.ask = SB_ASK_UNSUPPORTED, .stack = sb_standin_stack(), .payload_size = strlen(what) + 1},
        .payload = what});
    return CUDA_ERROR_NOT_SUPPORTED;
}
