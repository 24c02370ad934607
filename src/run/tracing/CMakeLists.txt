sb_add_module(tracing sb_session sb_simulation)
target_compile_definitions(sb_tracing PRIVATE SB_VERSION="${PROJECT_VERSION}")
