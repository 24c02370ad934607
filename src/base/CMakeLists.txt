sb_add_module(base dep::glib dep::xxhash Threads::Threads m)
