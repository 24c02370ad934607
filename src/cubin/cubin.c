#include "cubin/cubin.h"

#include <pthread.h>
#include <string.h>

enum {
    KERNEL_FLAG = 0x10, /* in a symbol's st_other */
    FORMAT_SIZED = 4,   /* an attribute with a payload; the others hold their value in the size field */
};

static void start_libelf(void)
{
    elf_version(EV_CURRENT);
}

/* elf_strptr would do this, but it also decompresses, which would link zlib and Zstandard into the injected library. */
static const char *string_at(SbCubinBytes table, size_t offset)
{
    return offset < table.size && memchr(table.data + offset, 0, table.size - offset) ? table.data + offset : "";
}

GElf_Shdr sb_cubin_section_header(const SbCubin *cubin, size_t section)
{
    GElf_Shdr header;
    return gelf_getshdr(elf_getscn(cubin->elf, section), &header) ? header : (GElf_Shdr){0};
}

const char *sb_cubin_section_name(const SbCubin *cubin, size_t section)
{
    return string_at(cubin->section_names, sb_cubin_section_header(cubin, section).sh_name);
}

SbCubinBytes sb_cubin_section_bytes(const SbCubin *cubin, size_t section)
{
    const Elf_Data *data = elf_rawdata(elf_getscn(cubin->elf, section), NULL);
    return data && data->d_buf ? (SbCubinBytes){data->d_buf, data->d_size} : (SbCubinBytes){"", 0};
}

size_t sb_cubin_find_section(const SbCubin *cubin, const char *prefix, const char *name)
{
    size_t length = strlen(prefix);
    for (size_t section = 1; section < cubin->section_count; section++) {
        const char *whole = sb_cubin_section_name(cubin, section);
        if (strncmp(whole, prefix, length) == 0 && strcmp(whole + length, name) == 0)
            return section;
    }
    return SHN_UNDEF;
}

static bool read_tables(SbCubin *cubin)
{
    size_t names;
    if (gelf_getclass(cubin->elf) != ELFCLASS64 || !gelf_getehdr(cubin->elf, &cubin->header) ||
        cubin->header.e_machine != EM_CUDA || elf_getshdrnum(cubin->elf, &cubin->section_count) != 0 ||
        cubin->section_count == 0 || elf_getshdrstrndx(cubin->elf, &names) != 0)
        return false;
    cubin->section_names = sb_cubin_section_bytes(cubin, names);
    size_t table = sb_cubin_find_section(cubin, ".symtab", "");
    cubin->symbols = table ? elf_getdata(elf_getscn(cubin->elf, table), NULL) : NULL;
    if (!cubin->symbols || cubin->symbols->d_type != ELF_T_SYM)
        return false;
    cubin->symbol_count = cubin->symbols->d_size / sizeof(Elf64_Sym);
    cubin->symbol_names = sb_cubin_section_bytes(cubin, sb_cubin_section_header(cubin, table).sh_link);
    return true;
}

bool sb_cubin_open(SbCubin *cubin, const void *image, size_t size)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_libelf);
    /* libelf does not write to an image that it only reads. */
    *cubin = (SbCubin){.elf = elf_memory((char *)image, size)};
    if (cubin->elf && read_tables(cubin))
        return true;
    sb_cubin_close(cubin);
    return false;
}

void sb_cubin_close(SbCubin *cubin)
{
    elf_end(cubin->elf);
    *cubin = (SbCubin){0};
}

SbCubinSymbol sb_cubin_symbol(const SbCubin *cubin, size_t index)
{
    GElf_Sym symbol;
    if (index >= cubin->symbol_count || !gelf_getsym(cubin->symbols, (int)index, &symbol))
        return (SbCubinSymbol){.name = ""};
    unsigned type = GELF_ST_TYPE(symbol.st_info);
    return (SbCubinSymbol){
        .name = string_at(cubin->symbol_names, symbol.st_name),
        .section = symbol.st_shndx < cubin->section_count ? symbol.st_shndx : SHN_UNDEF,
        .value = symbol.st_value,
        .size = symbol.st_size,
        .type = type,
        .is_kernel = type == STT_FUNC && (symbol.st_other & KERNEL_FLAG),
    };
}

SbCubinVariableKind sb_cubin_variable_kind(const SbCubin *cubin, SbCubinSymbol symbol)
{
    /* Names with $ or __unnamed are the compiler's strings. */
    if (symbol.type == STT_SECTION || symbol.size == 0 || strchr(symbol.name, '$') ||
        strstr(symbol.name, "__unnamed") == symbol.name)
        return SB_NO_VARIABLE;
    const char *section = sb_cubin_section_name(cubin, symbol.section);
    return strstr(section, ".nv.global") == section ? SB_GLOBAL_VARIABLE
           : strcmp(section, ".nv.constant3") == 0  ? SB_CONSTANT_VARIABLE
                                                    : SB_NO_VARIABLE;
}

bool sb_cubin_next_attribute(SbCubinBytes *rest, SbCubinAttribute *attribute)
{
    struct {
        uint8_t format, kind;
        uint16_t size;
    } head;
    if (rest->size < sizeof head)
        return false;
    memcpy(&head, rest->data, sizeof head);
    size_t payload_size = head.format == FORMAT_SIZED ? head.size : 0, size = sizeof head + payload_size;
    if (size > rest->size)
        return false;
    *attribute = (SbCubinAttribute){head.kind, head.size, {rest->data + sizeof head, payload_size}};
    *rest = (SbCubinBytes){rest->data + size, rest->size - size};
    return true;
}

unsigned sb_cubin_arch(const SbCubin *cubin)
{
    return cubin->header.e_flags >> (cubin->header.e_ident[EI_ABIVERSION] >= 8 ? 8 : 0) & 0xff;
}
