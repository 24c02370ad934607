sb_add_module(program_code sb_binary sb_ptx)
