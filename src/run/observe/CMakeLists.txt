sb_add_module(observe sb_disturb dep::gsl)
