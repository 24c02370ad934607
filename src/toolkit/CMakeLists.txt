sb_add_module(toolkit sb_base)
# Where the build found its toolkit is one of the places to look at run time, except for a wheel, which goes elsewhere.
target_compile_definitions(sb_toolkit PRIVATE SB_BUILD_NVCC="$<$<NOT:$<BOOL:${SKBUILD}>>:${SAMEBITS_NVCC}>")
