#include "model/device.h"
#include "model/job.h"
#include "model/shapes.h"

static const SbField location_fields[] = {SB_SCALAR(SbLocation, file), SB_SCALAR(SbLocation, line)};
static const SbShape location = SB_STRUCT_SHAPE(SbLocation, location_fields);

static const SbField param_fields[] = {SB_SCALAR(SbParam, offset), SB_SCALAR(SbParam, size)};
static const SbShape param = SB_STRUCT_SHAPE(SbParam, param_fields);

static const SbField kernel_fields[] = {
    SB_SCALAR(SbKernel, entry),
    SB_ARRAY(SbKernel, params, param_count, param),
    SB_VALUE(SbKernel, clusters.required, sb_shape_dim),
    SB_SCALAR(SbKernel, clusters.is_explicit),
    SB_SCALAR(SbKernel, clusters.grid_counts_clusters),
};
static const SbShape kernel = SB_STRUCT_SHAPE(SbKernel, kernel_fields);

static const SbField variable_fields[] = {
    SB_SCALAR(SbVariable, symbol),
    SB_SCALAR(SbVariable, size),
    SB_SCALAR(SbVariable, constant),
};
static const SbShape variable = SB_STRUCT_SHAPE(SbVariable, variable_fields);

static const SbField code_fields[] = {
    SB_SCALAR(SbCode, image),
    SB_SCALAR(SbCode, is_ptx),
    SB_SCALAR(SbCode, machine_code),
    SB_SCALAR(SbCode, most_registers),
    SB_SCALAR(SbCode, path),
    SB_SCALAR(SbCode, digest),
    SB_ARRAY(SbCode, toolkit_folders, toolkit_folder_count, sb_shape_string),
    SB_ARRAY(SbCode, kernels, kernel_count, kernel),
    SB_ARRAY(SbCode, variables, variable_count, variable),
};
static const SbShape code = SB_STRUCT_SHAPE(SbCode, code_fields);

static const SbField held_pointer_fields[] = {
    SB_SCALAR(SbHeldPointer, offset),
    SB_SCALAR(SbHeldPointer, target),
    SB_SCALAR(SbHeldPointer, target_offset),
};
static const SbShape held_pointer = SB_STRUCT_SHAPE(SbHeldPointer, held_pointer_fields);

static const SbField buffer_fields[] = {
    SB_SCALAR(SbBuffer, name),
    SB_VALUE(SbBuffer, at, location),
    SB_VALUE(SbBuffer, type, sb_shape_type),
    SB_SCALAR(SbBuffer, count),
    SB_SCALAR(SbBuffer, symbol),
    SB_SCALAR(SbBuffer, symbol_unused),
    SB_VALUE(SbBuffer, fill, sb_shape_int),
    SB_SCALAR(SbBuffer, constant),
    SB_SCALAR(SbBuffer, data),
    SB_ARRAY(SbBuffer, pointers, pointer_count, held_pointer),
    SB_SCALAR(SbBuffer, output_count),
    SB_SCALAR(SbBuffer, output_offset),
    SB_SCALAR(SbBuffer, length.each),
    SB_SCALAR(SbBuffer, length.buffer),
    SB_SCALAR(SbBuffer, length.index),
    SB_SCALAR(SbBuffer, any_order),
    SB_SCALAR(SbBuffer, has_tolerance),
    SB_VALUE(SbBuffer, tolerance, sb_shape_tolerance),
    SB_SCALAR(SbBuffer, expected),
};
static const SbShape buffer = SB_STRUCT_SHAPE(SbBuffer, buffer_fields);

static const SbField pointer_fields[] = {
    SB_SCALAR(SbPointer, param_offset),
    SB_SCALAR(SbPointer, buffer),
    SB_SCALAR(SbPointer, byte_offset),
};
static const SbShape pointer = SB_STRUCT_SHAPE(SbPointer, pointer_fields);

static const SbField map_fields[] = {
    SB_VALUE(SbMapArgument, base, pointer),
    SB_VALUE(SbMapArgument, map.type, sb_shape_int),
    SB_SCALAR(SbMapArgument, map.rank),
    SB_FIXED_ARRAY(SbMapArgument, map.shape, sb_shape_u64),
    SB_FIXED_ARRAY(SbMapArgument, map.strides, sb_shape_u64),
    SB_FIXED_ARRAY(SbMapArgument, map.box, sb_shape_u32),
    SB_FIXED_ARRAY(SbMapArgument, map.element_strides, sb_shape_u32),
    SB_VALUE(SbMapArgument, map.interleave, sb_shape_int),
    SB_VALUE(SbMapArgument, map.swizzle, sb_shape_int),
    SB_SCALAR(SbMapArgument, map.fills_nan),
    SB_SCALAR(SbMapArgument, map.is_im2col),
    SB_FIXED_ARRAY(SbMapArgument, map.lower_corner, sb_shape_int),
    SB_FIXED_ARRAY(SbMapArgument, map.upper_corner, sb_shape_int),
    SB_SCALAR(SbMapArgument, map.channels),
    SB_SCALAR(SbMapArgument, map.pixels),
};
static const SbShape map = SB_STRUCT_SHAPE(SbMapArgument, map_fields);

