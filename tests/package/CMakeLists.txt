function(sb_add_script_test name)
    add_test(NAME package.${name} COMMAND ${ARGN} "${PROJECT_BINARY_DIR}")
    set_tests_properties(package.${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600
                         ENVIRONMENT "G_SLICE=always-malloc;SAMEBITS_CACHE=${PROJECT_BINARY_DIR}/cache")
endfunction()

sb_add_script_test(install bash "${CMAKE_CURRENT_SOURCE_DIR}/test_install.sh")
sb_add_script_test(help bash "${CMAKE_CURRENT_SOURCE_DIR}/test_help.sh")
# Debian's modules belong to its own Python, which need not be the first on PATH.
find_program(SAMEBITS_PYTHON python3 HINTS /usr/bin)
if(SAMEBITS_PYTHON)
    sb_add_script_test(schemas "${SAMEBITS_PYTHON}" "${CMAKE_CURRENT_SOURCE_DIR}/test_schemas.py")
endif()
