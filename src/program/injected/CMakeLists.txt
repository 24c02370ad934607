# The tracer runs in the user's program, so it links none of our libraries.
set(ptx "${CMAKE_CURRENT_BINARY_DIR}/tracer.ptx")
set(shared_ptx "${PROJECT_BINARY_DIR}/src/gpu/backend/device.ptx")
sb_add_ptx("${ptx}" device/device.cu)
set_source_files_properties(embedded.c PROPERTIES OBJECT_DEPENDS "${ptx};${shared_ptx}"
                            COMPILE_DEFINITIONS "SB_TRACER_PTX=\"${ptx}\";SB_DEVICE_PTX=\"${shared_ptx}\"")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(samebits-tracer MODULE ${sources} "${ptx}" ../../base/type_table.c ../../model/derived_tolerance.c
                                   ../../cubin/cubin.c)
add_dependencies(samebits-tracer sb_gpu)
target_include_directories(samebits-tracer PRIVATE ../.. $<TARGET_PROPERTY:dep::xxhash,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(samebits-tracer PRIVATE dep::cupti_headers dep::iberty dep::elf_archive Threads::Threads m)
target_link_options(samebits-tracer PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map"
                                            LINKER:--no-undefined LINKER:-z,nodelete)
# That program has no sanitizer's runtime.
target_compile_options(samebits-tracer PRIVATE -fno-sanitize=all)
target_link_options(samebits-tracer PRIVATE -fno-sanitize=all)

# What needs no driver, for the tests.
add_library(sb_tracer_parts STATIC tracer.c program/ranges.c program/machine_code.c replay/element_type.c)
target_include_directories(sb_tracer_parts PUBLIC ../..)
target_link_libraries(sb_tracer_parts PUBLIC sb_cubin dep::xxhash m)
set_property(GLOBAL APPEND PROPERTY SB_MODULES sb_tracer_parts)
