/* How an experiment spells the settings of tensor maps and textures. */
#pragma once

/* Each is in the order of its enumeration, and ends with NULL. */
extern const char *const sb_tensor_type_names[], *const sb_swizzle_names[], *const sb_interleave_names[];
extern const char *const sb_edge_names[];
