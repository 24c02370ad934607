# What `cmake --install`, CPack and a wheel deliver. No installed file names the prefix, so the tree can be moved.
if(SKBUILD)
    # A wheel has the program inside its Python package. pip copies the other files below the environment's prefix.
    set(CMAKE_INSTALL_BINDIR samebits/bin)
    set(CMAKE_INSTALL_DATAROOTDIR "${SKBUILD_DATA_DIR}/share")
endif()
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

install(TARGETS samebits EXPORT samebits RUNTIME DESTINATION "${CMAKE_INSTALL_BINDIR}")
# conda-forge's libraries are not where the dynamic linker looks.
set_target_properties(samebits PROPERTIES INSTALL_RPATH "${CMAKE_BUILD_RPATH}")

install(DIRECTORY "${PROJECT_SOURCE_DIR}/experiments" "${PROJECT_SOURCE_DIR}/kernels" "${PROJECT_SOURCE_DIR}/schemas"
        DESTINATION "${CMAKE_INSTALL_DATADIR}/samebits")
install(DIRECTORY "${PROJECT_SOURCE_DIR}/docs/" DESTINATION "${CMAKE_INSTALL_DOCDIR}")
install(FILES completion.bash RENAME samebits DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions")

set(manual "${CMAKE_CURRENT_BINARY_DIR}/samebits.1")
add_custom_command(OUTPUT "${manual}" DEPENDS samebits manual.sh manual.1.in VERBATIM
                   COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/manual.sh" $<TARGET_FILE:samebits> "${manual}")
add_custom_target(manual ALL DEPENDS "${manual}")
install(FILES "${manual}" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")

set(cmake_folder "${CMAKE_INSTALL_DATADIR}/cmake/samebits")
write_basic_package_version_file(samebits-config-version.cmake COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
install(FILES samebits-config.cmake "${CMAKE_CURRENT_BINARY_DIR}/samebits-config-version.cmake"
        DESTINATION "${cmake_folder}")

if(SKBUILD)
    install(FILES wheel/samebits-targets.cmake DESTINATION "${cmake_folder}")
    return()
endif()
install(EXPORT samebits NAMESPACE samebits:: FILE samebits-targets.cmake DESTINATION "${cmake_folder}")

# The notices of the libraries that the binary can contain, where the build machine has Debian's copies.
install(FILES copyright DESTINATION "${CMAKE_INSTALL_DOCDIR}")
foreach(package libgsl-dev libiberty-dev libglib2.0-dev libpcre2-dev libxxhash-dev libyaml-dev libjansson-dev
                libzstd-dev liblz4-dev libelf-dev libdw-dev zlib1g-dev)
    get_filename_component(notice "/usr/share/doc/${package}/copyright" REALPATH)
    install(FILES "${notice}" RENAME "${package}" DESTINATION "${CMAKE_INSTALL_DOCDIR}/licences" OPTIONAL)
endforeach()
install(FILES /usr/share/common-licenses/GPL-3 /usr/share/common-licenses/LGPL-2.1 /usr/share/common-licenses/LGPL-3
        DESTINATION "${CMAKE_INSTALL_DOCDIR}/licences" OPTIONAL)

set(CPACK_GENERATOR TGZ)
find_program(SAMEBITS_DPKG_SHLIBDEPS dpkg-shlibdeps)
find_program(SAMEBITS_FILE file)
if(SAMEBITS_DPKG_SHLIBDEPS AND SAMEBITS_FILE)
    list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_PACKAGE_FILE_NAME "samebits-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_PACKAGE_CONTACT "the samebits project" CACHE STRING "The maintainer that a .deb names")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "determinism and reproducibility analyzer for CUDA kernels")
set(CPACK_PACKAGE_DESCRIPTION "Runs each kernel many times, on a GPU or a simulator, and classifies it as
bitwise-reproducible, within tolerance, or racy.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cuda-toolkit | nvidia-cuda-toolkit, bash-completion, slurm-client")
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
