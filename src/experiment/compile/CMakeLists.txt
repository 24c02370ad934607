sb_add_module(compile sb_plan sb_ptx sb_binary sb_toolkit dep::dw dep::cuda_headers)
