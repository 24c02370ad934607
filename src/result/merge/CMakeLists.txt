sb_add_module(merge sb_diff)
