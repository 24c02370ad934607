sb_add_module(spec sb_model dep::yaml dep::gsl)
