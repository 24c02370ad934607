#include "tcgen05/problem.h"

#include <math.h>

enum { MOST_MN = 256, MOST_K = 128 };
enum { D_COLUMN = 40, A_COLUMN = 8, METADATA_COLUMN = 20, A_SCALE_COLUMN = 24, B_SCALE_COLUMN = 28 };

static const struct {
    const char *name;
    unsigned k, element_bits;
} kinds[] = {
    [F16] = {"f16", 16, 16},          [TF32] = {"tf32", 8, 32}, [F8F6F4] = {"f8f6f4", 32, 8},     [I8] = {"i8", 32, 8},
    [MXF8F6F4] = {"mxf8f6f4", 32, 8}, [MXF4] = {"mxf4", 64, 4}, [MXF4NVF4] = {"mxf4nvf4", 64, 4},
};

/* In the plain matrices, a NaN stands for an undefined value. */
typedef struct {
    const Form *form;
    Blocks *blocks;
    GRand *random;
    unsigned block_count, rows, k, element_bits;
    unsigned groups, columns; /* D is cut into so many groups, of so many columns */
    bool half_lanes;
    Layout a_layout, b_layout;
    struct {
        double value;
        unsigned k;
    } a[MOST_MN][MOST_K / 2];
    double b[MOST_MN][MOST_K], d[MOST_MN][MOST_MN];
    double a_scales[MOST_MN][4], b_scales[MOST_MN][4];
} Problem;

static unsigned draw(const Problem *problem, unsigned limit)
{
    return g_rand_int(problem->random) % limit;
}

/* Every float type holds these. */
static uint32_t draw_element(const Problem *problem, const SbScalar *type, double *value)
{
    static const double magnitudes[] = {0, 0.5, 1, 1.5, 2, 3};
    if (!sb_scalar_is_float(type)) {
        int integer = (int)draw(problem, 256) - (type->is_signed ? 128 : 0);
        *value = integer;
        return integer;
    }
    *value = magnitudes[draw(problem, G_N_ELEMENTS(magnitudes))] * (draw(problem, 2) ? 1 : -1);
    return sb_scalar_encode(type, *value, SB_NEAREST_EVEN) << (type->bits == 19 ? 13 : 0);
}

static Layout choose_layout(const Problem *problem, uint32_t start, bool mn_major)
{
    Swizzle swizzle = mn_major && problem->form->kind == TF32 ? SWIZZLE_128_BY_32 : problem->form->swizzle;
    if (swizzle == NO_SWIZZLE)
        return mn_major ? (Layout){start, 144, 1280, swizzle, true} : (Layout){start, 144, 640, swizzle, false};
    if (mn_major)
        return (Layout){start, swizzle == SWIZZLE_128 ? 8192 : 4096, swizzle == SWIZZLE_128 ? 1024 : 512, swizzle,
                        true};
    /* A kernel steps along k by adding to the start. */
    return (Layout){start + (swizzle == SWIZZLE_128 ? 64 : 0), 256, 1024, swizzle, false};
}

static void put_element(const Problem *problem, const Layout *layout, const SbScalar *type, unsigned block,
                        unsigned line, unsigned k, uint32_t bits, bool defined)
{
    unsigned per_chunk = 128 / problem->element_bits, width = type->bits == 19 ? 32 : type->bits;
    unsigned row = layout->mn_major ? k : line, along = layout->mn_major ? line : k;
    put_shared(problem->blocks, block, chunk_address(layout, row, along / per_chunk), along % per_chunk * width, width,
               bits, defined);
}

/* Layouts A to G: the lane of a row, for the first group of D's columns. Each further group lies `rows` below. */
static unsigned lane_of(const Problem *problem, unsigned row)
{
    row %= problem->rows;
    return problem->half_lanes ? row / 16 * 32 + row % 16 + problem->form->lane : row;
}

static SbTmemPlace place_of_d(const Problem *problem, unsigned row, unsigned n)
{
    unsigned group = n * problem->groups / problem->form->n;
    return (SbTmemPlace){lane_of(problem, row) + group * problem->rows, D_COLUMN + n - group * problem->columns};
}

