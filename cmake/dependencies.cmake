# Each third-party library becomes a target named dep::NAME.
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

function(sb_import name package)
    pkg_check_modules(${name} REQUIRED ${package})
    add_library(dep::${name} INTERFACE IMPORTED)
    target_include_directories(dep::${name} INTERFACE ${${name}_INCLUDE_DIRS})
    if(NOT SAMEBITS_STATIC)
        target_link_libraries(dep::${name} INTERFACE ${${name}_LINK_LIBRARIES})
        return()
    endif()
    foreach(library IN LISTS ${name}_STATIC_LIBRARIES)
        if(library MATCHES "^(m|dl|rt|pthread)$")
            target_link_libraries(dep::${name} INTERFACE ${library})
        else()
            find_library(${library}_ARCHIVE lib${library}.a HINTS ${${name}_STATIC_LIBRARY_DIRS} REQUIRED)
            target_link_libraries(dep::${name} INTERFACE ${${library}_ARCHIVE})
        endif()
    endforeach()
endfunction()

sb_import(glib glib-2.0>=2.68)
sb_import(gsl gsl)
sb_import(xxhash libxxhash>=0.8)
sb_import(yaml yaml-0.1)
sb_import(jansson jansson)
sb_import(zstd libzstd)
sb_import(lz4 liblz4)
sb_import(elf libelf)
sb_import(dw libdw)
if(SAMEBITS_STATIC)
    # Jansson's archive is not position-independent.
    add_link_options(-no-pie)
endif()

# The injected library has libelf inside it in every build, so that a user's process needs no further library.
find_library(ELF_ARCHIVE libelf.a HINTS ${elf_LIBRARY_DIRS} REQUIRED)
add_library(dep::elf_archive INTERFACE IMPORTED)
target_include_directories(dep::elf_archive INTERFACE ${elf_INCLUDE_DIRS})
target_link_libraries(dep::elf_archive INTERFACE ${ELF_ARCHIVE})

# conda-forge keeps libiberty among the compiler's own files.
find_library(IBERTY_LIBRARY iberty HINTS ${CMAKE_C_IMPLICIT_LINK_DIRECTORIES} REQUIRED)
add_library(dep::iberty INTERFACE IMPORTED)
target_link_libraries(dep::iberty INTERFACE ${IBERTY_LIBRARY})

# The toolkit is the one that nvcc belongs to. Only its headers are used here: its libraries are loaded at run time.
find_program(SAMEBITS_NVCC nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH PATH_SUFFIXES bin PATHS /usr/local/cuda REQUIRED)
get_filename_component(SAMEBITS_CUDA_ROOT "${SAMEBITS_NVCC}" REALPATH)
get_filename_component(SAMEBITS_CUDA_ROOT "${SAMEBITS_CUDA_ROOT}/../.." ABSOLUTE)
find_path(SAMEBITS_CUDA_INCLUDE cuda.h REQUIRED HINTS "${SAMEBITS_CUDA_ROOT}"
          PATH_SUFFIXES include targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include targets/sbsa-linux/include)
add_library(dep::cuda_headers INTERFACE IMPORTED)
target_include_directories(dep::cuda_headers INTERFACE ${SAMEBITS_CUDA_INCLUDE})
target_link_libraries(dep::cuda_headers INTERFACE ${CMAKE_DL_LIBS})

# NVIDIA's installers keep CUPTI with the toolkit's other headers, or apart in extras/.
find_path(SAMEBITS_CUPTI_INCLUDE cupti.h REQUIRED
          HINTS "${SAMEBITS_CUDA_INCLUDE}" "${SAMEBITS_CUDA_ROOT}/extras/CUPTI/include")
find_path(SAMEBITS_NVTX_INCLUDE nvtx3/nvToolsExt.h REQUIRED HINTS "${SAMEBITS_CUDA_INCLUDE}")
add_library(dep::cupti_headers INTERFACE IMPORTED)
target_include_directories(dep::cupti_headers INTERFACE ${SAMEBITS_CUPTI_INCLUDE} ${SAMEBITS_NVTX_INCLUDE})
target_link_libraries(dep::cupti_headers INTERFACE dep::cuda_headers)
