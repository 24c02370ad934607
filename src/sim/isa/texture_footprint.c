/* Which texels a lookup reaches, and their weights. The CUDA programming guide's "Texture Fetching" gives the formulas;
 * the precision of each step is as measured on sm_90. */
#include <glib.h>
#include <math.h>

#include "sim/isa/texture_image.h"

enum { AXES = 3, OUTSIDE = -1 };

/* The two neighbours along an axis, each an index or OUTSIDE. */
typedef struct {
    int64_t texels[2];
    unsigned weight; /* of the second */
} Span;

static int64_t modulo(int64_t value, int64_t size)
{
    return (value % size + size) % size;
}

static int64_t resolve(int64_t index, int64_t size, SbTextureEdge edge)
{
    switch (edge) {
    case SB_EDGE_WRAP:
        return modulo(index, size);
    case SB_EDGE_MIRROR:
        return MIN(modulo(index, 2 * size), modulo(-1 - index, 2 * size));
    case SB_EDGE_CLAMP:
        return CLAMP(index, 0, size - 1);
    default:
        return index < 0 || index >= size ? OUTSIDE : index;
    }
}

/* In texels. A normalised coordinate is first cut to 21 binary places, or to 22 on a long axis:
 * the first was measured on up to 4,097 texels, and the second on 60,001. */
static double position_of(float coordinate, uint32_t size, bool normalized)
{
    /* Any float beyond the limit is even, so the limit wraps and mirrors as it would. */
    double position = isnormal(coordinate) || isinf(coordinate) ? CLAMP(coordinate, -0x1p30, 0x1p30) : 0;
    double scale = size > 1 << 13 ? 0x1p22 : 0x1p21;
    return normalized ? floor(position * scale) / scale * size : position;
}

static Span span_at(double position, int32_t offset, uint32_t size, SbTextureEdge edge, bool interpolates)
{
    double fixed = interpolates ? floor(position * SB_WHOLE_WEIGHT + 0.5) / SB_WHOLE_WEIGHT - 0.5 : floor(position);
    int64_t first = (int64_t)floor(fixed) + offset;
    Span span = {{resolve(first, size, edge), resolve(first + 1, size, edge)},
                 (unsigned)((fixed - floor(fixed)) * SB_WHOLE_WEIGHT)};
    /* The hardware clamps the position, and not each neighbour, which shows in how the other axes' weights round. */
    if (edge == SB_EDGE_CLAMP && span.texels[0] == span.texels[1])
        span.weight = 0;
    return span;
}

/* Projects a direction onto a face, in the order +x, -x, +y, -y, +z, -z, and gives coordinates in [0, 1] there.
 * The hardware's reciprocal is approximate, so a coordinate can differ from the hardware's in its last bit. */
static unsigned project_onto_cube(const uint32_t *direction, float *coordinates)
{
    static const struct {
        int axis, sign;
    } minor_axes[SB_CUBE_FACES][2] = {
        {{2, -1}, {1, -1}}, {{2, 1}, {1, -1}}, {{0, 1}, {2, 1}},
        {{0, 1}, {2, -1}},  {{0, 1}, {1, -1}}, {{0, -1}, {1, -1}},
    };
    float largest = 0, scaled[AXES];
    for (int axis = 0; axis < AXES; axis++)
        largest = fmaxf(largest, fabsf(as_f32(direction[axis])));
    unsigned major = 0;
    for (unsigned axis = 0; axis < AXES; axis++) {
        scaled[axis] = as_f32(f32_flush(1, f32_bits(as_f32(direction[axis]) * (1 / largest))));
        if (isnan(scaled[major]) || fabsf(scaled[axis]) >= fabsf(scaled[major]))
            major = axis;
    }
    unsigned face = 2 * major + (scaled[major] < 0);
    for (int i = 0; i < 2; i++) {
        double minor = minor_axes[face][i].sign * (double)scaled[minor_axes[face][i].axis];
        coordinates[i] = isnan(minor) ? 0.5F : (float)(floor(minor * 0x1p22) * 0x1p-23 + 0.5);
    }
    return face;
}

/* Fills a span for each of x, y and z; the last also chooses the layer. Integer coordinates bypass the sampler. */
static void index_texels(const SbTextureOp *op, const SbTexture *texture, const uint32_t *coordinates,
                         const int32_t *offsets, Span *spans)
{
    const uint32_t sizes[AXES] = {texture->width, texture->height, texture->depth};
    if (op->is_layered)
        spans[2].texels[0] = resolve(*coordinates++, texture->depth, SB_EDGE_BORDER);
    for (unsigned axis = 0; axis < sb_geometries[op->geometry].axes; axis++) {
        int32_t offset = op->geometry == SB_TEXTURE_LINEAR ? 0 : offsets[axis];
        spans[axis].texels[0] = resolve((int64_t)(int32_t)coordinates[axis] + offset, sizes[axis], SB_EDGE_BORDER);
    }
}

/* The same for floating-point coordinates. */
static void sample_texels(const SbTextureOp *op, const SbTexture *texture, const uint32_t *coordinates,
                          const int32_t *offsets, Span *spans)
{
    const SbGeometryInfo *info = &sb_geometries[op->geometry];
    const uint32_t sizes[AXES] = {texture->width, texture->height, texture->depth};
    unsigned faces = info->is_cube ? SB_CUBE_FACES : 1;
    if (info->is_layered)
        spans[2].texels[0] = (int64_t)MIN(coordinates[0], texture->depth / faces - 1) * faces;
    coordinates += info->is_layered;
    float at[AXES] = {0};
    for (unsigned axis = 0; axis < info->axes; axis++)
        at[axis] = as_f32(coordinates[axis]);
    if (info->is_cube)
        spans[2].texels[0] += project_onto_cube(coordinates, at);
    bool normalized = texture->normalized_coordinates || info->is_cube;
    /* A 1D lookup is a 2D one at y = 0, so the border along y can show in it. */
    for (unsigned axis = 0; axis < (op->geometry == SB_TEXTURE_1D ? 2 : info->axes); axis++) {
        SbTextureEdge edge =
            normalized || texture->edges[axis] == SB_EDGE_BORDER ? texture->edges[axis] : SB_EDGE_CLAMP;
        /* ptxas lets the sign of a lone offset spill into that of y. */
        int32_t offset = axis < info->axes ? offsets[axis] : -(offsets[0] < 0);
        spans[axis] = span_at(position_of(at[axis], sizes[axis], normalized), offset, sizes[axis], edge,
                              texture->interpolates || op->gathers);
    }
}

