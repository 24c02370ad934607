sb_add_module(capture sb_draft)
