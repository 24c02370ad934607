# Every build compiles it, so that it cannot go stale; only Clang's can link it.
add_library(fuzz_entry OBJECT libfuzzer/main.c)
target_link_libraries(fuzz_entry PUBLIC fuzz_helpers)

if(SAMEBITS_SANITIZE MATCHES "fuzzer-no-link")
    add_executable(fuzzer)
    target_link_libraries(fuzzer PRIVATE fuzz_entry)
    target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()
