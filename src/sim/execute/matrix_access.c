#include "sim/execute/matrix_access.h"

#include "sim/device/describe.h"
#include "sim/execute/load_store.h"

enum { TILE_ROWS = 8, TILE_ROW_SIZE = 16, MOST_TILES = 4 };

static bool matrix_is_aligned(SbWarp *warp, const SbOp *op, unsigned lane, uint64_t address)
{
    if (address % op->matrix->alignment == 0)
        return true;
    SbAccess access = {warp, op, .kind = op->matrix->kind == SB_MATRIX_LOAD ? SB_ACCESS_READ : SB_ACCESS_WRITE,
                       .size = op->matrix->piece_size};
    sb_report_misaligned(&access, lane, address, op->matrix->alignment);
    return false;
}

/* PTX ISA, "wmma.load" and "ldmatrix": what those leave undefined. NULL if nothing is wrong. */
static const char *matrix_misuse(const SbOp *op, SbLanes lanes, const uint64_t *bases, const uint32_t *strides)
{
    unsigned first = sb_first_lane(lanes);
    if (op->matrix->default_stride == 0)
        return op->memory.space == SB_SPACE_GENERIC && bases[first] >> SB_WINDOW_BITS != SB_WINDOW_SHARED
                   ? "ldmatrix and stmatrix reach only shared memory"
                   : NULL;
    SB_EACH_LANE (lane, lanes)
        if (bases[lane] != bases[first] || strides[lane] != strides[first])
            return "the lanes of a warp give different addresses or strides to one wmma load or store";
    return NULL;
}

static bool is_tile_load(const SbMatrixOp *matrix)
{
    return matrix->kind == SB_MATRIX_LOAD && matrix->lane_addresses && matrix->d.type->bits == 16;
}

/* One of the lanes that get a part of that row, and another one for each row. */
SB_INLINE unsigned reader_of(bool transposes, unsigned tile, unsigned row)
{
    return transposes ? 8 * tile + 4 * (row % 2) + row / 2 : 4 * row + tile;
}

/* A lane gets two neighbours of a row, or of a column. */
SB_INLINE void move_tile(bool transposes, const uint8_t *memory, const uint64_t *offsets, uint32_t *restrict values)
{
    uint16_t rows[TILE_ROWS][TILE_ROWS];
#pragma GCC unroll 8
    for (size_t row = 0; row < TILE_ROWS; row++)
        memcpy(transposes ? (void *)rows[row] : values + 4 * row, memory + offsets[row], TILE_ROW_SIZE);
    for (size_t column = 0; transposes && column < TILE_ROWS; column++)
#pragma GCC unroll 4
        for (size_t i = 0; i < 4; i++)
            values[4 * column + i] = pair(rows[2 * i][column], rows[2 * i + 1][column]);
}

SB_INLINE bool load_tiles_as(bool transposes, SbWarp *warp, const SbOp *op, const uint64_t *addresses)
{
    unsigned tiles = op->destination_count;
    SbAccess access;
    SbTargets targets;
    sb_access_start(&access, warp, op, SB_ACCESS_READ, (SbPayload){.count = 1, .size = TILE_ROW_SIZE});
    targets.space = op->memory.space;
    targets.shared_variable = op->memory.shared_variable;
    targets.rest = 0;
    for (unsigned tile = 0; tile < MOST_TILES; tile++)
#pragma GCC unroll 8
        for (unsigned row = 0; row < TILE_ROWS; row++) {
            targets.addresses[reader_of(transposes, tile, row)] = addresses[TILE_ROWS * tile + row];
            targets.rest |= (SbLanes)(tile < tiles) << reader_of(transposes, tile, row);
        }
    if (!sb_access_shared_rows(&access, &targets) || !SB_ALL_ACCEPT(warp->device, on_access, on_tile_load, &access))
        return false;
    for (unsigned tile = 0; tile < tiles; tile++) {
        uint64_t offsets[TILE_ROWS];
#pragma GCC unroll 8
        for (unsigned row = 0; row < TILE_ROWS; row++)
            offsets[row] = access.offsets[reader_of(transposes, tile, row)];
        move_tile(transposes, access.region->data, offsets, sb_row(warp->rows, op->rows[tile]));
    }
    return true;
}

/* An ldmatrix by whole rows. False if it has to be made piece by piece, to tell just what is wrong or undefined. */
SB_HOT static bool load_tiles(SbWarp *warp, const SbOp *op, const uint64_t *addresses)
{
    return op->matrix->transposes ? load_tiles_as(true, warp, op, addresses)
                                  : load_tiles_as(false, warp, op, addresses);
}

void sb_matrix_access(SbWarp *warp, const SbOp *op, SbLanes lanes)
{
    const SbMatrixOp *matrix = op->matrix;
    const SbRow *fragment = op->rows + (matrix->kind == SB_MATRIX_LOAD ? 0 : 3);
    const uint32_t *strides = sb_row(warp->rows, sb_op_source(op, 2));
    unsigned register_size = matrix->register_bits / 8;
    uint64_t bases[SB_WARP_SIZE];
    sb_targets_of(warp, op, 1, op->memory.offset, bases);
    const char *misuse = matrix_misuse(op, lanes, bases, strides);
    if (misuse)
        return sb_fault_at(warp, sb_first_lane(lanes), op, "access",
                           (SbFinding){.cause = SB_CAUSE_ILLEGAL_ACCESS, .message = misuse});
    if (lanes == SB_ALL_LANES && is_tile_load(matrix) && load_tiles(warp, op, bases))
        return;
    for (unsigned piece = 0; piece < matrix->piece_count; piece++) {
        SbTargets targets = {op->memory.space, op->memory.shared_variable, .rest = lanes};
        SbMatrixPiece pieces[SB_WARP_SIZE];
        sb_matrix_pieces(matrix, piece, pieces);
        SB_EACH_LANE (lane, lanes) {
            SbMatrixPiece where = pieces[lane];
            if (!matrix_is_aligned(warp, op, where.address_lane, bases[where.address_lane]))
                return;
            targets.addresses[lane] =
                bases[where.address_lane] + where.offset + (uint64_t)where.stride_factor * strides[lane];
        }
        unsigned byte = piece * matrix->piece_size;
        SbPayload payload = {.rows = fragment + byte / register_size,
                             .count = MAX(matrix->piece_size / register_size, 1),
                             .size = MIN(matrix->piece_size, register_size),
                             .is_part = matrix->piece_size < register_size,
                             .position = byte % register_size};
        (matrix->kind == SB_MATRIX_LOAD ? sb_load_payload : sb_store_payload)(warp, op, &targets, payload);
    }
}
