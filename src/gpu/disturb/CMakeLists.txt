sb_add_module(disturb sb_ptx)
