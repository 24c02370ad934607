# The programs link the toolkit's stub, and so find whichever libcuda.so.1 is there when they run.
find_library(SAMEBITS_CUDA_STUB cuda PATHS "${SAMEBITS_CUDA_ROOT}" "${SAMEBITS_CUDA_INCLUDE}/.."
             PATH_SUFFIXES lib64/stubs lib/stubs NO_DEFAULT_PATH)
if(NOT SAMEBITS_CUDA_STUB)
    message(STATUS "The toolkit has no stub of libcuda, so the tests of the driver's stand-in will be skipped")
    return()
endif()

file(GLOB sources CONFIGURE_DEPENDS programs/*.c)
foreach(source IN LISTS sources)
    get_filename_component(name "${source}" NAME_WE)
    add_executable(driver_${name} "${source}")
    target_link_libraries(driver_${name} PRIVATE dep::cuda_headers "${SAMEBITS_CUDA_STUB}" Threads::Threads)
    target_compile_options(driver_${name} PRIVATE -O0 -g -fno-sanitize=all)
    target_link_options(driver_${name} PRIVATE -fno-sanitize=all)
    set_target_properties(driver_${name} PROPERTIES SKIP_BUILD_RPATH ON)
    add_dependencies(standin_driver.simulated driver_${name})
    add_dependencies(standin_driver.gpu driver_${name})
endforeach()
