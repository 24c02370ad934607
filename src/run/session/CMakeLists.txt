sb_add_module(session sb_compile sb_sim sb_worker sb_sanitize sb_merge)
target_compile_definitions(sb_session PRIVATE SB_VERSION="${PROJECT_VERSION}")