static const SbField stored_map_fields[] = {SB_VALUE(SbStoredMap, argument, map), SB_VALUE(SbStoredMap, home, pointer)};
static const SbShape stored_map = SB_STRUCT_SHAPE(SbStoredMap, stored_map_fields);

static const SbField texture_fields[] = {
    SB_VALUE(SbTextureArgument, base, pointer),
    SB_VALUE(SbTextureArgument, texture.geometry, sb_shape_int),
    SB_VALUE(SbTextureArgument, texture.type, sb_shape_type),
    SB_SCALAR(SbTextureArgument, texture.channels),
    SB_SCALAR(SbTextureArgument, texture.width),
    SB_SCALAR(SbTextureArgument, texture.height),
    SB_SCALAR(SbTextureArgument, texture.depth),
    SB_SCALAR(SbTextureArgument, texture.pitch),
    SB_SCALAR(SbTextureArgument, texture.is_surface),
    SB_FIXED_ARRAY(SbTextureArgument, texture.edges, sb_shape_int),
    SB_FIXED_ARRAY(SbTextureArgument, texture.border, sb_shape_u32), /* as bits */
    SB_SCALAR(SbTextureArgument, texture.interpolates),
    SB_SCALAR(SbTextureArgument, texture.normalized_coordinates),
    SB_SCALAR(SbTextureArgument, texture.normalized_values),
};
static const SbShape texture = SB_STRUCT_SHAPE(SbTextureArgument, texture_fields);

static const SbField step_fields[] = {
    SB_VALUE(SbCellStep, at, location),  SB_SCALAR(SbCellStep, is_copy), SB_VALUE(SbCellStep, to, pointer),
    SB_VALUE(SbCellStep, from, pointer), SB_SCALAR(SbCellStep, size),    SB_SCALAR(SbCellStep, value),
};
static const SbShape step = SB_STRUCT_SHAPE(SbCellStep, step_fields);

static const SbField steps_fields[] = {SB_ARRAY(SbCellSteps, items, count, step)};
static const SbShape steps = SB_STRUCT_SHAPE(SbCellSteps, steps_fields);

static const SbField launch_fields[] = {
    SB_VALUE(SbLaunch, at, location),
    SB_SCALAR(SbLaunch, name),
    SB_VALUE(SbLaunch, grid, sb_shape_dim),
    SB_VALUE(SbLaunch, block, sb_shape_dim),
    SB_SCALAR(SbLaunch, shared),
    SB_SCALAR(SbLaunch, repeat),
    SB_SCALAR(SbLaunch, cooperative),
    SB_VALUE(SbLaunch, cluster, sb_shape_dim),
    SB_SCALAR(SbLaunch, dependent),
    SB_VALUE(SbLaunch, before, steps),
    SB_VALUE(SbLaunch, after, steps),
    SB_SCALAR(SbLaunch, kernel),
    SB_SCALAR(SbLaunch, params),
    SB_ARRAY(SbLaunch, pointers, pointer_count, pointer),
    SB_ARRAY(SbLaunch, maps, map_count, map),
    SB_ARRAY(SbLaunch, textures, texture_count, texture),
    SB_ARRAY(SbLaunch, stored_maps, stored_map_count, stored_map),
};
static const SbShape launch = SB_STRUCT_SHAPE(SbLaunch, launch_fields);

static const SbField cell_fields[] = {
    SB_VALUE(SbCell, block, sb_shape_dim),
    SB_SCALAR(SbCell, arch),
    SB_VALUE(SbCell, sweep, sb_shape_sweep),
    SB_SCALAR(SbCell, skipped),
    SB_POINTER(SbCell, code, code),
    SB_ARRAY(SbCell, buffers, buffer_count, buffer),
    SB_ARRAY(SbCell, setup, setup_count, launch),
    SB_ARRAY(SbCell, launches, launch_count, launch),
};
static const SbShape cell = SB_STRUCT_SHAPE(SbCell, cell_fields);

static const SbField method_fields[] = {
    SB_SCALAR(SbMethod, skips_plain),
    SB_SCALAR(SbMethod, disturbs),
    SB_SCALAR(SbMethod, until_seconds),
    SB_SCALAR(SbMethod, keeps_worst),
};
static const SbShape method = SB_STRUCT_SHAPE(SbMethod, method_fields);

static const SbField job_fields[] = {
    SB_VALUE(SbJob, method, method),  SB_VALUE(SbJob, at, location),      SB_SCALAR(SbJob, seed),
    SB_SCALAR(SbJob, runs),           SB_SCALAR(SbJob, timeout),          SB_ARRAY(SbJob, cells, cell_count, cell),
    SB_SCALAR(SbJob, setup_per_cell), SB_POINTER(SbJob, reference, cell),
};
const SbShape sb_shape_job = SB_STRUCT_SHAPE(SbJob, job_fields);

static const SbField device_fields[] = {
    SB_SCALAR(SbDevice, name),     SB_SCALAR(SbDevice, driver), SB_SCALAR(SbDevice, arch),
    SB_SCALAR(SbDevice, sm_count), SB_SCALAR(SbDevice, memory), SB_SCALAR(SbDevice, shared_limit),
};
const SbShape sb_shape_device = SB_STRUCT_SHAPE(SbDevice, device_fields);
