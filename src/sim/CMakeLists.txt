sb_add_module(sim sb_ptx)
# Square roots become single instructions, and loops over lanes vector code, also before GCC 12.
target_compile_options(sb_sim PRIVATE -fno-math-errno -ftree-vectorize)
