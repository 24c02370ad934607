sb_add_module(binary sb_model sb_cubin dep::zstd dep::lz4)
