/* Seeded operands for the probes. */
#include "wgmma/probe.h"

const char *const case_names[] = {
    [CASE_EXACT] = "exact",
    [CASE_ODD_LAYOUT] = "odd layout",
    [CASE_REAL] = "real",
    [CASE_WIDE] = "wide",
    [CASE_TINY] = "tiny",
    [CASE_HUGE] = "huge",
    [CASE_SKEWED] = "skewed",
    [CASE_SPECIAL] = "special",
    [CASE_ZEROS] = "zeros",
    [CASE_TIES] = "ties",
    [CASE_SPARE_BITS] = "spare bits",
};

typedef enum { ROLE_A, ROLE_B, ROLE_D } Role;

typedef struct {
    const SbWgmmaOp *op;
    Case which;
    uint64_t state;
} Source;

/* A linear congruential generator, since GRand would take most of the test's time. */
static uint32_t random_word(Source *source)
{
    source->state = source->state * 6364136223846793005U + 1442695040888963407U;
    return source->state >> 32;
}

static uint32_t below(Source *source, uint32_t limit)
{
    return (uint64_t)random_word(source) * limit >> 32;
}

static int bias(const SbScalar *type)
{
    return (1 << (type->exponent_bits - 1)) - 1;
}

/* A finite number whose exponent is within `spread` of `center`, or as near as its type allows. */
static uint32_t number_near(Source *source, const SbScalar *type, int center, int spread)
{
    int field = center + bias(type) - spread + (int)below(source, 2 * spread + 1);
    uint32_t bits = random_word(source), fraction = bits >> (32 - type->fraction_bits);
    uint32_t largest = sb_scalar_largest(type);
    int top = (int)(largest >> type->fraction_bits);
    uint32_t magnitude =
        field > 0 ? (uint32_t)MIN(field, top) << type->fraction_bits | fraction : fraction >> MIN(-field, 2);
    return MIN(magnitude, largest) | (below(source, 2) ? type->sign : 0);
}

/* 0, or from 1 to 7 in magnitude. */
static uint32_t whole_number(Source *source, const SbScalar *type)
{
    unsigned exponent = below(source, 3);
    uint32_t magnitude = ((bias(type) + exponent) << exponent | below(source, 1 << exponent))
                         << (type->fraction_bits - exponent);
    if (below(source, 8) == 0)
        magnitude = 0;
    return magnitude | (below(source, 2) ? type->sign : 0);
}

static uint32_t special_number(Source *source, const SbScalar *type)
{
    uint32_t infinity = sb_scalar_largest(type) + 1, sign = below(source, 2) ? type->sign : 0;
    switch (below(source, 128)) {
    case 0:
        return sign | (infinity + below(source, type->sign - infinity));
    case 1:
    case 2:
        return sign | infinity;
    default:
        return below(source, 4) ? number_near(source, type, 0, 3) : sign;
    }
}

static uint32_t tiny_number(Source *source, const SbScalar *type, Role role)
{
    int limit = bias(source->op->d);
    if (role != ROLE_D)
        return number_near(source, type, MAX(-limit / 2 - 10, -bias(type)), 8);
    uint32_t number = number_near(source, type, -limit, 3);
    return below(source, 2) ? number >> 8 : number;
}

static uint32_t float_element(Source *source, const SbScalar *type, Role role)
{
    int limit = bias(source->op->d);
    switch (source->which) {
    case CASE_REAL:
        return number_near(source, type, 0, role == ROLE_D ? 8 : 3);
    case CASE_WIDE:
        return below(source, 3) ? number_near(source, type, 0, bias(type) + 1) : 0;
    case CASE_TINY:
        return below(source, 2) ? tiny_number(source, type, role) : 0;
    case CASE_TIES:
        if (role == ROLE_D || below(source, 3))
            return 0;
        if (below(source, 2))
            return 1 << below(source, 3);
        return number_near(source, type, -(limit + source->op->d->fraction_bits) / 2, 1) & UINT32_MAX
                                                                                               << type->fraction_bits;
    case CASE_HUGE:
        return number_near(source, type, role == ROLE_D ? limit - 1 : MIN(limit / 2 - 1, bias(type)), 2);
    case CASE_SKEWED:
        return number_near(source, type, role == ROLE_A ? -bias(type) : role == ROLE_B ? bias(type) - 2 : -6, 3);
    case CASE_SPECIAL:
        return special_number(source, type);
    case CASE_ZEROS:
        if (role == ROLE_B)
            return whole_number(source, type) & ~type->sign;
        return role == ROLE_A || below(source, 2) ? type->sign : 0;
    default:
        return whole_number(source, type);
    }
}

