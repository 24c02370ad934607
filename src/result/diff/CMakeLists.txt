sb_add_module(diff sb_result dep::gsl)
