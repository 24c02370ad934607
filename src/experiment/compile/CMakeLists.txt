sb_add_module(compile sb_plan sb_ptx sb_binary dep::dw dep::cuda_headers)
# Where the build found its toolkit is one of the places to look at run time.
target_compile_definitions(sb_compile PRIVATE SB_BUILD_NVCC="${SAMEBITS_NVCC}")
