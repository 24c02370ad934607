add_executable(isa.record record/main.c)
target_link_libraries(isa.record PRIVATE isa_helpers dep::cuda_headers)
