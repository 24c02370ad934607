/* What is known of each element type. An element travels as its bits, in the low end of a uint64_t. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/element.h"

typedef struct {
    const char *name;
    unsigned size;
    bool is_signed;
    unsigned fraction_bits; /* stored bits of the significand; 0 for an integer */
} SbTypeInfo;

const SbTypeInfo *sb_type_info(SbType type);
/* Ignores letter case. */
bool sb_type_parse(const char *name, SbType *type);
bool sb_type_is_float(SbType type);

uint64_t sb_element_get(SbType type, const void *array, size_t index);
void sb_element_set(SbType type, void *array, size_t index, uint64_t bits);
double sb_element_value(SbType type, uint64_t bits);
/* The float of `type` nearest to `value`, ties to even. For want of an infinity, e4m3 saturates. */
uint64_t sb_float_bits(SbType type, double value);
/* Decimal text that identifies the element. The caller frees it. */
char *sb_element_text(SbType type, uint64_t bits);
