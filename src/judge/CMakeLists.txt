sb_add_module(judge sb_model dep::gsl)
