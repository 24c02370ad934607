# The tracer runs in the user's program, so it links none of our libraries.
set(ptx "${CMAKE_CURRENT_BINARY_DIR}/tracer.ptx")
set(shared_ptx "${PROJECT_BINARY_DIR}/src/gpu/backend/device.ptx")
sb_add_ptx("${ptx}" device/device.cu sm_75)
set_source_files_properties(embedded.c PROPERTIES OBJECT_DEPENDS "${ptx};${shared_ptx}"
                            COMPILE_DEFINITIONS "SB_TRACER_PTX=\"${ptx}\";SB_DEVICE_PTX=\"${shared_ptx}\"")

# The monitor has all but the tracer's way in and its record.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
file(GLOB own CONFIGURE_DEPENDS inject.c record/*.c replay/replay.c)
list(REMOVE_ITEM sources ${own})
add_library(sb_following OBJECT ${sources} "${ptx}" ../../base/type_table.c ../../model/derived_tolerance.c
                                        ../../cubin/cubin.c)
add_dependencies(sb_following sb_gpu)
set_target_properties(sb_following PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(sb_following PUBLIC ../.. $<TARGET_PROPERTY:dep::xxhash,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(sb_following PUBLIC dep::cupti_headers dep::iberty dep::elf_archive Threads::Threads m)
# That program has no sanitizer's runtime.
target_compile_options(sb_following PUBLIC -fno-sanitize=all)

add_library(samebits-tracer MODULE ${own})
target_link_libraries(samebits-tracer PRIVATE sb_following)
target_link_options(samebits-tracer PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map"
                                            LINKER:--no-undefined LINKER:-z,nodelete)
target_link_options(samebits-tracer PRIVATE -fno-sanitize=all)

# What needs no driver, for the tests.
add_library(sb_tracer_parts STATIC tracer.c program/ranges.c program/machine_code.c replay/element_type.c)
target_include_directories(sb_tracer_parts PUBLIC ../..)
target_link_libraries(sb_tracer_parts PUBLIC sb_cubin dep::xxhash m)
set_property(GLOBAL APPEND PROPERTY SB_MODULES sb_tracer_parts)
