sb_add_module(checking sb_tracing sb_capture)
