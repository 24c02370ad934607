#include "caller.h"

#include <link.h>
#include <string.h>

#include "../process/connection.h"
#include "entry.h"

/* An object names the shared runtime that it needs. A static runtime brings the names of all its functions, so there
 * the newest name that is present tells. */
static const struct {
    const char *text;
    int major;
} marks[] = {
    {"libcudart.so.13", 13},
    {"libcudart.so.12", 12},
    {"libcudart.so.11", 11},
    {"cudaDeviceGetHostAtomicCapabilities", 13},
    {"cudaGetDeviceProperties_v2", 12},
    {"cudaBindTextureToMipmappedArray", 11},
};

typedef struct {
    uintptr_t code;
    uintptr_t start, size; /* of the segment that holds it */
    int major;
} Caller;

static bool has_text(const struct dl_phdr_info *object, const char *text)
{
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && (segment->p_flags & (PF_R | PF_W)) == PF_R &&
            memmem((const void *)(object->dlpi_addr + segment->p_vaddr), segment->p_filesz, text, strlen(text)))
            return true;
    }
    return false;
}

static int inspect_object(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    Caller *caller = data;
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        uintptr_t start = object->dlpi_addr + segment->p_vaddr;
        if (segment->p_type != PT_LOAD || caller->code - start >= segment->p_memsz)
            continue;
        caller->start = start;
        caller->size = segment->p_memsz;
        for (size_t m = 0; m < sizeof marks / sizeof *marks && !caller->major; m++)
            if (has_text(object, marks[m].text))
                caller->major = marks[m].major;
        return 1;
    }
    return 0;
}

int sb_runtime_major_at(const void *code)
{
    /* A search reads the whole object, so each thread remembers its latest callers. */
    enum { REMEMBERED = 8 };
    static _Thread_local Caller callers[REMEMBERED];
    static _Thread_local unsigned searches;
    for (int i = 0; i < REMEMBERED; i++)
        if ((uintptr_t)code - callers[i].start < callers[i].size)
            return callers[i].major;

    Caller caller = {.code = (uintptr_t)code};
    dl_iterate_phdr(inspect_object, &caller);
    if (!caller.major)
        caller.major = CUDART_VERSION / 1000;
    callers[searches++ % REMEMBERED] = caller;
    return caller.major;
}

int sb_runtime_check_major(int major)
{
    return major < 12 ? sb_standin_unsupported("a program built with CUDA 11") : cudaSuccess;
}

int sb_runtime_version(int major)
{
    return major == CUDART_VERSION / 1000 ? CUDART_VERSION : major * 1000;
}
