#include "model/sweep.h"

#include <float.h>

const SbSweptValue *sb_sweep_find(SbSweep sweep, const char *param)
{
    for (size_t i = 0; param && i < sweep.count; i++)
        if (strcmp(sweep.items[i].param, param) == 0)
            return &sweep.items[i];
    return NULL;
}

bool sb_sweep_same_params(SbSweep a, SbSweep b)
{
    for (size_t i = 0; i < a.count; i++)
        if (!sb_sweep_find(b, a.items[i].param))
            return false;
    return a.count == b.count;
}

bool sb_sweep_equal(SbSweep a, SbSweep b)
{
    for (size_t i = 0; i < a.count; i++) {
        const SbSweptValue *other = sb_sweep_find(b, a.items[i].param);
        if (!other || other->value != a.items[i].value)
            return false;
    }
    return a.count == b.count;
}

uint32_t sb_sweep_sm_count(SbSweep sweep)
{
    const SbSweptValue *swept = sb_sweep_find(sweep, SB_SWEPT_SM_COUNT);
    return swept ? (uint32_t)CLAMP(swept->value, 0, UINT32_MAX) : 0;
}

const char *sb_swept_value_text(SbPool *pool, double value)
{
    const char *text = sb_pool_printf(pool, "%.*g", DBL_DIG, value);
    return g_ascii_strtod(text, NULL) == value ? text : sb_pool_printf(pool, "%.*g", DBL_DECIMAL_DIG, value);
}

const char *sb_sweep_text(SbPool *pool, SbSweep sweep)
{
    const char *text = NULL;
    for (size_t i = 0; i < sweep.count; i++)
        text = sb_pool_printf(pool, "%s%s%s=%s", text ? text : "", text ? ", " : "", sweep.items[i].param,
                              sb_swept_value_text(pool, sweep.items[i].value));
    return text;
}
