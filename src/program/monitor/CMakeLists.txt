# The monitor runs in the user's program. It is made of the tracer's parts that follow and replay a program, and the
# stand-in's that talk to the server and watch pages.
set(ptx "${CMAKE_CURRENT_BINARY_DIR}/collect.ptx")
sb_add_ptx("${ptx}" device/collect.cu sm_75)
set(overlap "${CMAKE_CURRENT_BINARY_DIR}/overlap.ptx")
sb_add_ptx("${overlap}" device/overlap.cu sm_90)

# Patches must be machine code. That of sm_90 and later knows of clusters.
execute_process(COMMAND "${SAMEBITS_NVCC}" --list-gpu-code OUTPUT_VARIABLE known)
string(REGEX MATCHALL "sm_(75|8[069])" older "${known}")
string(REGEX MATCHALL "sm_(90|1[012]0)" newer "${known}")
list(JOIN older , older)
list(JOIN newer , newer)
set(patches "${CMAKE_CURRENT_BINARY_DIR}/patches.fatbin")
add_custom_command(OUTPUT "${patches}" DEPENDS device/patches.cu DEPFILE "${patches}.d" VERBATIM
                   COMMAND "${SAMEBITS_NVCC}" --fatbin --compile-as-tools-patch -I "${PROJECT_SOURCE_DIR}/src"
                           "-gencode=arch=compute_75,code=[${older}]" "-gencode=arch=compute_90,code=[${newer}]"
                           -MD -MF "${patches}.d" -o "${patches}" "${CMAKE_CURRENT_SOURCE_DIR}/device/patches.cu")
set_source_files_properties(embedded.c PROPERTIES OBJECT_DEPENDS "${ptx};${overlap};${patches}" COMPILE_DEFINITIONS
                            "SB_COLLECT_PTX=\"${ptx}\";SB_OVERLAP_PTX=\"${overlap}\";SB_PATCHES_IMAGE=\"${patches}\"")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
foreach(part connection host_access input_output launch_log loaded_object python_stack signals stack watch)
    list(APPEND sources ../standin/process/${part}.c)
endforeach()
add_library(samebits-monitor MODULE ${sources} "${ptx}" "${overlap}" "${patches}")
target_compile_definitions(samebits-monitor PRIVATE SB_IS_MONITOR)
target_link_libraries(samebits-monitor PRIVATE sb_following)
# As for the stand-in, the signal handlers need their functions bound and their thread-local variables in place.
target_link_options(samebits-monitor PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map"
                    LINKER:--exclude-libs,ALL LINKER:--no-undefined LINKER:--as-needed LINKER:-z,nodelete LINKER:-z,now
                    LINKER:-Bsymbolic-functions -static-libgcc -fno-sanitize=all)
target_compile_options(samebits-monitor PRIVATE -fno-sanitize=all -ftls-model=initial-exec -U_FORTIFY_SOURCE)

# What needs no driver, for the tests.
add_library(sb_monitor_parts STATIC intervals.c code/instructions.c)
target_link_libraries(sb_monitor_parts PUBLIC sb_tracer_parts)
set_property(GLOBAL APPEND PROPERTY SB_MODULES sb_monitor_parts)
