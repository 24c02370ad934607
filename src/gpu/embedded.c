/* Defines sb_device_ptx. */
__asm__(".pushsection .rodata\n"
        ".global sb_device_ptx\n"
        "sb_device_ptx:\n"
        ".incbin \"" SB_DEVICE_PTX "\"\n"
        ".byte 0\n"
        ".popsection\n");
