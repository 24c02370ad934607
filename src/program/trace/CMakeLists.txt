sb_add_module(trace sb_judge)
add_dependencies(sb_trace samebits-tracer)

# The program carries the tracer inside it, so that it stays one file.
set(tracer "${PROJECT_BINARY_DIR}/src/program/injected/libsamebits-tracer.so")
set_source_files_properties(embedded.c PROPERTIES OBJECT_DEPENDS "${tracer}" COMPILE_DEFINITIONS "SB_TRACER=\"${tracer}\"")
# NVIDIA's packages on PyPI have only the versioned name.
find_library(SAMEBITS_CUPTI_LIBRARY NAMES cupti libcupti.so.13 NAMES_PER_DIR
             HINTS "${SAMEBITS_CUPTI_INCLUDE}/.." PATH_SUFFIXES lib64 lib)
target_compile_definitions(sb_trace PRIVATE SB_BUILD_CUPTI="$<$<BOOL:${SAMEBITS_CUPTI_LIBRARY}>:${SAMEBITS_CUPTI_LIBRARY}>")
