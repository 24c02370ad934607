/* One table per struct says how it looks in JSON, so that writing and reading cannot drift apart. */
#pragma once

#include <jansson.h>

#include "base/digest.h"
#include "base/error.h"
#include "base/pool.h"

typedef struct {
    SbPool *pool;     /* owns what is read */
    GPtrArray *blobs; /* GBytes that travel beside the JSON, which holds their indices; NULL leaves them out */
} SbCodec;

typedef struct SbShape SbShape;

typedef enum {
    SB_FIELD_VALUE,
    SB_FIELD_POINTER, /* left out when NULL */
    SB_FIELD_ARRAY,   /* a pointer, and a size_t at `count_offset` */
    SB_FIELD_FIXED,   /* an array within the struct, of as many items as `count_offset` says */
    SB_FIELD_INLINE,  /* a struct whose fields stand among its parent's */
} SbFieldKind;

typedef struct {
    const char *name;
    const SbShape *shape;
    size_t offset;
    SbFieldKind kind;
    size_t count_offset;
} SbField;

struct SbShape {
    size_t size;
    /* May return NULL to leave the value out. */
    json_t *(*write)(const SbShape *shape, const void *value, SbCodec *codec);
    /* A missing field stays zero, and an unknown one is ignored. */
    bool (*read)(const SbShape *shape, const json_t *json, void *value, SbCodec *codec, GError **error);
    const SbField *fields;    /* of a struct */
    const char *const *names; /* of an enum's values, or of flags */
    size_t count;
};

extern const SbShape sb_shape_bool, sb_shape_int, sb_shape_u32, sb_shape_u64, sb_shape_i64, sb_shape_double,
    sb_shape_string, sb_shape_digest, sb_shape_bytes;

json_t *sb_shape_write(const SbShape *shape, const void *value, SbCodec *codec);
bool sb_shape_read(const SbShape *shape, const json_t *json, void *value, SbCodec *codec, GError **error);

/* For the macros below. */
json_t *sb_struct_write(const SbShape *shape, const void *value, SbCodec *codec);
bool sb_struct_read(const SbShape *shape, const json_t *json, void *value, SbCodec *codec, GError **error);
json_t *sb_enum_write(const SbShape *shape, const void *value, SbCodec *codec);
bool sb_enum_read(const SbShape *shape, const json_t *json, void *value, SbCodec *codec, GError **error);
json_t *sb_flags_write(const SbShape *shape, const void *value, SbCodec *codec);
bool sb_flags_read(const SbShape *shape, const json_t *json, void *value, SbCodec *codec, GError **error);

/* clang-format off */
#define SB_STRUCT_SHAPE(Type, fields) {sizeof(Type), sb_struct_write, sb_struct_read, fields, NULL, G_N_ELEMENTS(fields)}
#define SB_ENUM_SHAPE(names) {sizeof(int), sb_enum_write, sb_enum_read, NULL, names, G_N_ELEMENTS(names)}
/* An array of bool, as an object with one key per name. */
#define SB_FLAGS_SHAPE(names) {G_N_ELEMENTS(names), sb_flags_write, sb_flags_read, NULL, names, G_N_ELEMENTS(names)}

#define SB_SCALAR_SHAPE(value) _Generic((value), \
    bool: &sb_shape_bool, int: &sb_shape_int, uint32_t: &sb_shape_u32, uint64_t: &sb_shape_u64, \
    int64_t: &sb_shape_i64, double: &sb_shape_double, const char *: &sb_shape_string, SbDigest: &sb_shape_digest, \
    GBytes *: &sb_shape_bytes)

#define SB_SCALAR(Type, member) {#member, SB_SCALAR_SHAPE(((Type *)0)->member), offsetof(Type, member), SB_FIELD_VALUE, 0}
#define SB_VALUE(Type, member, shape) SB_NAMED_VALUE(#member, Type, member, shape)
#define SB_NAMED_VALUE(name, Type, member, shape) {name, &(shape), offsetof(Type, member), SB_FIELD_VALUE, 0}
#define SB_POINTER(Type, member, shape) {#member, &(shape), offsetof(Type, member), SB_FIELD_POINTER, 0}
#define SB_INLINED(Type, member, shape) {#member, &(shape), offsetof(Type, member), SB_FIELD_INLINE, 0}
#define SB_ARRAY(Type, member, count, shape) SB_NAMED_ARRAY(#member, Type, member, count, shape)
#define SB_FIXED_ARRAY(Type, member, shape) \
    {#member, &(shape), offsetof(Type, member), SB_FIELD_FIXED, G_N_ELEMENTS(((Type *)0)->member)}
#define SB_NAMED_ARRAY(name, Type, member, count, shape) \
    {name, &(shape), offsetof(Type, member), SB_FIELD_ARRAY, offsetof(Type, count)}
/* clang-format on */
