add_executable(wgmma.record record/main.c)
target_link_libraries(wgmma.record PRIVATE wgmma_helpers dep::cuda_headers)
