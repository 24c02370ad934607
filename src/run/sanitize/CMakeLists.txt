sb_add_module(sanitize sb_worker sb_toolkit)
