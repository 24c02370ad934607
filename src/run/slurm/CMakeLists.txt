sb_add_module(slurm sb_base)