/* Each group of columns needs a copy of what belongs to a row. */
static void put_for_row(const Problem *problem, unsigned row, unsigned column, unsigned first, unsigned bits,
                        uint32_t value, bool defined)
{
    for (unsigned group = 0; group < problem->groups; group++)
        put_cell(problem->blocks, row / problem->rows,
                 (SbTmemPlace){lane_of(problem, row) + group * problem->rows, column}, first, bits, value, defined);
}

static void fill_a(Problem *problem)
{
    const Form *form = problem->form;
    const SbScalar *type = sb_scalar_named(form->a);
    unsigned width = type->bits == 19 ? 32 : type->bits;
    unsigned padding = type->bits == 4 && problem->element_bits == 8 ? 2 : 0;
    for (unsigned row = 0; row < form->m; row++) {
        for (unsigned i = 0; i < kinds[form->kind].k; i++) {
            uint32_t bits = draw_element(problem, type, &problem->a[row][i].value);
            bool defined = row != form->m - 3 || i != 5;
            if (form->a_in_tmem)
                put_for_row(problem, row, A_COLUMN, i * problem->element_bits + padding, width, bits, defined);
            else
                put_element(problem, &problem->a_layout, type, row / problem->rows, row % problem->rows, i, bits,
                            defined);
            problem->a[row][i].value *= defined ? 1 : NAN;
            problem->a[row][i].k = i;
        }
    }
}

static void put_metadata(const Problem *problem, unsigned row, unsigned group, unsigned index, bool defined)
{
    unsigned column = METADATA_COLUMN + problem->form->selector;
    if (problem->element_bits <= 8)
        put_for_row(problem, row, column, 4 * group, 4, index, defined);
    else
        put_for_row(problem, (row & ~8U) + group / 4 * 8, column, (row & 8) * 2 + group % 4 * 4, 4, index, defined);
}

/* An index names two of four units, where a unit is half an element of tf32, and two elements of 4 bits. */
static void fill_metadata(Problem *problem)
{
    static const unsigned indices[] = {0x4, 0xe, 0x8, 0xc, 0x9, 0xd, 0x6};
    bool tf32 = problem->form->kind == TF32;
    unsigned unit = problem->element_bits == 4 ? 2 : 1, stored = tf32 ? 1 : 2 * unit;
    for (unsigned row = 0; row < problem->form->m; row++) {
        for (unsigned group = 0; group < problem->k / 2 / stored; group++) {
            unsigned index = indices[draw(problem, tf32 ? 2 : G_N_ELEMENTS(indices))], units[] = {index % 4, index / 4};
            bool defined = row != 9 || group != 6;
            put_metadata(problem, row, group, index, defined);
            for (unsigned i = 0; i < stored; i++)
                problem->a[row][group * stored + i].k =
                    2 * stored * group + (tf32 ? index == 0xe : units[i / unit] * unit + i % unit);
            problem->a[row][0].value *= defined ? 1 : NAN;
        }
    }
}

static void fill_b(Problem *problem)
{
    const SbScalar *type = sb_scalar_named(problem->form->b);
    unsigned share = problem->form->n / problem->block_count;
    for (unsigned n = 0; n < problem->form->n; n++) {
        for (unsigned k = 0; k < problem->k; k++) {
            uint32_t bits = draw_element(problem, type, &problem->b[n][k]);
            bool defined = n != problem->form->n - 2 || k != problem->k - 1;
            put_element(problem, &problem->b_layout, type, n / share, n % share, k, bits, defined);
            problem->b[n][k] *= defined ? 1 : NAN;
        }
    }
}

static void fill_d(Problem *problem)
{
    const SbScalar *type = sb_scalar_named(problem->form->d);
    for (unsigned row = 0; row < problem->form->m; row++) {
        for (unsigned n = 0; n < problem->form->n; n++) {
            uint32_t bits = draw_element(problem, type, &problem->d[row][n]);
            bool defined = row != 2 || n != 3;
            put_cell(problem->blocks, row / problem->rows, place_of_d(problem, row, n), 0, type->bits, bits, defined);
            problem->d[row][n] *= defined ? 1 : NAN;
        }
    }
}

