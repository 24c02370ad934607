/* For the functions of libc that the stand-in takes the place of. */
#pragma once

#include <dlfcn.h>
#include <stdatomic.h>

/* Defines next_NAME(), which returns the function that ours hides. It is looked up at start, since a signal handler
 * may not call dlsym, or on first use if another library's constructor comes earlier. */
#define SB_DECLARE_NEXT(name)                                     \
    static __typeof__(name) *next_##name(void)                    \
    {                                                             \
        static void *_Atomic next;                                \
        if (!next)                                                \
            next = dlsym(RTLD_NEXT, #name);                       \
        return next;                                              \
    }                                                             \
    __attribute__((constructor)) static void look_up_##name(void) \
    {                                                             \
        next_##name();                                            \
    }
