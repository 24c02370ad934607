# Each third-party library becomes a target named dep::NAME.
find_package(Threads REQUIRED)

# sb_require(VARIABLE WHAT DEBIAN_PACKAGE CONDA_PACKAGE) stops the build, and says what to install, unless VARIABLE is true.
function(sb_require variable what debian conda)
    if(NOT ${variable})
        message(FATAL_ERROR "samebits needs ${what}, which was not found. Install ${debian}, or conda-forge's ${conda}. "
                            "docs/setup.md lists all that the build needs.")
    endif()
endfunction()

find_package(PkgConfig)
sb_require(PKG_CONFIG_FOUND pkg-config "Debian's pkg-config" pkg-config)

function(sb_import name package debian conda)
    pkg_check_modules(${name} ${package})
    sb_require(${name}_FOUND ${package} "Debian's ${debian}" ${conda})
    add_library(dep::${name} INTERFACE IMPORTED)
    target_include_directories(dep::${name} INTERFACE ${${name}_INCLUDE_DIRS})
    if(name STREQUAL gsl AND SAMEBITS_STATIC_GSL)
        find_library(gsl_ARCHIVE libgsl.a HINTS ${gsl_LIBRARY_DIRS} REQUIRED)
        target_link_libraries(dep::gsl INTERFACE ${gsl_ARCHIVE} m)
        return()
    elseif(NOT SAMEBITS_STATIC)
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

sb_import(glib glib-2.0>=2.68 libglib2.0-dev glib)
sb_import(gsl gsl libgsl-dev gsl)
sb_import(xxhash libxxhash>=0.8 libxxhash-dev xxhash)
sb_import(yaml yaml-0.1 libyaml-dev yaml)
sb_import(jansson jansson libjansson-dev jansson)
sb_import(zstd libzstd libzstd-dev zstd)
sb_import(lz4 liblz4 liblz4-dev lz4-c)
sb_import(elf libelf libelf-dev elfutils)
sb_import(dw libdw libdw-dev elfutils)
if(SAMEBITS_STATIC)
    # Jansson's archive is not position-independent.
    add_link_options(-no-pie)
endif()

# The injected library has libelf inside it in every build, so that a user's process needs no further library.
find_library(ELF_ARCHIVE libelf.a HINTS ${elf_LIBRARY_DIRS})
sb_require(ELF_ARCHIVE libelf.a "Debian's libelf-dev" elfutils)
add_library(dep::elf_archive INTERFACE IMPORTED)
target_include_directories(dep::elf_archive INTERFACE ${elf_INCLUDE_DIRS})
target_link_libraries(dep::elf_archive INTERFACE ${ELF_ARCHIVE})

# conda-forge keeps libiberty among the compiler's own files.
find_library(IBERTY_LIBRARY iberty HINTS ${CMAKE_C_IMPLICIT_LINK_DIRECTORIES})
sb_require(IBERTY_LIBRARY libiberty "Debian's libiberty-dev" gcc)
add_library(dep::iberty INTERFACE IMPORTED)
target_link_libraries(dep::iberty INTERFACE ${IBERTY_LIBRARY})

# The toolkit is the one that nvcc belongs to. Only its headers are used here: its libraries are loaded at run time.
find_program(SAMEBITS_NVCC nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH PATH_SUFFIXES bin PATHS /usr/local/cuda)
sb_require(SAMEBITS_NVCC nvcc "the CUDA Toolkit" cuda-nvcc)
get_filename_component(SAMEBITS_CUDA_ROOT "${SAMEBITS_NVCC}" REALPATH)
get_filename_component(SAMEBITS_CUDA_ROOT "${SAMEBITS_CUDA_ROOT}/../.." ABSOLUTE)
find_path(SAMEBITS_CUDA_INCLUDE cuda.h REQUIRED HINTS "${SAMEBITS_CUDA_ROOT}"
          PATH_SUFFIXES include targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include targets/sbsa-linux/include)
add_library(dep::cuda_headers INTERFACE IMPORTED)
target_include_directories(dep::cuda_headers INTERFACE ${SAMEBITS_CUDA_INCLUDE})
target_link_libraries(dep::cuda_headers INTERFACE ${CMAKE_DL_LIBS})

# NVIDIA's installers keep CUPTI with the toolkit's other headers, or apart in extras/.
find_path(SAMEBITS_CUPTI_INCLUDE cupti.h HINTS "${SAMEBITS_CUDA_INCLUDE}" "${SAMEBITS_CUDA_ROOT}/extras/CUPTI/include")
sb_require(SAMEBITS_CUPTI_INCLUDE cupti.h "the whole CUDA Toolkit" cuda-cupti-dev)
find_path(SAMEBITS_NVTX_INCLUDE nvtx3/nvToolsExt.h HINTS "${SAMEBITS_CUDA_INCLUDE}")
sb_require(SAMEBITS_NVTX_INCLUDE nvToolsExt.h "the whole CUDA Toolkit" cuda-nvtx-dev)
add_library(dep::cupti_headers INTERFACE IMPORTED)
target_include_directories(dep::cupti_headers INTERFACE ${SAMEBITS_CUPTI_INCLUDE} ${SAMEBITS_NVTX_INCLUDE})
target_link_libraries(dep::cupti_headers INTERFACE dep::cuda_headers)
