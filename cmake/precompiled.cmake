# sb_precompile(TARGET) has GLib's header parsed once for all targets, and not for each file. Only sanitized builds do
# so: the plain one shows that each file includes what it needs, and clang-tidy cannot read GCC's precompiled headers.
# Clang refuses one that was made with other options than the file's.
if(SAMEBITS_SANITIZE AND CMAKE_C_COMPILER_ID STREQUAL GNU)
    file(CONFIGURE OUTPUT precompiled.c CONTENT "")
    add_library(precompiled OBJECT "${PROJECT_BINARY_DIR}/precompiled.c")
    target_link_libraries(precompiled PRIVATE dep::glib)
    target_precompile_headers(precompiled PRIVATE <glib.h>)
endif()

function(sb_precompile target)
    if(TARGET precompiled)
        target_link_libraries(${target} PRIVATE dep::glib)
        target_precompile_headers(${target} REUSE_FROM precompiled)
    endif()
endfunction()
