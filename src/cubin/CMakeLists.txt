sb_add_module(cubin dep::elf Threads::Threads)
