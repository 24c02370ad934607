/* A cubin is an ELF file. Each kernel has a section .nv.info.NAME of attributes, which give its parameters. */
#include <elf.h>

#include "experiment/compile/binary.h"

enum {
    ENTRY_FLAG = 0x10,      /* in a symbol's st_other */
    FORMAT_SIZED = 4,       /* an attribute with a payload; the others hold their value in the size field */
    RESERVED_SHARED = 1024, /* counted in a kernel's shared section from sm_90 on, but not against its limit */
    MOST_PARAMS = 32768,
};
enum { MAX_THREADS = 0x05, REQUIRED_THREADS = 0x10, PARAM = 0x17, LARGE_PARAM = 0x45 };

typedef struct {
    const uint8_t *data;
    size_t size;
    Elf64_Ehdr header;
    int arch;
} Cubin;

typedef struct {
    uint8_t format, kind;
    uint16_t size;
} Attribute;

static bool fetch(const Cubin *cubin, uint64_t offset, void *out, size_t size)
{
    if (offset > cubin->size || size > cubin->size - offset)
        return false;
    memcpy(out, cubin->data + offset, size);
    return true;
}

static bool fetch_section(const Cubin *cubin, size_t index, Elf64_Shdr *section)
{
    return index < cubin->header.e_shnum &&
           fetch(cubin, cubin->header.e_shoff + index * sizeof *section, section, sizeof *section);
}

static const char *string_at(const Cubin *cubin, size_t table, uint32_t offset)
{
    Elf64_Shdr strings;
    if (!fetch_section(cubin, table, &strings) || strings.sh_offset >= cubin->size ||
        offset >= cubin->size - strings.sh_offset)
        return "";
    const char *text = (const char *)cubin->data + strings.sh_offset + offset;
    return memchr(text, 0, cubin->size - strings.sh_offset - offset) ? text : "";
}

static bool find_section(const Cubin *cubin, const char *prefix, const char *name, Elf64_Shdr *section)
{
    g_autofree char *wanted = g_strconcat(prefix, name, NULL);
    for (size_t i = 0; fetch_section(cubin, i, section); i++)
        if (strcmp(string_at(cubin, cubin->header.e_shstrndx, section->sh_name), wanted) == 0)
            return true;
    return false;
}

static bool read_attribute(const Cubin *cubin, uint8_t kind, uint64_t payload, SbKernel *kernel, GArray *params)
{
    uint32_t words[3];
    if (kind != PARAM && kind != LARGE_PARAM && kind != MAX_THREADS && kind != REQUIRED_THREADS)
        return true;
    if (!fetch(cubin, payload, words, sizeof words))
        return false;
    if (kind == MAX_THREADS) {
        kernel->max_threads = words[0] * words[1] * words[2];
    } else if (kind == REQUIRED_THREADS) {
        kernel->required_block = (SbDim){words[0], words[1], words[2]};
    } else {
        uint32_t ordinal = words[1] & 0xffff;
        if (ordinal >= MOST_PARAMS)
            return false;
        g_array_set_size(params, MAX(params->len, ordinal + 1));
        g_array_index(params, SbParam, ordinal) =
            (SbParam){SB_PARAM_UNKNOWN, words[1] >> 16, kind == PARAM ? words[2] >> 18 : words[2] & 0xffff};
    }
    return true;
}

static bool read_kernel(SbPool *pool, const Cubin *cubin, SbKernel *kernel)
{
    Elf64_Shdr section;
    if (find_section(cubin, ".nv.shared.", kernel->entry, &section))
        kernel->static_shared = section.sh_size - (cubin->arch >= 90 ? MIN(section.sh_size, RESERVED_SHARED) : 0);
    if (!find_section(cubin, ".nv.info.", kernel->entry, &section))
        return false;
    GArray *params = sb_pool_own(pool, g_array_new(false, true, sizeof(SbParam)), (GDestroyNotify)g_array_unref);
    for (uint64_t at = 0; at < section.sh_size;) {
        Attribute attribute;
        if (!fetch(cubin, section.sh_offset + at, &attribute, sizeof attribute))
            return false;
        at += sizeof attribute;
        if (attribute.format != FORMAT_SIZED)
            continue;
        if (!read_attribute(cubin, attribute.kind, section.sh_offset + at, kernel, params))
            return false;
        at += attribute.size;
    }
    kernel->params = (SbParam *)(void *)params->data;
    kernel->param_count = params->len;
    return true;
}

