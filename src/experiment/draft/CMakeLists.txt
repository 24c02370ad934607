sb_add_module(draft sb_compile)
