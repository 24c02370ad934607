/* AddressSanitizer refuses to start behind a preloaded library, in case that library replaces malloc. We do not. */
const char *sanitizer_options(void) __asm__("__asan_default_options");

const char *sanitizer_options(void)
{
    return "verify_asan_link_order=0";
}
