sb_add_module(drafting sb_draft sb_sim)
