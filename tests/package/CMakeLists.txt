function(sb_add_script_test name)
    sb_add_test(package.${name} ${ARGN} "${PROJECT_BINARY_DIR}")
endfunction()

# Nobody packages a sanitized program, and it takes long to compress.
if(NOT SAMEBITS_SANITIZE)
    sb_add_script_test(install bash "${CMAKE_CURRENT_SOURCE_DIR}/test_install.sh")
    set_tests_properties(package.install PROPERTIES COST 50)
endif()
sb_add_script_test(help bash "${CMAKE_CURRENT_SOURCE_DIR}/test_help.sh")
# Debian's modules belong to its own Python, which need not be the first on PATH.
find_program(SAMEBITS_PYTHON python3 HINTS /usr/bin)
if(SAMEBITS_PYTHON)
    sb_add_script_test(schemas "${SAMEBITS_PYTHON}" "${CMAKE_CURRENT_SOURCE_DIR}/test_schemas.py")
endif()
