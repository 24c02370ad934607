/* The arithmetic of atom and red. Bits above the element's size may hold anything, and the result has none. */
#include "sim/isa/catalog.h"
#include "sim/isa/rule.h"

#define OPERATION(name, Type, expression)                                                  \
    static uint64_t name(uint64_t old_bits, uint64_t b_bits, uint64_t c_bits)              \
    {                                                                                      \
        G_GNUC_UNUSED const Type old = (Type)old_bits, b = (Type)b_bits, c = (Type)c_bits; \
        return (uint64_t)(expression) & (UINT64_MAX >> (64 - 8 * sizeof(Type)));           \
    }

static uint32_t f16_sum(uint32_t a, uint32_t b)
{
    return f16_narrow(f16_widen(a) + f16_widen(b));
}

static uint32_t bf16_sum(uint32_t a, uint32_t b)
{
    return bf16_narrow(bf16_widen(a) + bf16_widen(b));
}

static uint32_t f16_extreme(uint32_t flags, uint32_t a, uint32_t b)
{
    return f16_narrow(
        as_f32(f32_extreme(&(SbModifiers){.flags = flags}, f32_bits(f16_widen(a)), f32_bits(f16_widen(b)))));
}

static uint32_t bf16_extreme(uint32_t flags, uint32_t a, uint32_t b)
{
    return bf16_narrow(as_f32(f32_extreme(&(SbModifiers){.flags = flags}, a << 16, b << 16)));
}

/* Passes on the first NaN, with the bits of `quiet` set. */
static uint64_t f64_sum(uint64_t a, uint64_t b, uint64_t quiet)
{
    if (f64_is_nan(a) || f64_is_nan(b))
        return (f64_is_nan(a) ? a : b) | quiet;
    uint64_t sum = f64_bits(as_f64(a) + as_f64(b));
    return f64_is_nan(sum) ? SB_F64_NAN : sum;
}

OPERATION(add32, uint32_t, old + b)
OPERATION(add64, uint64_t, old + b)
OPERATION(and32, uint32_t, (old & b))
OPERATION(and64, uint64_t, (old & b))
OPERATION(or32, uint32_t, old | b)
OPERATION(or64, uint64_t, old | b)
OPERATION(xor32, uint32_t, old ^ b)
OPERATION(xor64, uint64_t, old ^ b)
OPERATION(min_s32, int32_t, MIN(old, b))
OPERATION(min_u32, uint32_t, MIN(old, b))
OPERATION(min_s64, int64_t, MIN(old, b))
OPERATION(min_u64, uint64_t, MIN(old, b))
OPERATION(max_s32, int32_t, MAX(old, b))
OPERATION(max_u32, uint32_t, MAX(old, b))
OPERATION(max_s64, int64_t, MAX(old, b))
OPERATION(max_u64, uint64_t, MAX(old, b))
OPERATION(increment, uint32_t, old >= b ? 0 : old + 1)
OPERATION(decrement, uint32_t, old == 0 || old > b ? b : old - 1)
OPERATION(exchange32, uint32_t, b)
OPERATION(exchange64, uint64_t, b)
OPERATION(cas16, uint16_t, old == b ? c : old)
OPERATION(cas32, uint32_t, old == b ? c : old)
OPERATION(cas64, uint64_t, old == b ? c : old)
OPERATION(add_f32, uint32_t, f32_result(as_f32(old) + as_f32(b)))
OPERATION(add_f32_flushing, uint32_t, f32_flush(1, f32_result(as_f32(f32_flush(1, old)) + as_f32(f32_flush(1, b)))))
OPERATION(add_f64, uint64_t, f64_sum(old, b, SB_F64_QUIET))
OPERATION(add_f64_global, uint64_t, f64_sum(b, old, 0))
OPERATION(add_f16, uint16_t, f16_sum(old, b))
OPERATION(add_bf16, uint16_t, bf16_sum(old, b))
OPERATION(add_f16x2, uint32_t, pair(f16_sum(old, b), f16_sum(old >> 16, b >> 16)))
OPERATION(add_bf16x2, uint32_t, pair(bf16_sum(old, b), bf16_sum(old >> 16, b >> 16)))
OPERATION(min_f16, uint16_t, f16_extreme(0, old, b))
OPERATION(min_f16x2, uint32_t, pair(f16_extreme(0, old, b), f16_extreme(0, old >> 16, b >> 16)))
OPERATION(min_bf16, uint16_t, bf16_extreme(0, old, b))
OPERATION(min_bf16x2, uint32_t, pair(bf16_extreme(0, old, b), bf16_extreme(0, old >> 16, b >> 16)))
OPERATION(max_f16, uint16_t, f16_extreme(SB_MAXIMUM, old, b))
OPERATION(max_f16x2, uint32_t, pair(f16_extreme(SB_MAXIMUM, old, b), f16_extreme(SB_MAXIMUM, old >> 16, b >> 16)))
OPERATION(max_bf16, uint16_t, bf16_extreme(SB_MAXIMUM, old, b))
OPERATION(max_bf16x2, uint32_t, pair(bf16_extreme(SB_MAXIMUM, old, b), bf16_extreme(SB_MAXIMUM, old >> 16, b >> 16)))