static uint32_t integer_word(Source *source, Role role)
{
    /* Close enough to the limits that a sum may cross one and come back. */
    if (role == ROLE_D && (source->which == CASE_HUGE || source->which == CASE_SPECIAL)) {
        uint32_t reach = source->op->a->bits == 1 ? 1 << 7 : source->which == CASE_HUGE ? 1 << 20 : 1 << 16;
        return INT32_MAX - reach + below(source, 2 * reach);
    }
    return random_word(source);
}

static void fill(Source *source, Role role, uint32_t *words, size_t count)
{
    const SbScalar *type = role == ROLE_A ? source->op->a : role == ROLE_B ? source->op->b : source->op->d;
    for (size_t i = 0; i < count; i++) {
        words[i] = 0;
        if (!sb_scalar_is_float(type))
            words[i] = integer_word(source, role);
        else if (type->bits == 19) /* the rest of a tf32 must not count */
            words[i] = below(source, 1 << 13);
        for (unsigned used = type->bits; sb_scalar_is_float(type) && used <= 32; used += type->bits)
            words[i] |= float_element(source, type, role) << (32 - used);
    }
}

/* Probes with the same types share their shared memory, and read different parts of it. */
static const uint8_t *shared_contents(const SbWgmmaOp *op, Case which)
{
    static GHashTable *contents;
    if (!contents)
        contents = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree char *key = g_strdup_printf("%s %s %s %s", op->d->name, op->a->name, op->b->name, case_names[which]);
    uint32_t *words = g_hash_table_lookup(contents, key);
    if (!words) {
        Source source = {op, which, g_str_hash(key)};
        words = g_malloc(SHARED_SIZE);
        fill(&source, ROLE_A, words, A_REGION_SIZE / 4);
        fill(&source, ROLE_B, words + A_REGION_SIZE / 4, (SHARED_SIZE - A_REGION_SIZE) / 4);
        g_hash_table_insert(contents, g_steal_pointer(&key), words);
    }
    return (const uint8_t *)words;
}

/* In units of 16 bytes. The limits keep any matrix within its region, though its atoms may overlap. */
static uint64_t random_descriptor(Source *source, unsigned region_start, unsigned region_end, unsigned lines)
{
    static const unsigned widths[] = {1, 8, 4, 2};
    uint64_t mode = below(source, 4), atom = 8 * (uint64_t)widths[mode];
    unsigned limit = ((region_end - region_start) / 16 - 384) / (lines / 8 + 2);
    uint64_t start = region_start / 16 + below(source, 256), leading = below(source, limit),
             stride = below(source, limit);
    uint64_t base_offset = mode ? below(source, 8) : 0, spare = 0;
    if (source->which == CASE_SPARE_BITS) {
        spare = (uint64_t)(random_word(source) & 0x3fffc000) << 32; /* with the base offset */
        spare |= random_word(source) & 0xc000c000;
    } else if (source->which != CASE_ODD_LAYOUT) {
        start -= start % atom;
        leading -= leading % atom;
        stride = atom * (1 + below(source, 64 / atom));
        base_offset = 0;
    }
    return start | leading << 16 | stride << 32 | base_offset << 49 | mode << 62 | spare;
}

static uint32_t random_metadata(Source *source)
{
    uint32_t word = 0;
    for (int i = 0; i < 8; i++) {
        uint32_t first = below(source, 4), second = (first + 1 + below(source, 3)) % 4;
        word = word << 4 | (source->op->a->bits != 19 ? second << 2 | first : first % 2 ? 0xe : 0x4);
    }
    return word;
}

const uint8_t *probe_operands(const Probe *probe, Case which, Operands *operands)
{
    Source source = {&probe->op, which, (uint64_t)g_str_hash(probe->name) * CASE_COUNT + which};
    operands->a_descriptor = random_descriptor(&source, 0, A_REGION_SIZE, 64);
    operands->b_descriptor = random_descriptor(&source, A_REGION_SIZE, SHARED_SIZE, probe->op.n);
    operands->scale_d = below(&source, 4) != 0;
    for (int thread = 0; thread < THREADS; thread++)
        operands->metadata[thread] = random_metadata(&source);
    for (int i = 0; i < SB_WGMMA_A_REGISTERS; i++)
        fill(&source, ROLE_A, operands->a[i], THREADS);
    for (int i = 0; i < probe->op.accumulator_count; i++)
        fill(&source, ROLE_D, operands->d[i], THREADS);
    return shared_contents(&probe->op, which);
}
