/* Defines `const char name[]` as the bytes of a file and a NUL, and `name_end[]` as that NUL. The build must make the
 * object depend on that file. */
#pragma once

#define SB_EMBED(name, path)                                                                                   \
    __asm__(".pushsection .rodata\n.global " #name ", " #name "_end\n" #name ":\n.incbin \"" path "\"\n" #name \
            "_end:\n.byte 0\n.popsection\n")
