/* Defines `const char name[]` as the text of a file. The build must make the object depend on that file. */
#pragma once

#define SB_EMBED(name, path) \
    __asm__(".pushsection .rodata\n.global " #name "\n" #name ":\n.incbin \"" path "\"\n.byte 0\n.popsection\n")
