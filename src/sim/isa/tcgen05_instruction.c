/* Reads and checks the instruction descriptor of a tcgen05.mma (PTX ISA, "Instruction descriptor"). */
#include "sim/isa/tcgen05_parts.h"

enum { MOST_N = 256, ROW_BITS = 32 * SB_TCGEN05_ROW_COLUMNS };

/* Where each field starts. Those of B follow those of A, unless they are listed. */
enum {
    SELECTOR = 0,
    SPARSE = 2,
    SATURATE = 3,
    D_TYPE = 4,
    B_SCALE_ID = 4,
    A_TYPE = 7,
    NEGATE_A = 13,
    TRANSPOSE_A = 15,
    N_EIGHTHS = 17,
    SCALE_TYPE = 23,
    M_SIXTEENTHS = 24,
    A_SCALE_ID = 29,
    K_IS_96 = 31,
};

#define RESERVED_UNSCALED 0x20800040U
#define RESERVED_SCALED 0x8700004bU

static unsigned field(const SbTcgen05Plan *plan, unsigned first, unsigned bits)
{
    return plan->operands.instruction >> first & ((1U << bits) - 1);
}

static const SbScalar *type_or_null(const char *name)
{
    return name ? sb_scalar_named(name) : NULL;
}

/* `which` is 0 for A and 1 for B. */
static SbTcgen05Factor read_factor(const SbTcgen05Plan *plan, unsigned which)
{
    const SbTcgen05Kind *kind = plan->op.kind;
    return (SbTcgen05Factor){
        .type = type_or_null(kind->factors[field(plan, A_TYPE + 3 * which, 3)]),
        .slice.depth = (ROW_BITS << (which && plan->op.sparse)) / kind->element_bits,
        .slice.element_bits = kind->element_bits,
        .slice.mn_major = field(plan, TRANSPOSE_A + which, 1),
        .negated = field(plan, NEGATE_A + which, 1),
        .first_scale = plan->op.scale_count ? field(plan, which ? B_SCALE_ID : A_SCALE_ID, 2) : 0,
    };
}

static const char *read_types(SbTcgen05Plan *plan)
{
    SbTcgen05Product *product = &plan->product;
    const SbTcgen05Factor *a = &product->a, *b = &product->b;
    product->a = read_factor(plan, 0);
    product->b = read_factor(plan, 1);
    product->d = type_or_null(plan->op.kind->accumulators[plan->op.scale_count ? 0 : field(plan, D_TYPE, 2)]);
    product->saturates = field(plan, SATURATE, 1);
    if (!a->type || !b->type || !product->d)
        return "the instruction descriptor gives a type that this .kind does not have";
    if (product->d->bits == 16 && (a->type->exponent_bits == 8 || b->type->exponent_bits == 8))
        return "the instruction descriptor gives bf16 factors an f16 accumulator";
    /* PTX ISA, "Transpose and Negate operations". */
    if (!sb_scalar_is_float(product->d) && (a->negated || b->negated))
        return "the instruction descriptor negates a matrix of integers";
    if (a->slice.element_bits == 4 && (a->slice.mn_major || b->slice.mn_major))
        return "the instruction descriptor transposes a matrix of .kind::mxf4 or .kind::mxf4nvf4";
    if (plan->operands.a_in_tmem && a->slice.mn_major)
        return "the instruction descriptor transposes an A that is in tensor memory";
    return NULL;
}

/* PTX ISA, "Matrix Shape". */
static bool is_valid_m(const SbTcgen05Op *op, unsigned m)
{
    if (m == 128U * op->blocks)
        return true;
    if (op->scale_count)
        return m == 128 && !op->sparse;
    return m == 64U * op->blocks || (m == 32 && op->weight_stationary);
}

