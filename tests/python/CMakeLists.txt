# test_NAME.py becomes the test python.NAME. Sanitized builds leave them out, since the C tests cover the same program.
if(SAMEBITS_SANITIZE)
    return()
endif()

find_program(SAMEBITS_PYTEST pytest PATHS "${PROJECT_SOURCE_DIR}/.deps/python/bin" NO_DEFAULT_PATH
             DOC "A pytest whose environment has tests/python/requirements.txt")
set(no_tests_collected 5)
# The tests start pytest many times, and without cached bytecode each start takes several times as long.
set(bytecode PYTHONDONTWRITEBYTECODE= "PYTHONPYCACHEPREFIX=${CMAKE_CURRENT_BINARY_DIR}/bytecode")

file(GLOB tests CONFIGURE_DEPENDS test_*.py)
foreach(source IN LISTS tests)
    get_filename_component(stem "${source}" NAME_WE)
    string(REGEX REPLACE "^test_" "python." name "${stem}")
    sb_add_test(${name} "${SAMEBITS_PYTEST}" -ra -p no:cacheprovider "${source}")
    set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT "SAMEBITS_PROGRAM=${PROJECT_BINARY_DIR}/samebits"
                 "PYTHONPATH=${PROJECT_SOURCE_DIR}/python" "SAMEBITS_NVCC=${SAMEBITS_NVCC}" ${bytecode})
    set_tests_properties(${name} PROPERTIES WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
                         SKIP_RETURN_CODE ${no_tests_collected} DISABLED $<NOT:$<BOOL:${SAMEBITS_PYTEST}>>)
endforeach()