typedef uint64_t Operation(uint64_t old, uint64_t b, uint64_t c);

static const struct {
    const char *pattern;
    Operation *apply;
    Operation *apply_global; /* where it differs */
    bool commutes;
} rules[] = {
    {"atom add s32|u32", add32, .commutes = true},
    {"atom add u64", add64, .commutes = true},
    {"atom and b32", and32, .commutes = true},
    {"atom and b64", and64, .commutes = true},
    {"atom or b32", or32, .commutes = true},
    {"atom or b64", or64, .commutes = true},
    {"atom xor b32", xor32, .commutes = true},
    {"atom xor b64", xor64, .commutes = true},
    {"atom min s32", min_s32, .commutes = true},
    {"atom min u32", min_u32, .commutes = true},
    {"atom min s64", min_s64, .commutes = true},
    {"atom min u64", min_u64, .commutes = true},
    {"atom max s32", max_s32, .commutes = true},
    {"atom max u32", max_u32, .commutes = true},
    {"atom max s64", max_s64, .commutes = true},
    {"atom max u64", max_u64, .commutes = true},
    {"atom inc u32", increment, .commutes = true}, /* given one limit, which is how they are used */
    {"atom dec u32", decrement, .commutes = true},
    {"atom exch b32", .apply = exchange32},
    {"atom exch b64", .apply = exchange64},
    {"atom cas b16", .apply = cas16},
    {"atom cas b32", .apply = cas32},
    {"atom cas b64", .apply = cas64},
    {"atom add f32", add_f32, .apply_global = add_f32_flushing},
    {"atom add f64", add_f64, .apply_global = add_f64_global},
    {"atom add noftz f16", .apply = add_f16},
    {"atom add noftz bf16", .apply = add_bf16},
    {"atom add noftz f16x2", .apply = add_f16x2},
    {"atom add noftz bf16x2", .apply = add_bf16x2},
    /* atom and red have these only as vectors, with .noftz; a bulk reduction leaves that word out. */
    {"atom min [noftz] f16", min_f16, .commutes = true},
    {"atom min [noftz] bf16", min_bf16, .commutes = true},
    {"atom min [noftz] f16x2", min_f16x2, .commutes = true},
    {"atom min [noftz] bf16x2", min_bf16x2, .commutes = true},
    {"atom max [noftz] f16", max_f16, .commutes = true},
    {"atom max [noftz] bf16", max_bf16, .commutes = true},
    {"atom max [noftz] f16x2", max_f16x2, .commutes = true},
    {"atom max [noftz] bf16x2", max_bf16x2, .commutes = true},
};

bool sb_atomic_decode(const char *mnemonic, bool global, SbAtomicOp *op)
{
    SbMnemonic parsed;
    if (!sb_mnemonic_parse(mnemonic, "relaxed|acquire|release|acq_rel|cta|cluster|gpu|sys|global|shared|L2|v2|v4|v8",
                           &parsed))
        return false;
    if (sb_word_is(&parsed.words[0], "red"))
        parsed.words[0] = (SbWord){.text = "atom", .length = strlen("atom")};
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        if (!sb_mnemonic_matches(&parsed, rules[i].pattern))
            continue;
        const SbScalar *type = sb_mnemonic_modifiers(&parsed).types[0];
        *op = (SbAtomicOp){
            .apply = global && rules[i].apply_global ? rules[i].apply_global : rules[i].apply,
            .size = type->bits * type->count / 8,
            .is_float = sb_scalar_is_float(type) && !rules[i].commutes,
            .commutes = rules[i].commutes,
        };
        return true;
    }
    return false;
}

void sb_atomic_list(GPtrArray *mnemonics)
{
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
        sb_pattern_expand(rules[i].pattern, mnemonics);
}
