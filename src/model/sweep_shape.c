#include <math.h>

#include "model/shapes.h"
#include "model/sweep.h"

static json_t *write_number(double value)
{
    return value == floor(value) && fabs(value) <= 0x1p53 ? json_integer((json_int_t)value) : json_real(value);
}

static json_t *write_sweep(G_GNUC_UNUSED const SbShape *shape, const void *value, G_GNUC_UNUSED SbCodec *codec)
{
    const SbSweep *sweep = value;
    json_t *object = sweep->count ? json_object() : NULL;
    for (size_t i = 0; i < sweep->count; i++)
        json_object_set_new(object, sweep->items[i].param, write_number(sweep->items[i].value));
    return object;
}

static bool read_sweep(G_GNUC_UNUSED const SbShape *shape, const json_t *json, void *value, SbCodec *codec,
                       GError **error)
{
    SbSweep *sweep = value;
    if (!json_is_object(json) || json_object_size(json) > SB_MOST_SWEPT)
        return sb_fail(error, SB_NOWHERE, "expected an object with up to %d params", SB_MOST_SWEPT);
    const char *param;
    json_t *number;
    json_object_foreach ((json_t *)json, param, number) {
        if (!json_is_number(number))
            return sb_fail(error, SB_NOWHERE, "expected a number for each param");
        *SB_APPEND(codec->pool, sweep->items, sweep->count) =
            (SbSweptValue){sb_pool_strdup(codec->pool, param), json_number_value(number)};
    }
    return true;
}

/* A sweep repeats no value, so two equal ones mean that the finding has none. */
static json_t *write_pair(G_GNUC_UNUSED const SbShape *shape, const void *value, G_GNUC_UNUSED SbCodec *codec)
{
    const double *pair = value;
    return pair[0] == pair[1] ? NULL : json_pack("[oo]", write_number(pair[0]), write_number(pair[1]));
}

static bool read_pair(G_GNUC_UNUSED const SbShape *shape, const json_t *json, void *value, G_GNUC_UNUSED SbCodec *codec,
                      GError **error)
{
    double *pair = value;
    return json_unpack((json_t *)json, "[FF!]", &pair[0], &pair[1]) == 0 ||
           sb_fail(error, SB_NOWHERE, "expected two numbers");
}

const SbShape sb_shape_sweep = {.size = sizeof(SbSweep), .write = write_sweep, .read = read_sweep};
const SbShape sb_shape_swept_pair = {.size = 2 * sizeof(double), .write = write_pair, .read = read_pair};
