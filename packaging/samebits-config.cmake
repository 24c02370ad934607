# find_package(samebits) gives the executable target samebits::samebits, and this function:
#
#   samebits_add_test(NAME EXPERIMENTS FILE_OR_FOLDER... [ARGS OPTION...])
#
# The test passes if `samebits run` exits with 0. Relative paths start at the current source folder. ARGS go to
# `samebits run`. The result and its HTML report are left in the current binary folder, as NAME.json and NAME.html.
include("${CMAKE_CURRENT_LIST_DIR}/samebits-targets.cmake")

function(samebits_add_test name)
    cmake_parse_arguments(PARSE_ARGV 1 test "" "" "EXPERIMENTS;ARGS")
    if(NOT test_EXPERIMENTS OR test_UNPARSED_ARGUMENTS)
        message(FATAL_ERROR "write samebits_add_test(NAME EXPERIMENTS FILE_OR_FOLDER... [ARGS OPTION...])")
    endif()
    string(REPLACE "/" "_" stem "${name}")
    set(stem "${CMAKE_CURRENT_BINARY_DIR}/${stem}")
    add_test(NAME "${name}" WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
             COMMAND samebits::samebits run ${test_EXPERIMENTS} --json "${stem}.json" --html "${stem}.html" ${test_ARGS})
    set_tests_properties("${name}" PROPERTIES LABELS samebits)
endfunction()
