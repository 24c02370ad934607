#include "program/symbols/object.h"

#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

#include "base/demangle.h"
#include "program/symbols/debug_info.h"

struct SbHostObject {
    SbPool *pool;
    int descriptor;
    Elf *elf;
    SbDebugInfo *debug_info;
    GHashTable *by_address; /* of SbHostCalls */
};

SbHostObject *sb_host_object_open(const char *path)
{
    SbHostObject *object = g_new(SbHostObject, 1);
    *object = (SbHostObject){.pool = sb_pool_new(),
                             .descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK),
                             .by_address = g_hash_table_new(NULL, NULL)};
    elf_version(EV_CURRENT);
    /* It is read and not mapped, since a program that rebuilds its libraries may truncate one. */
    object->elf = elf_begin(object->descriptor, ELF_C_READ, NULL);
    object->debug_info = object->elf ? sb_debug_info_open(object->pool, object->elf) : NULL;
    return object;
}

void sb_host_object_close(SbHostObject *object)
{
    g_hash_table_unref(object->by_address);
    sb_pool_free(object->pool);
    elf_end(object->elf);
    if (object->descriptor >= 0)
        close(object->descriptor);
    g_free(object);
}

static const char *symbol_at(Elf *elf, uint64_t address)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
            continue;
        Elf_Data *table = elf_getdata(section, NULL);
        GElf_Sym symbol;
        for (int i = 0; gelf_getsym(table, i, &symbol); i++)
            if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF &&
                address - symbol.st_value < symbol.st_size)
                return elf_strptr(elf, header.sh_link, symbol.st_name);
    }
    return NULL;
}

static SbHostCalls look_up(SbHostObject *object, uint64_t address)
{
    SbHostCalls calls = object->debug_info ? sb_debug_info_calls(object->debug_info, address) : (SbHostCalls){0};
    if (calls.count == 0)
        calls = (SbHostCalls){SB_NEW(object->pool, SbHostCall, 1), 1};
    SbHostCall *outermost = &calls.items[calls.count - 1];
    const char *symbol = outermost->symbol ? NULL : symbol_at(object->elf, address);
    /* The compiler names the parts and copies of a function as in main.cold and f.constprop.0. */
    if (symbol)
        outermost->symbol = sb_pool_printf(object->pool, "%.*s", (int)strcspn(symbol, "."), symbol);
    if (!outermost->function)
        outermost->function = sb_bare_name(object->pool, outermost->symbol);
    return calls;
}

SbHostCalls sb_host_object_calls(SbHostObject *object, uint64_t address)
{
    void *key = GSIZE_TO_POINTER(address);
    SbHostCalls *calls = g_hash_table_lookup(object->by_address, key);
    if (!calls) {
        calls = SB_NEW(object->pool, SbHostCalls, 1);
        *calls = look_up(object, address);
        g_hash_table_insert(object->by_address, key, calls);
    }
    return *calls;
}
