sb_add_module(server sb_sim sb_order sb_program_code sb_symbols sb_trace dep::cuda_headers)
