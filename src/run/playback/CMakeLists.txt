sb_add_module(playback sb_session)
target_compile_definitions(sb_playback PRIVATE SB_VERSION="${PROJECT_VERSION}")
