sb_add_module(gpu sb_model dep::cuda_headers)

# samebits' own device code is embedded as PTX for the oldest target, which the driver compiles for whatever GPU it has.
set(ptx "${CMAKE_CURRENT_BINARY_DIR}/device.ptx")
add_custom_command(OUTPUT "${ptx}" DEPENDS device/device.cu DEPFILE "${ptx}.d"
                   COMMAND "${SAMEBITS_NVCC}" -ptx -arch=sm_75 -fmad=false -I "${PROJECT_SOURCE_DIR}/src" -MD -MF "${ptx}.d"
                           -o "${ptx}" "${CMAKE_CURRENT_SOURCE_DIR}/device/device.cu")
target_sources(sb_gpu PRIVATE "${ptx}")
set_source_files_properties(embedded.c PROPERTIES OBJECT_DEPENDS "${ptx}" COMPILE_DEFINITIONS "SB_DEVICE_PTX=\"${ptx}\"")
