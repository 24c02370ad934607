sb_add_module(order)
