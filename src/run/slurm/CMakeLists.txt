sb_add_module(slurm sb_session)
target_compile_definitions(sb_slurm PRIVATE SB_VERSION="${PROJECT_VERSION}")
