# The target of a wheel's CMake package: the command that pip has put in the environment's bin/.
if(NOT TARGET samebits::samebits)
    get_filename_component(samebits_command "${CMAKE_CURRENT_LIST_DIR}/../../../bin/samebits" ABSOLUTE)
    add_executable(samebits::samebits IMPORTED)
    set_target_properties(samebits::samebits PROPERTIES IMPORTED_LOCATION "${samebits_command}")
    unset(samebits_command)
endif()
