# sb_add_module(NAME LIBRARIES...) makes the library sb_NAME from every C file in and below the current folder.
# Its headers are reachable only through a link that its dependents inherit, so an include against the arrows of
# docs/architecture.md does not compile.
function(sb_add_module name)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/*.c")
    add_library(sb_${name} STATIC ${sources})
    set(headers "${PROJECT_BINARY_DIR}/include/sb_${name}")
    file(RELATIVE_PATH folder "${PROJECT_SOURCE_DIR}/src" "${CMAKE_CURRENT_SOURCE_DIR}")
    get_filename_component(group "${headers}/${folder}" DIRECTORY)
    file(MAKE_DIRECTORY "${group}")
    file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}" "${headers}/${folder}" SYMBOLIC)
    target_include_directories(sb_${name} PUBLIC "${headers}")
    target_link_libraries(sb_${name} PUBLIC ${ARGN})
    sb_precompile(sb_${name})
    set_property(GLOBAL APPEND PROPERTY SB_MODULES sb_${name})
endfunction()

# sb_add_ptx(OUTPUT SOURCE ARCH OPTIONS...) compiles samebits' own device code to PTX that any supported driver can load.
function(sb_add_ptx ptx source arch)
    set(stamp "${PROJECT_SOURCE_DIR}/cmake/oldest_ptx.cmake")
    add_custom_command(OUTPUT "${ptx}" DEPENDS "${source}" "${stamp}" DEPFILE "${ptx}.d"
                       COMMAND "${SAMEBITS_NVCC}" -ptx -arch=${arch} ${ARGN} -I "${PROJECT_SOURCE_DIR}/src"
                               -MD -MF "${ptx}.d" -o "${ptx}" "${CMAKE_CURRENT_SOURCE_DIR}/${source}"
                       COMMAND "${CMAKE_COMMAND}" "-DPTX=${ptx}" -P "${stamp}"
                       COMMAND "${SAMEBITS_NVCC}" -cubin -arch=${arch} -o "${ptx}.cubin" "${ptx}")
endfunction()