/* Draws a scale factor, and copies it to the lanes from `first_lane` to `end_lane` of some blocks. */
static double put_scale(const Problem *problem, unsigned blocks, unsigned first_lane, unsigned end_lane,
                        unsigned column, unsigned line, unsigned byte)
{
    bool ue4m3 = problem->form->ue4m3, defined = line != 6 || byte % problem->form->scale_count;
    double value = ldexp(ue4m3 && draw(problem, 2) ? 1.5 : 1, (int)draw(problem, 4) - 2);
    uint32_t bits = sb_scalar_encode(sb_scalar_named(ue4m3 ? "ue4m3" : "ue8m0"), value, SB_TOWARD_ZERO);
    for (unsigned block = 0; block < 2; block++)
        for (unsigned lane = first_lane; blocks >> block & 1 && lane < end_lane; lane += 32)
            put_cell(problem->blocks, block, (SbTmemPlace){lane + line % 32, column + line / 32}, 8 * byte, 8, bits,
                     defined);
    return defined ? value : NAN;
}

static void fill_scales(Problem *problem)
{
    const Form *form = problem->form;
    unsigned rows = problem->rows, width = problem->columns;
    for (unsigned i = 0; i < form->scale_count; i++) {
        for (unsigned row = 0; row < form->m; row++)
            problem->a_scales[row][i] =
                put_scale(problem, 1 << row / rows, 0, 128, A_SCALE_COLUMN, row % rows, form->a_scale_id + i);
        for (unsigned n = 0; n < form->n; n++)
            problem->b_scales[n][i] = put_scale(problem, 3, n / width * rows, (n / width + 1) * rows, B_SCALE_COLUMN,
                                                n % width, form->b_scale_id + i);
    }
}

static uint32_t type_code(const Form *form, const char *type)
{
    static const struct {
        const char *name;
        uint32_t code;
    } codes[] = {{"bf16", 1}, {"tf32", 2}, {"e5m2", 1}, {"e2m3", 3}, {"e3m2", 4},
                 {"e2m1", 5}, {"s8", 1},   {"f32", 1},  {"s32", 2}};
    for (size_t i = 0; i < G_N_ELEMENTS(codes); i++)
        if (strcmp(codes[i].name, type) == 0)
            return form->kind >= MXF4 ? 1 : codes[i].code;
    return 0;
}

/* PTX ISA, "Instruction descriptor". */
static uint32_t instruction_descriptor(const Form *form)
{
    uint32_t common = form->sparse << 2 | type_code(form, form->a) << 7 | type_code(form, form->b) << 10 |
                      form->negate_a << 13 | form->negate_b << 14 | form->transpose_a << 15 | form->transpose_b << 16 |
                      form->n >> 3 << 17;
    if (form->scale_count)
        return common | form->b_scale_id << 4 | !form->ue4m3 << 23 | form->m >> 7 << 27 | form->a_scale_id << 29;
    return common | form->selector | type_code(form, form->d) << 4 | form->m >> 4 << 24;
}

static void plan_problem(const Problem *problem, SbTcgen05Operands *operands, SbTcgen05Plan *plan)
{
    const Form *form = problem->form;
    g_autoptr(GString) mnemonic = g_string_new(NULL);
    g_string_printf(mnemonic, "tcgen05.mma%s%s.cta_group::%u.kind::%s", form->weight_stationary ? ".ws" : "",
                    form->sparse ? ".sp" : "", problem->block_count, kinds[form->kind].name);
    if (form->scale_count)
        g_string_append_printf(mnemonic, ".block_scale.scale_vec::%uX", form->scale_count);
    *operands = (SbTcgen05Operands){
        .d = form->lane << 16 | D_COLUMN,
        .a_in_tmem = form->a_in_tmem,
        .a = form->a_in_tmem ? form->lane << 16 | A_COLUMN : layout_descriptor(&problem->a_layout),
        .b = layout_descriptor(&problem->b_layout),
        .metadata = form->sparse ? METADATA_COLUMN : 0,
        .instruction = instruction_descriptor(form),
        .scale_a = form->scale_count ? form->a_scale_id << 30 | A_SCALE_COLUMN : 0,
        .scale_b = form->scale_count ? B_SCALE_COLUMN : 0,
        .enable_d = !form->ignores_d,
        .scale_d = form->scale_d,
    };
    for (unsigned i = 0; form->disables_lanes && i < 4 * problem->block_count; i++)
        operands->disabled_lanes[i] = i == 1 ? UINT32_MAX : g_rand_int(problem->random);
    make_plan(mnemonic->str, operands, plan);
}