static bool is_valid_n(const SbTcgen05Op *op, const SbTcgen05Product *product, unsigned n)
{
    if (op->weight_stationary)
        return n == 64 || n == 128 || (n == MOST_N && !op->sparse);
    bool integers = !sb_scalar_is_float(product->d) && (n > 32 || op->blocks == 2);
    bool transposed_bytes = product->b.slice.mn_major && product->b.slice.element_bits == 8;
    unsigned step = (integers || transposed_bytes ? 16 : 8) * op->blocks;
    return n > 0 && n <= MOST_N && n % step == 0;
}

/* PTX ISA, "Data Path Layout Organization". With fewer rows than lanes, D either leaves half of each warp's lanes
 * unused, or is cut into groups of columns that lie below each other. */
static const char *read_shape(SbTcgen05Plan *plan)
{
    const SbTcgen05Op *op = &plan->op;
    SbTcgen05Product *product = &plan->product;
    unsigned m = field(plan, M_SIXTEENTHS, 5) * 16, n = field(plan, N_EIGHTHS, 6) * 8, rows = m / op->blocks;
    if (!is_valid_m(op, m))
        return "the instruction descriptor gives an M that this form does not have";
    if (!is_valid_n(op, product, n))
        return "the instruction descriptor gives an N that this form does not have";
    product->a.slice.lines = rows;
    product->b.slice.lines = n / op->blocks;
    product->half_lanes = rows == 64 && !op->weight_stationary && (op->blocks == 1 || op->sparse);
    product->columns = product->half_lanes ? n : n * rows / SB_TMEM_LANES;
    return NULL;
}

/* PTX ISA, "Block Scaling for tcgen05.mma.sync". */
static const char *read_scales(SbTcgen05Plan *plan)
{
    SbTcgen05Product *product = &plan->product;
    unsigned count = plan->op.scale_count;
    bool powers_of_two = field(plan, SCALE_TYPE, 1);
    product->scale = sb_scalar_named(powers_of_two ? "ue8m0" : "ue4m3");
    if (!powers_of_two && count != 4)
        return "the instruction descriptor gives ue4m3 scale factors, which need .scale_vec::4X or .block16";
    if (product->a.first_scale % count || product->b.first_scale % count)
        return "the instruction descriptor gives a scale factor ID that is not a multiple of the scale vector's size";
    return NULL;
}

/* PTX ISA, "Sparsity selector". Only the manual's figures, and no other source, place the metadata of the forms that
 * are refused here. */
static const char *read_selector(SbTcgen05Plan *plan)
{
    unsigned selector = field(plan, SELECTOR, 2), column = sb_tmem_place(plan->operands.metadata).column;
    if (selector && plan->op.kind->element_bits <= 8)
        return "the instruction descriptor gives a sparsity selector other than 0 to 8-bit elements";
    if (plan->product.half_lanes)
        return sb_tcgen05_unsupported(plan, "a sparse A with 64 rows in a block is modelled only for .ws");
    if (selector > 1 || column % 2)
        return sb_tcgen05_unsupported(plan,
                                      "sparsity metadata is modelled only at an even column, with selector 0 or 1");
    plan->product.metadata_column = column + selector;
    return NULL;
}

const char *sb_tcgen05_read_instruction(SbTcgen05Plan *plan)
{
    const SbTcgen05Op *op = &plan->op;
    if (op->kind->element_bits == 4 && field(plan, K_IS_96, 1))
        return sb_tcgen05_unsupported(plan, "K = 96 is not modelled");
    if (plan->operands.instruction & (op->scale_count ? RESERVED_SCALED : RESERVED_UNSCALED))
        return "the instruction descriptor has a reserved bit set";
    if (field(plan, SPARSE, 1) != op->sparse)
        return "the instruction descriptor's sparsity bit must be set for .sp, and only for .sp";
    const char *problem = read_types(plan);
    if (!problem)
        problem = read_shape(plan);
    if (!problem && op->scale_count)
        problem = read_scales(plan);
    if (!problem && op->sparse)
        problem = read_selector(plan);
    return problem;
}
