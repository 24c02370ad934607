add_executable(bench_sim main.c)
target_link_libraries(bench_sim PRIVATE test_support)
set_target_properties(bench_sim PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
