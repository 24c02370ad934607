# The sources of the runtime's stand-in that follow from the toolkit's headers.
set(generated "${CMAKE_CURRENT_BINARY_DIR}/runtime")

file(READ "${SAMEBITS_CUDA_INCLUDE}/driver_types.h" text)
string(REGEX MATCHALL "\n +cuda(Success|Error[A-Za-z0-9]+) +=" errors "${text}")
string(REGEX REPLACE "\n +([A-Za-z0-9]+) +=;?" "SB_ERROR_NAME(\\1)\n" errors "${errors}")
file(CONFIGURE OUTPUT "${generated}/runtime_error_names.h" CONTENT "${errors}")

# Each function gets a weak stub that reports it, which a real definition replaces. CUPTI's list adds the per-thread
# twins, the calls for graphics, and most of those that older toolkits had.
file(READ "${SAMEBITS_CUDA_INCLUDE}/cuda_runtime_api.h" text)
string(REGEX MATCHALL "CUDARTAPI +cuda[A-Za-z0-9_]+" declared "${text}")
list(TRANSFORM declared REPLACE "CUDARTAPI +" "")
file(READ "${SAMEBITS_CUPTI_INCLUDE}/cupti_runtime_cbid.h" text)
string(REGEX MATCHALL "CBID_(__)?cuda[A-Za-z0-9_]+_v[0-9]+" traced "${text}")
list(TRANSFORM traced REPLACE "^CBID_(.+)_v[0-9]+$" "\\1")
set(functions ${declared} ${traced} __cudaRegisterHostVar __cudaRegisterUnifiedTable
    cudaSignalExternalSemaphoresAsync_v2 cudaSignalExternalSemaphoresAsync_v2_ptsz
    cudaWaitExternalSemaphoresAsync_v2 cudaWaitExternalSemaphoresAsync_v2_ptsz)
list(REMOVE_DUPLICATES functions)
list(TRANSFORM functions REPLACE "^(.+)$"
     "__attribute__((weak)) int \\1(void)@end@\nint \\1(void) { return sb_runtime_lacks(\"\\1\")@end@ }\n")
string(JOIN "" stubs "int sb_runtime_lacks(const char *name)@end@\n" ${functions})
string(REPLACE "@end@" ";" stubs "${stubs}")
file(CONFIGURE OUTPUT "${generated}/stubs.c" CONTENT "${stubs}")
target_sources(samebits-standin PRIVATE "${generated}/stubs.c")
target_include_directories(samebits-standin PRIVATE "${generated}")

# See SB_STREAM_SUFFIX in entry.h.
file(GLOB streamed CONFIGURE_DEPENDS "${CMAKE_CURRENT_LIST_DIR}/streamed/*.c")
foreach(source IN LISTS streamed)
    get_filename_component(name "${source}" NAME)
    file(CONFIGURE OUTPUT "${generated}/per_thread_${name}"
         CONTENT "#define CUDA_API_PER_THREAD_DEFAULT_STREAM\n#include \"${source}\"\n")
    target_sources(samebits-standin PRIVATE "${generated}/per_thread_${name}")
endforeach()
