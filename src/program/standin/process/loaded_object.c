#include "program/standin/process/loaded_object.h"

#include <stdlib.h>

typedef struct {
    uintptr_t address;
    struct dl_phdr_info *found;
} Search;

static int match_object(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    Search *search = data;
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && search->address - object->dlpi_addr - segment->p_vaddr < segment->p_memsz) {
            *search->found = *object;
            return 1;
        }
    }
    return 0;
}

bool sb_loaded_object_at(uintptr_t address, struct dl_phdr_info *object)
{
    return dl_iterate_phdr(match_object, &(Search){address, object}) != 0;
}

void sb_loaded_object_path(const struct dl_phdr_info *object, char path[PATH_MAX])
{
    if (!realpath(*object->dlpi_name ? object->dlpi_name : "/proc/self/exe", path))
        *path = '\0';
}

static int read_unloads(struct dl_phdr_info *object, size_t size, void *unloads)
{
    (void)size;
    *(uint64_t *)unloads = object->dlpi_subs;
    return 1;
}

uint64_t sb_loaded_object_unloads(void)
{
    uint64_t unloads = 0;
    dl_iterate_phdr(read_unloads, &unloads);
    return unloads;
}
