sb_add_module(symbols sb_binary dep::dw)
