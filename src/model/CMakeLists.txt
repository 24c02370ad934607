sb_add_module(model sb_base)
