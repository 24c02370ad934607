sb_add_module(gpu sb_model dep::cuda_headers)

# samebits' own device code is embedded as PTX for the oldest target, which the driver compiles for whatever GPU it has.
set(ptx "${CMAKE_CURRENT_BINARY_DIR}/device.ptx")
sb_add_ptx("${ptx}" device/device.cu sm_75 -fmad=false)
target_sources(sb_gpu PRIVATE "${ptx}")
set_source_files_properties(embedded.c PROPERTIES OBJECT_DEPENDS "${ptx}" COMPILE_DEFINITIONS "SB_DEVICE_PTX=\"${ptx}\"")
