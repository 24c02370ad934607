add_executable(bench_gpu main.c)
target_link_libraries(bench_gpu PRIVATE test_support)
set_target_properties(bench_gpu PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
