#include "program/standin/process/jump.h"

#include <string.h>

#include "program/standin/process/pages.h"

/* Instructions around the 64-bit constant that they use. */
typedef struct {
    uint8_t bytes[16];
    size_t size, constant_offset;
} Template;

#if defined(__x86_64__)
/* movabs rdi, constant */
static const Template set_argument = {{0x48, 0xbf}, 10, 2};
/* movabs r11, constant; jmp r11 */
static const Template jump = {{0x49, 0xbb, [10] = 0x41, 0xff, 0xe3}, 13, 2};
#elif defined(__aarch64__)
/* ldr x0, constant; b past it */
static const Template set_argument = {{0x40, 0x00, 0x00, 0x58, 0x03, 0x00, 0x00, 0x14}, 16, 8};
/* ldr x16, constant; br x16 */
static const Template jump = {{0x50, 0x00, 0x00, 0x58, 0x00, 0x02, 0x1f, 0xd6}, 16, 8};
#endif

static char *emit(char *code, const Template *template, const void *constant)
{
    memcpy(code, template->bytes, template->size);
    memcpy(code + template->constant_offset, (const void *)&constant, sizeof constant);
    return code + template->size;
}

bool sb_jump_write(uintptr_t entry, size_t room, const void *target, const void *argument)
{
    char *code = sb_pointer_at(entry);
    size_t size = jump.size + (argument ? set_argument.size : 0);
    SbByteRange pages = sb_pages_around(sb_bytes_at(code, size));
    void *start = sb_pointer_at(pages.start);
    if (size > room || mprotect(start, pages.end - pages.start, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
        return false;
    emit(argument ? emit(code, &set_argument, argument) : code, &jump, target);
    __builtin___clear_cache(code, code + size);
    return mprotect(start, pages.end - pages.start, PROT_READ | PROT_EXEC) == 0;
}
