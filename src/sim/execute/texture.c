#include "sim/execute/texture.h"

#include "sim/device/checker.h"
#include "sim/device/describe.h"
#include "sim/execute/address.h"

static void query(SbWarp *warp, const SbOp *op, unsigned lane, const SbTexture *texture)
{
    uint32_t value, level = op->source_count > 1 ? sb_lane_source(warp, op, 1, lane) : 0;
    const char *problem = sb_texture_query(op->texture, texture, level, &value);
    if (problem)
        return sb_fault_undefined(warp, lane, op, problem);
    sb_lane_set(warp->rows, op, 0, lane, value);
}

static void read_texels(SbSpanAccess *access, const SbTexture *texture, const SbFootprint *footprint)
{
    const uint8_t *texels[SB_MOST_TEXELS];
    uint64_t values[SB_MOST_TEXTURE_VALUES];
    for (size_t i = 0; i < access->count; i++)
        texels[i] = sb_span_data(access->spans[i]);
    access->proxy = SB_PROXY_TEXTURE;
    SB_NOTIFY(access->warp->device, on_spans, access);
    sb_texture_read(access->op->texture, texture, footprint, texels, values);
    for (unsigned i = 0; i < access->op->destination_count; i++)
        sb_lane_set(access->warp->rows, access->op, i, access->lane, values[i]);
}

static void write_texel(SbSpanAccess *access, const SbTexture *texture, const uint64_t *values)
{
    SbSpan texel = access->spans[0];
    uint8_t bytes[2 * SB_WIDEST_TEXEL];
    if (access->kind == SB_ACCESS_UPDATE) {
        uint64_t old = 0;
        memcpy(&old, sb_span_data(texel), texel.size);
        uint64_t result = sb_texture_reduction(access->op->texture, texture).apply(old, values[0], 0);
        memcpy(bytes, &result, sizeof result);
    } else {
        sb_texture_write(access->op->texture, texture, values, bytes);
    }
    access->keeps_values = memcmp(sb_span_data(texel), bytes, texel.size) == 0;
    SB_NOTIFY(access->warp->device, on_spans, access);
    memcpy(sb_span_data(texel), bytes, texel.size);
    access->warp->device->watching &= access->keeps_values;
}

static void access_image(SbWarp *warp, const SbOp *op, unsigned lane, const SbBoundTexture *bound)
{
    static const SbAccessKind kinds[] = {[SB_TEXTURE_READ] = SB_ACCESS_READ,
                                         [SB_TEXTURE_WRITE] = SB_ACCESS_WRITE,
                                         [SB_TEXTURE_REDUCE] = SB_ACCESS_UPDATE};
    const SbTextureOp *form = op->texture;
    uint32_t coordinates[SB_MOST_COORDINATES] = {0};
    uint64_t rest[SB_MOST_TEXTURE_VALUES] = {0};
    int32_t offsets[SB_MOST_TEXTURE_VALUES] = {0};
    unsigned after = 1 + form->coordinate_count;
    for (unsigned i = 0; i < form->coordinate_count; i++)
        coordinates[i] = sb_lane_source(warp, op, 1 + i, lane);
    for (unsigned i = 0; after + i < op->source_count; i++) {
        rest[i] = sb_lane_source(warp, op, after + i, lane);
        offsets[i] = (int32_t)rest[i];
    }
    SbFootprint footprint;
    bool has_offsets = form->kind == SB_TEXTURE_READ && op->source_count > after;
    const char *problem =
        sb_texture_footprint(form, &bound->texture, coordinates, has_offsets ? offsets : NULL, &footprint);
    if (problem)
        return sb_fault_undefined(warp, lane, op, problem);
    SbSpan texels[SB_MOST_TEXELS];
    SbSpanAccess access = {warp, op, lane, kinds[form->kind], .spans = texels, .count = footprint.count};
    for (size_t i = 0; i < footprint.count; i++)
        if (!sb_span_at(&access, SB_SPACE_GLOBAL, 0, bound->address + footprint.offsets[i], footprint.size, 1,
                        &texels[i]))
            return;
    if (form->kind == SB_TEXTURE_READ)
        read_texels(&access, &bound->texture, &footprint);
    else if (footprint.count > 0)
        write_texel(&access, &bound->texture, rest);
}

void sb_texture(SbWarp *warp, const SbOp *op, unsigned lane)
{
    const GArray *textures = warp->device->textures;
    uint64_t index = sb_lane_source(warp, op, 0, lane) - 1;
    if (index >= textures->len)
        return sb_fault_undefined(warp, lane, op, "the handle is that of no texture or surface");
    const SbBoundTexture *bound = &g_array_index(textures, SbBoundTexture, index);
    if (op->texture->kind == SB_TEXTURE_QUERY)
        query(warp, op, lane, &bound->texture);
    else
        access_image(warp, op, lane, bound);
}
