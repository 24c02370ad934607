add_executable(texture.record record/main.c)
target_link_libraries(texture.record PRIVATE texture_helpers dep::cuda_headers)
