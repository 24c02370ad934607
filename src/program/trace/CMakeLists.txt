sb_add_module(trace sb_judge)
add_dependencies(sb_trace samebits-tracer)

# The program carries the tracer inside it, so that it stays one file.
set(tracer "${PROJECT_BINARY_DIR}/src/program/injected/libsamebits-tracer.so")
set_source_files_properties(embedded.c PROPERTIES OBJECT_DEPENDS "${tracer}" COMPILE_DEFINITIONS "SB_TRACER=\"${tracer}\"")