static bool read_symbol(SbPool *pool, const Cubin *cubin, const Elf64_Sym *symbol, const char *name, SbCode *code)
{
    Elf64_Shdr section;
    if (symbol->st_shndx == SHN_UNDEF || !fetch_section(cubin, symbol->st_shndx, &section))
        return true;
    if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && (symbol->st_other & ENTRY_FLAG)) {
        SbKernel *kernel = SB_APPEND(pool, code->kernels, code->kernel_count);
        kernel->entry = name;
        return read_kernel(pool, cubin, kernel);
    }
    const char *home = string_at(cubin, cubin->header.e_shstrndx, section.sh_name);
    bool constant = strcmp(home, ".nv.constant3") == 0;
    /* Names with $ or __unnamed are the compiler's strings, which the driver does not export. */
    if (symbol->st_size && (constant || g_str_has_prefix(home, ".nv.global")) && !strchr(name, '$') &&
        !g_str_has_prefix(name, "__unnamed"))
        *SB_APPEND(pool, code->variables, code->variable_count) = (SbVariable){name, symbol->st_size, constant};
    return true;
}

/* Code for sm_90a says so in a flag of its header or, from CUDA 13 on, in an attribute. */
static bool is_architecture_specific(const Cubin *cubin)
{
    enum { FLAG_BEFORE_ABI_8 = 0x800, FLAG = 0x8, SPECIFIC = 0x09 };
    if (cubin->header.e_flags & (cubin->header.e_ident[EI_ABIVERSION] >= 8 ? FLAG : FLAG_BEFORE_ABI_8))
        return true;
    Elf64_Shdr section;
    Attribute attribute;
    if (!find_section(cubin, ".nv.compat", "", &section))
        return false;
    for (uint64_t at = 0; at < section.sh_size && fetch(cubin, section.sh_offset + at, &attribute, sizeof attribute);
         at += sizeof attribute + (attribute.format == FORMAT_SIZED ? attribute.size : 0))
        if (attribute.kind == SPECIFIC)
            return attribute.size & 1;
    return false;
}

bool sb_cubin_describe(SbPool *pool, SbCode *code)
{
    Cubin cubin = {.data = g_bytes_get_data(code->image, NULL), .size = g_bytes_get_size(code->image)};
    const Elf64_Ehdr *header = &cubin.header;
    Elf64_Shdr symbols;
    if (!fetch(&cubin, 0, &cubin.header, sizeof cubin.header) || header->e_machine != EM_CUDA ||
        header->e_ident[EI_CLASS] != ELFCLASS64 || !fetch_section(&cubin, header->e_shnum - 1u, &symbols) ||
        header->e_phoff + (uint64_t)header->e_phnum * header->e_phentsize > cubin.size ||
        !find_section(&cubin, ".symtab", "", &symbols))
        return false;
    cubin.arch = (int)(header->e_flags >> (header->e_ident[EI_ABIVERSION] >= 8 ? 8 : 0) & 0xff);
    code->target = sb_pool_printf(pool, "sm_%d%s", cubin.arch, is_architecture_specific(&cubin) ? "a" : "");

    for (uint64_t at = 0; at < symbols.sh_size; at += sizeof(Elf64_Sym)) {
        Elf64_Sym symbol;
        if (!fetch(&cubin, symbols.sh_offset + at, &symbol, sizeof symbol) ||
            !read_symbol(pool, &cubin, &symbol, string_at(&cubin, symbols.sh_link, symbol.st_name), code))
            return false;
    }
    return true;
}
