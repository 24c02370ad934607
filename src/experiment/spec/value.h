/* A number as Python has it: an exact integer or a double. */
#pragma once

#include "base/types.h"

/* Wide enough for every i64 and every u64, which are the integers allowed. */
typedef __int128 SbInteger;

typedef struct {
    union {
        SbInteger integer;
        double real;
    };
    bool is_real;
} SbValue;

typedef struct {
    char text[32];
} SbValueText;

static inline SbValue sb_value_integer(SbInteger integer)
{
    return (SbValue){.integer = integer};
}

static inline SbValue sb_value_real(double real)
{
    return (SbValue){.real = real, .is_real = true};
}

static inline double sb_value_double(SbValue value)
{
    if (value.is_real)
        return value.real;
    return value.integer < 0 ? (double)(int64_t)value.integer : (double)(uint64_t)value.integer;
}

static inline bool sb_value_is_true(SbValue value)
{
    return value.is_real ? value.real != 0 : value.integer != 0;
}

/* False if it has a fraction, or lies outside the 64-bit integers. */
static inline bool sb_value_whole(SbValue value, SbInteger *whole)
{
    if (!value.is_real) {
        *whole = value.integer;
        return true;
    }
    if (!(value.real >= -0x1p63 && value.real < 0x1p64))
        return false;
    *whole = value.real < 0 ? (SbInteger)(int64_t)value.real : (SbInteger)(uint64_t)value.real;
    return sb_value_double(sb_value_integer(*whole)) == value.real;
}

/* A float type rounds. False if an integer type cannot hold the value exactly. */
static inline bool sb_value_bits(SbValue value, SbType type, uint64_t *bits)
{
    const SbTypeInfo *info = sb_type_info(type);
    if (info->fraction_bits) {
        *bits = sb_float_bits(type, sb_value_double(value));
        return true;
    }
    SbInteger whole, span = (SbInteger)1 << (8 * info->size), least = info->is_signed ? -span / 2 : 0;
    if (!sb_value_whole(value, &whole) || whole < least || whole >= least + span)
        return false;
    *bits = (uint64_t)(whole & (span - 1));
    return true;
}

/* Short decimal text that identifies it; a whole number has no point. */
SbValueText sb_value_text(SbValue value);
