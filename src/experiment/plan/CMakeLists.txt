sb_add_module(plan sb_spec)
