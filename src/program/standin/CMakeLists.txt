# The stand-in runs in the user's program, so it links none of our libraries, and has no sanitizer's runtime.
include(driver/entry_points.cmake)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(samebits-standin SHARED ${sources} ../injected/libelf_error.c ../injected/program/marking.c)
target_include_directories(samebits-standin PRIVATE ../.. $<TARGET_PROPERTY:dep::xxhash,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(samebits-standin PRIVATE dep::cuda_headers dep::cupti_headers dep::elf_archive Threads::Threads m)
# Every process that the program starts loads it, so it brings no further library along. The signal handlers need all
# their functions bound, and their thread-local variables in place.
target_link_options(samebits-standin PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map"
                    LINKER:--exclude-libs,ALL LINKER:--no-undefined LINKER:--as-needed LINKER:-z,nodelete LINKER:-z,now
                    LINKER:-Bsymbolic-functions -static-libgcc -fno-sanitize=all)
target_compile_options(samebits-standin PRIVATE -fno-sanitize=all -ftls-model=initial-exec -U_FORTIFY_SOURCE)
set_target_properties(samebits-standin PROPERTIES LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
include(runtime/generated.cmake)
