/* An element is close if abs(got - want) <= atol + rtol * abs(want), or if it is within `ulp`.
 * Device code includes this header too. */
#pragma once

#include <stdint.h>

typedef struct {
    double atol, rtol;
    uint64_t ulp;
} SbTolerance;
