/* Finds what a tcgen05 operation reads and writes, in shared memory and in tensor memory. */
#include <glib.h>

#include "sim/isa/tcgen05_parts.h"

enum { WARPS = SB_TMEM_LANES / SB_TMEM_WARP_LANES, MOST_SCALE_D = 15, ADDRESS_MASK = 0x3ffff };

/* The descriptor's code for the 128-byte swizzle that moves 32 bytes at a time. */
enum { WIDE_SWIZZLE = 1 };

/* CUTLASS leaves a scale factor's ID in the top two bits of its address. */
enum { SCALE_ADDRESS_MASK = 0x3fffffff };

/* A zero-column mask descriptor's "Non-Zero Mask" and "Column Shift". */
#define ZERO_COLUMN_EFFECTS UINT64_C(0x3f00008000000000)

/* PTX ISA, "Shared Memory Layout and Swizzling": these atoms have 4 rows of 128 bytes, not 8. */
static size_t list_wide_swizzle(const SbSharedMatrix *matrix, const SbMatrixSlice *slice, uint32_t *addresses)
{
    size_t count = 0;
    for (uint32_t k = 0; k < slice->depth; k++) {
        uint32_t row = matrix->start + k / 4 * matrix->stride_offset + k % 4 * 128;
        for (uint32_t offset = 0; offset < slice->lines * slice->element_bits / 8U; offset += SB_MATRIX_CHUNK_SIZE) {
            uint32_t address = row + offset / 128 * matrix->leading_offset + offset % 128;
            addresses[count++] = (address ^ (address >> 2 & 0x60)) & ADDRESS_MASK;
        }
    }
    return count;
}

/* PTX ISA, "Shared memory descriptor". */
static const char *add_chunks(SbTcgen05Plan *plan, uint64_t descriptor, const SbMatrixSlice *slice)
{
    static const uint8_t swizzles[8] = {[WIDE_SWIZZLE] = 128, [2] = 128, [4] = 64, [6] = 32};
    unsigned mode = descriptor >> 61;
    SbSharedMatrix matrix = {
        .start = (descriptor & 0x3fff) << 4,
        .leading_offset = (descriptor >> 16 & 0x3fff) << 4,
        .stride_offset = (descriptor >> 32 & 0x3fff) << 4,
        .base_offset = descriptor >> 49 & 7,
        .swizzle = swizzles[mode],
    };
    bool wide = mode == WIDE_SWIZZLE;
    if (mode && !matrix.swizzle)
        return "the matrix descriptor has an invalid swizzling mode";
    /* The manual also fixes bit 46 at 1, but earlier versions of Triton leave it 0, as for Hopper. */
    if (descriptor >> 47 & 3 || descriptor >> 53 & 0xff)
        return "the matrix descriptor has a bit set that must be 0";
    if (matrix.base_offset && !matrix.swizzle)
        return "the matrix descriptor has a base offset but no swizzle";
    /* PTX ISA, "Valid Combinations of Type-Size, Major-ness and Swizzling". */
    if (slice->mn_major && wide != (slice->element_bits == 32))
        return "a transposed matrix must have the swizzle with 32-byte atoms if it is tf32, and only then";
    if (descriptor >> 52 & 1)
        return sb_tcgen05_unsupported(plan, "an absolute address for the leading dimension is not modelled");
    if (wide && (!slice->mn_major || matrix.base_offset))
        return sb_tcgen05_unsupported(
            plan, "the swizzle with 32-byte atoms is modelled only for a transposed matrix with no base offset");
    uint32_t *next = &plan->chunks[plan->chunk_count];
    plan->chunk_count += wide ? list_wide_swizzle(&matrix, slice, next) : sb_shared_matrix_chunks(&matrix, slice, next);
    return NULL;
}

/* The same `lanes` of every warp. */
static SbTmemRegion region_at(uint32_t column, unsigned columns, uint32_t lanes)
{
    return (SbTmemRegion){column, columns, {lanes, lanes, lanes, lanes}};
}

static void add_region(SbTmemSet *set, SbTmemRegion region)
{
    g_assert(set->count < G_N_ELEMENTS(set->regions));
    set->regions[set->count++] = region;
}

/* PTX ISA, "Data Path Layout Organization". */
static const char *check_lanes(const SbTcgen05Plan *plan)
{
    const SbTcgen05Operands *operands = &plan->operands;
    uint32_t lane = sb_tmem_place(operands->d).lane;
    if (lane != 0 && !(lane == 16 && plan->product.half_lanes))
        return "D must start at lane 0 of tensor memory, or at lane 16 if it takes half of the lanes";
    if (operands->a_in_tmem && sb_tmem_place(operands->a).lane != lane)
        return "A must start at the same lane of tensor memory as D";
    if (plan->op.sparse && sb_tmem_place(operands->metadata).lane != lane)
        return "the sparsity metadata must start at the same lane of tensor memory as D";
    if (sb_tmem_place((operands->scale_a | operands->scale_b) & SCALE_ADDRESS_MASK).lane)
        return "scale factors must start at lane 0 of tensor memory";
    return NULL;
}

