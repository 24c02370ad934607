sb_add_module(report sb_model)
