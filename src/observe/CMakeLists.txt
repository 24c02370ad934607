sb_add_module(observe sb_model dep::gsl)
