sb_add_module(worker sb_gpu sb_observe)
