sb_add_module(cluster sb_base)
