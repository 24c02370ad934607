add_executable(tensor.record record/main.c record/kernels.c)
target_link_libraries(tensor.record PRIVATE tensor_helpers dep::cuda_headers)
