# FOLDER/test_NAME.c, in tests/ or in a group below it, becomes the test FOLDER.NAME. The other C files of its folder,
# and of support/, are its helpers. A test program that exits with 77 was skipped, for want of a GPU.
get_property(modules GLOBAL PROPERTY SB_MODULES)

set(SAMEBITS_TEST_CACHE "${PROJECT_BINARY_DIR}/cache" CACHE PATH "The tests' compile cache, which builds may share")

# Optimising the tests takes longer than it saves, but for the few that do much work of their own.
if(NOT SAMEBITS_SANITIZE)
    set(unoptimised -O0)
endif()

function(sb_add_test name)
    add_test(NAME ${name} COMMAND ${ARGN})
    # The default quarantine, 256 MB, costs a quarter of the simulator's time in page faults.
    # Before GCC 14, the hook on __tls_get_addr misreads a thread-local block of a loaded library that happens to lie 16
    # bytes into a page, and the leak check then crashes. That check finds such blocks without the hook.
    set(environment G_SLICE=always-malloc ASAN_OPTIONS=quarantine_size_mb=32:intercept_tls_get_addr=0
                    "SAMEBITS_CACHE=${SAMEBITS_TEST_CACHE}"
                    "TSAN_OPTIONS=suppressions='${PROJECT_SOURCE_DIR}/tests/support/threads.supp'")
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600 ENVIRONMENT "${environment}")
endfunction()

add_library(test_settings INTERFACE)
target_link_libraries(test_settings INTERFACE ${modules})
target_include_directories(test_settings INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}")
target_compile_definitions(test_settings INTERFACE SB_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                                   SB_BINARY_DIR="${PROJECT_BINARY_DIR}")

file(GLOB support CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support})
target_link_libraries(test_support PUBLIC test_settings)
sb_precompile(test_support)

file(GLOB tests CONFIGURE_DEPENDS */test_*.c */*/test_*.c)
foreach(source IN LISTS tests)
    get_filename_component(folder "${source}" DIRECTORY)
    get_filename_component(group "${folder}" NAME)
    get_filename_component(program "${source}" NAME_WE)
    string(REGEX REPLACE "^test_" "${group}." name "${program}")

    file(GLOB helpers CONFIGURE_DEPENDS "${folder}/*.c")
    list(FILTER helpers EXCLUDE REGEX "/test_[^/]*$")
    if(helpers AND NOT TARGET ${group}_helpers)
        add_library(${group}_helpers STATIC ${helpers})
        target_link_libraries(${group}_helpers PUBLIC test_support)
        sb_precompile(${group}_helpers)
    endif()

    add_executable(${name} "${source}")
    target_link_libraries(${name} PRIVATE $<TARGET_NAME_IF_EXISTS:${group}_helpers> test_support)
    sb_precompile(${name})
    if(NOT group MATCHES "^(property|isa|wgmma|tcgen05|tensor|texture|order)$")
        target_compile_options(${name} PRIVATE ${unoptimised})
    endif()
    add_dependencies(${name} samebits)
    sb_add_test(${name} ${name})
endforeach()

# The tests build these with nvcc. Compiling them here too holds them to the project's warnings and to clang-tidy.
file(GLOB programs_in_c CONFIGURE_DEPENDS */*/programs/*.c)
add_library(test_programs OBJECT ${programs_in_c})
target_link_libraries(test_programs PRIVATE dep::cuda_headers)

# The longest start first, so that no core idles at the end.
set_tests_properties(cli.cases sim.kernels PROPERTIES COST 100)
set_tests_properties(trace.culprits slurm.submit gpu.simulated PROPERTIES COST 50)
# With these, scripts/test.sh would take over five minutes on two cores.
set_tests_properties(cli.cases trace.culprits gpu.simulated monitor.simulated PROPERTIES LABELS long)

# Benchmarks and recorders, which are built with the tests but are not run by them.
file(GLOB programs CONFIGURE_DEPENDS */CMakeLists.txt */*/CMakeLists.txt)
foreach(program IN LISTS programs)
    get_filename_component(folder "${program}" DIRECTORY)
    add_subdirectory("${folder}")
endforeach()
