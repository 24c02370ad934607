sb_add_module(report sb_model)

set(style "${CMAKE_CURRENT_SOURCE_DIR}/html/style.css")
set_source_files_properties(html/style.c PROPERTIES OBJECT_DEPENDS "${style}" COMPILE_DEFINITIONS "SB_STYLE=\"${style}\"")