static double plain_product(const Problem *problem, unsigned row, unsigned n)
{
    const Form *form = problem->form;
    double sum = 0;
    for (unsigned i = 0; i < kinds[form->kind].k; i++) {
        unsigned k = problem->a[row][i].k, scale = k * form->scale_count / problem->k;
        double term = problem->a[row][i].value * problem->b[n][k];
        sum += form->scale_count ? term * problem->a_scales[row][scale] * problem->b_scales[n][scale] : term;
    }
    return (form->negate_a != form->negate_b ? -sum : sum) +
           (form->ignores_d ? 0 : ldexp(problem->d[row][n], -(int)form->scale_d));
}

/* Returns how many elements were to be written. */
static size_t assert_d(const Problem *problem, const SbTcgen05Operands *operands)
{
    const SbScalar *type = sb_scalar_named(problem->form->d);
    size_t written = 0;
    for (unsigned row = 0; row < problem->form->m; row++) {
        for (unsigned n = 0; n < problem->form->n; n++) {
            SbTmemPlace place = place_of_d(problem, row, n);
            unsigned block = row / problem->rows;
            bool disabled = operands->disabled_lanes[4 * block + place.lane / 32] >> place.lane % 32 & 1;
            double want = disabled ? problem->d[row][n] : plain_product(problem, row, n);
            uint32_t bits = problem->blocks->values.cells[block][place.column][place.lane];
            uint32_t mask = problem->blocks->masks.cells[block][place.column][place.lane];
            written += !disabled;
            g_assert_cmpint((mask & type->mask) != 0, ==, isnan(want) != 0);
            if (!isnan(want))
                g_assert_cmpfloat(sb_scalar_is_float(type) ? sb_scalar_decode(type, bits) : (int32_t)bits, ==, want);
        }
    }
    return written;
}

void check_product(const Form *form)
{
    g_autofree Blocks *blocks = blocks_new();
    g_autofree Problem *problem = g_new0(Problem, 1);
    g_autoptr(GRand) random = g_rand_new_with_seed(instruction_descriptor(form));
    problem->form = form;
    problem->blocks = blocks;
    problem->random = random;
    problem->block_count = 1 + form->pair;
    problem->rows = form->m / problem->block_count;
    problem->k = kinds[form->kind].k << form->sparse;
    problem->element_bits = kinds[form->kind].element_bits;
    problem->half_lanes = form->m == 64 && !form->weight_stationary;
    problem->groups = problem->half_lanes ? 1 : 128 / problem->rows;
    problem->columns = form->n / problem->groups;
    problem->a_layout = choose_layout(problem, 1024, form->transpose_a);
    problem->b_layout = choose_layout(problem, 34 * 1024, form->transpose_b);
    fill_a(problem);
    fill_b(problem);
    fill_d(problem);
    fill_scales(problem);
    if (form->sparse)
        fill_metadata(problem);

    SbTcgen05Operands operands;
    SbTcgen05Plan plan;
    plan_problem(problem, &operands, &plan);
    size_t a_bits = form->a_in_tmem ? 0 : problem->rows * 256;
    size_t b_bits = (size_t)form->n / problem->block_count * problem->k * problem->element_bits;
    g_assert_cmpuint(plan.chunk_count, ==, (a_bits + b_bits) / 128);
    g_assert_null(execute(&plan, blocks));
    g_assert_cmpuint(assert_d(problem, &operands), ==, count_cells(&plan.writes[0]) + count_cells(&plan.writes[1]));
}
