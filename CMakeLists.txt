cmake_minimum_required(VERSION 3.20)
project(samebits VERSION 0.1.0 LANGUAGES C)

option(SAMEBITS_STATIC "Link everything but glibc and CUDA statically" OFF)
option(SAMEBITS_STATIC_GSL "Link GSL statically, which spares the program a BLAS" OFF)
option(SAMEBITS_WERROR "Treat compiler warnings as errors" OFF)
option(SAMEBITS_TESTS "Build the tests and benchmarks" ON)
set(SAMEBITS_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_FLAGS_RELEASE "-O2")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE)
# A fused multiply-add that the compiler chose would change inputs and simulated results from one host to the next.
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -ffp-contract=off)
if(SAMEBITS_WERROR)
    add_compile_options(-Werror)
endif()
if(SAMEBITS_SANITIZE)
    add_compile_options(-g1 -fsanitize=${SAMEBITS_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${SAMEBITS_SANITIZE})
    # Optimising instrumented code takes longer than it saves in the tests, though not in hours of fuzzing.
    if(NOT SAMEBITS_SANITIZE MATCHES fuzzer)
        set(CMAKE_C_FLAGS_RELEASE "-Og")
    endif()
    # Clang 14 reports NULL + 0, which is where an empty array ends.
    add_compile_options($<$<C_COMPILER_ID:Clang>:-fno-sanitize=pointer-overflow>)
endif()

include(cmake/dependencies.cmake)
include(cmake/precompiled.cmake)
include(cmake/module.cmake)

file(GLOB modules CONFIGURE_DEPENDS src/*/CMakeLists.txt src/*/*/CMakeLists.txt)
foreach(module IN LISTS modules)
    get_filename_component(folder "${module}" DIRECTORY)
    add_subdirectory("${folder}")
endforeach()
add_subdirectory(packaging)

if(SAMEBITS_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
