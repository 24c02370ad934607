sb_add_module(ptx sb_model)
