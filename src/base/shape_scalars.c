/* Numbers, text, digests and blobs. What a JSON number cannot hold (2^63 and above, inf, nan) is written as text. */
#include <inttypes.h>
#include <math.h>

#include "base/shape.h"

#define WRITER(name) json_t *name(G_GNUC_UNUSED const SbShape *shape, const void *value, G_GNUC_UNUSED SbCodec *codec)
#define READER(name)                                                                                             \
    bool name(G_GNUC_UNUSED const SbShape *shape, const json_t *json, void *value, G_GNUC_UNUSED SbCodec *codec, \
              GError **error)

static WRITER(write_bool)
{
    return json_boolean(*(const bool *)value);
}

static READER(read_bool)
{
    *(bool *)value = json_is_true(json);
    return json_is_boolean(json) || sb_fail(error, SB_NOWHERE, "expected true or false");
}

static WRITER(write_signed)
{
    return json_integer(shape->size == sizeof(int) ? *(const int *)value : *(const int64_t *)value);
}

static READER(read_signed)
{
    json_int_t number = json_integer_value(json);
    if (!json_is_integer(json) || (shape->size == sizeof(int) && number != (int)number))
        return sb_fail(error, SB_NOWHERE, "expected an integer of %zu bits", 8 * shape->size);
    memcpy(value, &number, shape->size);
    return true;
}

static WRITER(write_unsigned)
{
    uint64_t number = 0;
    memcpy(&number, value, shape->size);
    return number <= INT64_MAX ? json_integer((json_int_t)number) : json_sprintf("%" PRIu64, number);
}

static READER(read_unsigned)
{
    guint64 number = json_integer_value(json), most = UINT64_MAX >> (64 - 8 * shape->size);
    bool fits = json_is_string(json) ? g_ascii_string_to_unsigned(json_string_value(json), 10, 0, most, &number, NULL)
                                     : json_is_integer(json) && number <= MIN(most, INT64_MAX);
    if (!fits)
        return sb_fail(error, SB_NOWHERE, "expected a count of %zu bits", 8 * shape->size);
    memcpy(value, &number, shape->size);
    return true;
}

static WRITER(write_double)
{
    double number = *(const double *)value;
    return isfinite(number) ? json_real(number) : json_sprintf("%g", number);
}

static READER(read_double)
{
    double *number = value;
    *number = json_is_string(json) ? g_ascii_strtod(json_string_value(json), NULL) : json_number_value(json);
    return json_is_number(json) || !isfinite(*number) || sb_fail(error, SB_NOWHERE, "expected a number");
}

static WRITER(write_string)
{
    const char *text = *(const char *const *)value;
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    return json_string(valid);
}

static READER(read_string)
{
    *(const char **)value = sb_pool_strdup(codec->pool, json_string_value(json));
    return json_is_string(json) || sb_fail(error, SB_NOWHERE, "expected text");
}

static WRITER(write_digest)
{
    SbDigest digest = *(const SbDigest *)value;
    return digest.high || digest.low ? json_string(sb_digest_text(digest).text) : NULL;
}

static READER(read_digest)
{
    return (json_is_string(json) && sb_digest_parse(json_string_value(json), value)) ||
           sb_fail(error, SB_NOWHERE, "expected 32 hexadecimal digits");
}

static WRITER(write_bytes)
{
    GBytes *bytes = *(GBytes *const *)value;
    if (!bytes || !codec->blobs)
        return NULL;
    unsigned index;
    if (!g_ptr_array_find(codec->blobs, bytes, &index)) {
        index = codec->blobs->len;
        g_ptr_array_add(codec->blobs, bytes);
    }
    return json_integer(index);
}

static READER(read_bytes)
{
    size_t index = json_integer_value(json);
    if (!codec->blobs || index >= codec->blobs->len)
        return sb_fail(error, SB_NOWHERE, "refers to data that did not come with it");
    *(GBytes **)value = g_ptr_array_index(codec->blobs, index);
    return true;
}

const SbShape sb_shape_bool = {.size = sizeof(bool), .write = write_bool, .read = read_bool};
const SbShape sb_shape_int = {.size = sizeof(int), .write = write_signed, .read = read_signed};
const SbShape sb_shape_i64 = {.size = sizeof(int64_t), .write = write_signed, .read = read_signed};
const SbShape sb_shape_u32 = {.size = sizeof(uint32_t), .write = write_unsigned, .read = read_unsigned};
const SbShape sb_shape_u64 = {.size = sizeof(uint64_t), .write = write_unsigned, .read = read_unsigned};
const SbShape sb_shape_double = {.size = sizeof(double), .write = write_double, .read = read_double};
const SbShape sb_shape_string = {.size = sizeof(char *), .write = write_string, .read = read_string};
const SbShape sb_shape_digest = {.size = sizeof(SbDigest), .write = write_digest, .read = read_digest};
const SbShape sb_shape_bytes = {.size = sizeof(GBytes *), .write = write_bytes, .read = read_bytes};