/* A column holds the scale factors of 32 lines, and every warp's lanes have a copy. */
static SbTmemRegion scale_region(uint32_t address, unsigned lines)
{
    return region_at(sb_tmem_place(address).column, (lines + SB_TMEM_WARP_LANES - 1) / SB_TMEM_WARP_LANES, UINT32_MAX);
}

static void add_product_cells(SbTcgen05Plan *plan, unsigned block)
{
    const SbTcgen05Operands *operands = &plan->operands;
    const SbTcgen05Product *product = &plan->product;
    SbTmemSet *reads = &plan->reads[block];
    SbTmemPlace place = sb_tmem_place(operands->d);
    uint32_t lanes = product->half_lanes ? 0xffffU << place.lane : UINT32_MAX;
    SbTmemRegion d = region_at(place.column, product->columns, lanes);
    for (unsigned warp = 0; warp < WARPS; warp++)
        d.lanes[warp] &= ~operands->disabled_lanes[block * WARPS + warp];
    add_region(&plan->writes[block], d);
    if (operands->enable_d)
        add_region(reads, d);
    if (operands->a_in_tmem)
        add_region(reads, region_at(sb_tmem_place(operands->a).column, SB_TCGEN05_ROW_COLUMNS, lanes));
    if (plan->op.sparse)
        add_region(reads, region_at(product->metadata_column, product->a.slice.element_bits > 8 ? 1 : 2, lanes));
    if (plan->op.scale_count) {
        add_region(reads, scale_region(operands->scale_a, product->a.slice.lines));
        add_region(reads, scale_region(operands->scale_b, product->columns));
    }
}

static const char *plan_product(SbTcgen05Plan *plan)
{
    const SbTcgen05Operands *operands = &plan->operands;
    if (operands->scale_d > MOST_SCALE_D)
        return "scale-input-d must be from 0 to 15";
    if (operands->zero_columns & ZERO_COLUMN_EFFECTS)
        return sb_tcgen05_unsupported(plan, "a zero-column mask that masks or shifts columns is not modelled");
    const char *problem = sb_tcgen05_read_instruction(plan);
    if (!problem)
        problem = check_lanes(plan);
    if (!problem)
        problem = add_chunks(plan, operands->b, &plan->product.b.slice);
    if (!problem && !operands->a_in_tmem)
        problem = add_chunks(plan, operands->a, &plan->product.a.slice);
    for (unsigned block = 0; !problem && block < plan->op.blocks; block++)
        add_product_cells(plan, block);
    return problem;
}

static const char *plan_copy(SbTcgen05Plan *plan)
{
    const SbTcgen05CopyShape *shape = plan->op.shape;
    SbTmemPlace place = sb_tmem_place(plan->operands.d);
    if (place.lane)
        return "a copy fills all lanes of tensor memory, so it must start at lane 0";
    for (unsigned block = 0; block < plan->op.blocks; block++)
        add_region(&plan->writes[block], region_at(place.column, shape->columns, UINT32_MAX));
    SbMatrixSlice slice = {.lines = shape->rows, .depth = shape->columns, .element_bits = 32};
    return add_chunks(plan, plan->operands.a, &slice);
}

static const char *plan_shift(SbTcgen05Plan *plan)
{
    SbTmemPlace place = sb_tmem_place(plan->operands.d);
    if (place.lane % SB_TMEM_WARP_LANES || place.lane >= SB_TMEM_LANES)
        return "a shift must start at lane 0, 32, 64 or 96 of tensor memory";
    SbTmemRegion source = region_at(place.column, SB_TCGEN05_ROW_COLUMNS, 0), target = source;
    source.lanes[place.lane / SB_TMEM_WARP_LANES] = UINT32_MAX << 1;
    target.lanes[place.lane / SB_TMEM_WARP_LANES] = UINT32_MAX >> 1;
    for (unsigned block = 0; block < plan->op.blocks; block++) {
        add_region(&plan->reads[block], source);
        add_region(&plan->writes[block], target);
    }
    return NULL;
}

static bool fits(const SbTmemSet *set)
{
    for (unsigned i = 0; i < set->count; i++)
        if (set->regions[i].first_column + set->regions[i].columns > SB_TMEM_COLUMNS)
            return false;
    return true;
}

const char *sb_tcgen05_plan(const SbTcgen05Op *op, const SbTcgen05Operands *operands, SbTcgen05Plan *plan)
{
    static const char *(*const planners[])(SbTcgen05Plan *) = {
        [SB_TCGEN05_MMA] = plan_product, [SB_TCGEN05_COPY] = plan_copy, [SB_TCGEN05_SHIFT] = plan_shift};
    *plan = (SbTcgen05Plan){.op = *op, .operands = *operands};
    const char *problem = planners[op->action](plan);
    if (!problem && !(fits(&plan->reads[0]) && fits(&plan->writes[0])))
        return "an operand reaches past the 512 columns of tensor memory";
    return problem;
}
