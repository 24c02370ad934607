sb_add_module(base dep::glib dep::xxhash dep::jansson dep::iberty Threads::Threads m)
