sb_add_module(result sb_judge)