/* The share of `weight` that goes to the second neighbour. */
static unsigned share(unsigned weight, unsigned fraction, bool ties_up)
{
    return (weight * fraction + SB_WHOLE_WEIGHT / 2 - !ties_up) / SB_WHOLE_WEIGHT;
}

/* The whole weight is split along z, then x, then y, and rounded each time, so the corners' weights add up to it. */
static unsigned corner_weight(const Span *spans, bool x, bool y, bool z)
{
    unsigned slice = z ? spans[2].weight : SB_WHOLE_WEIGHT - spans[2].weight;
    unsigned right = share(slice, spans[0].weight, true), column = x ? right : slice - right;
    unsigned upper = share(column, spans[1].weight, x);
    return y ? upper : column - upper;
}

static uint8_t add_piece(SbFootprint *footprint, uint64_t offset)
{
    uint8_t index = 0;
    while (index < footprint->count && footprint->offsets[index] != offset)
        index++;
    footprint->offsets[index] = offset;
    footprint->count += index == footprint->count;
    return index;
}

static void address_texture(const SbTextureOp *op, const SbTexture *texture, const uint32_t *coordinates,
                            const int32_t *offsets, SbFootprint *footprint)
{
    Span spans[AXES] = {0};
    (op->float_coordinates ? sample_texels : index_texels)(op, texture, coordinates, offsets, spans);
    unsigned texel_size = sb_texel_size(texture);
    footprint->size = op->gathers ? texel_size / texture->channels : texel_size;
    for (unsigned corner = 0; corner < SB_MOST_TEXELS; corner++) {
        bool x = corner & 1, y = corner & 2, z = corner & 4;
        if (op->gathers ? z : (x && !spans[0].weight) || (y && !spans[1].weight) || (z && !spans[2].weight))
            continue;
        int64_t column = spans[0].texels[x], row = spans[1].texels[y], slice = spans[2].texels[z];
        uint64_t offset = (slice * texture->height + row) * texture->pitch + column * texel_size;
        bool is_outside = column == OUTSIDE || row == OUTSIDE || slice == OUTSIDE;
        footprint->corners[footprint->corner_count++] = (SbCorner){
            .piece = is_outside || op->choice >= texture->channels
                         ? SB_BORDER_TEXEL
                         : add_piece(footprint, offset + (uint64_t)op->choice * footprint->size),
            .slice = z,
            .weight = corner_weight(spans, x, y, z),
        };
    }
}

/* PTX ISA, "suld": x counts bytes, or samples with .p, and .clamp moves to the nearest place of the access's size. */
static const char *address_surface(const SbTextureOp *op, const SbTexture *texture, const uint32_t *coordinates,
                                   SbFootprint *footprint)
{
    unsigned texel_size = sb_texel_size(texture);
    int64_t size = op->formatted && op->kind == SB_TEXTURE_WRITE ? texel_size : op->value_count * op->value_bits / 8U;
    int64_t at[AXES] = {0, 0, op->is_layered ? (uint16_t)coordinates[0] : 0}; /* the hardware drops the rest */
    const int64_t sizes[AXES] = {(int64_t)texture->width * texel_size / size, texture->height, texture->depth};
    for (unsigned axis = 0; axis < sb_geometries[op->geometry].axes; axis++)
        at[axis] = (int32_t)coordinates[op->is_layered + axis];
    if (!op->formatted && at[0] % size)
        return "a surface's x coordinate, which counts bytes, is not a multiple of the access's size";
    at[0] /= op->formatted ? 1 : size;
    footprint->size = size;
    for (unsigned axis = 0; axis < AXES; axis++) {
        at[axis] = resolve(at[axis], sizes[axis],
                           op->outside == SB_OUTSIDE_CLAMP && sizes[axis] ? SB_EDGE_CLAMP : SB_EDGE_BORDER);
        if (at[axis] == OUTSIDE)
            return op->outside == SB_OUTSIDE_TRAP
                       ? "the coordinates lie outside the surface, and the boundary mode is trap"
                       : NULL;
    }
    add_piece(footprint, (at[2] * texture->height + at[1]) * texture->pitch + at[0] * size);
    return NULL;
}

const char *sb_texture_footprint(const SbTextureOp *op, const SbTexture *texture, const uint32_t *coordinates,
                                 const int32_t *offsets, SbFootprint *footprint)
{
    *footprint = (SbFootprint){0};
    const char *mismatch = sb_texture_mismatch(op, texture);
    if (mismatch)
        return mismatch;
    if (op->on_surface)
        return address_surface(op, texture, coordinates, footprint);
    int32_t shifts[AXES] = {0};
    for (unsigned axis = 0; offsets && axis < op->offset_count; axis++) {
        if (offsets[axis] < -8 || offsets[axis] > 7)
            return "a texture lookup's offset is not between -8 and 7";
        shifts[axis] = offsets[axis];
    }
    address_texture(op, texture, coordinates, shifts, footprint);
    return NULL;
}
