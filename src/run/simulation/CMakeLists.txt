sb_add_module(simulation sb_trace sb_server)
add_dependencies(sb_simulation samebits-standin)

# The program carries the stand-in inside it, so that it stays one file.
set(standin "${PROJECT_BINARY_DIR}/src/program/standin/libsamebits-standin.so")
set_source_files_properties(embedded.c PROPERTIES OBJECT_DEPENDS "${standin}" COMPILE_DEFINITIONS "SB_STANDIN=\"${standin}\"")
