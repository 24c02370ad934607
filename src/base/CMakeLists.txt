sb_add_module(base dep::glib dep::xxhash dep::jansson Threads::Threads m)
