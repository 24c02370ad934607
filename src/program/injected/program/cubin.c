#include "program/injected/program/cubin.h"

#include <elf.h>
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "model/log.h"

enum { ENTRY_FLAG = 0x10, FORMAT_SIZED = 4, ATTRIBUTE_EXTERNS = 0x0f };

/* The low 9 bits of an instruction, from sm_75 to sm_120. NVIDIA does not publish them: tests/tracer compiles each kind
 * of instruction for each architecture, and checks what is read here. */
enum {
    ATOM = 0x18a,
    ATOM_CAS = 0x18b,
    ATOMS = 0x18c,
    ATOMS_CAS = 0x18d,
    RED = 0x18e,
    FIRST_SURFACE_WRITE = 0x19c,
    LAST_SURFACE_WRITE = 0x1a0,
    ATOM_FLOAT = 0x1a2,
    ATOMG_FLOAT = 0x1a3,
    RED_FLOAT = 0x1a6,
    ATOMG = 0x1a8,
    ATOMG_CAS = 0x1a9,
    TENSOR_RED = 0x1b6,
    BULK_RED = 0x1bb,
};

typedef struct {
    const char *data;
    size_t size;
} Bytes;

typedef struct {
    Bytes image, section_names, symbols, symbol_names;
    Elf64_Ehdr header;
} Elf;

static bool fetch(Bytes bytes, uint64_t offset, void *out, size_t size)
{
    bool inside = offset <= bytes.size && size <= bytes.size - offset;
    if (inside)
        memcpy(out, bytes.data + offset, size);
    return inside;
}

static Elf64_Shdr section_at(const Elf *elf, size_t index)
{
    Elf64_Shdr section = {0};
    if (index < elf->header.e_shnum)
        fetch(elf->image, elf->header.e_shoff + index * sizeof section, &section, sizeof section);
    return section;
}

static Bytes contents(const Elf *elf, Elf64_Shdr section)
{
    bool inside = section.sh_offset <= elf->image.size && section.sh_size <= elf->image.size - section.sh_offset;
    return inside ? (Bytes){elf->image.data + section.sh_offset, section.sh_size} : (Bytes){"", 0};
}

static const char *text_at(Bytes table, uint32_t offset)
{
    return offset < table.size && memchr(table.data + offset, 0, table.size - offset) ? table.data + offset : "";
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* Before sm_90, floats and integers share an opcode, and fields tell the operation and the type. */
static bool adds_floats(unsigned opcode, uint64_t high)
{
    enum { F32 = 3, F16X2 = 4, F64 = 6 };
    unsigned type = high >> 9 & 7, operation = high >> 23 & (opcode == RED ? 7 : 15);
    return operation == 0 && (type == F32 || type == F16X2 || type == F64);
}

static void scan_instruction(uint64_t low, uint64_t high, SbCubinKernel *kernel)
{
    enum { BULK_FLOAT_BIT = 19 };
    unsigned opcode = low & 0x1ff;
    if (opcode == ATOM_FLOAT || opcode == ATOMG_FLOAT || opcode == RED_FLOAT)
        kernel->code |= SB_CODE_FLOAT_ATOMICS;
    else if (opcode == ATOM || opcode == ATOMG || opcode == RED)
        kernel->code |= adds_floats(opcode, high) ? SB_CODE_FLOAT_ATOMICS : SB_CODE_OTHER_ATOMICS;
    else if (opcode == BULK_RED)
        kernel->code |= high >> BULK_FLOAT_BIT & 1 ? SB_CODE_FLOAT_ATOMICS : SB_CODE_OTHER_ATOMICS;
    else if (opcode == ATOMS)
        kernel->code |= SB_CODE_OTHER_ATOMICS;
    else if (opcode == ATOM_CAS || opcode == ATOMS_CAS || opcode == ATOMG_CAS)
        kernel->code |= SB_CODE_SWAP_LOOPS;
    else if (opcode == TENSOR_RED)
        kernel->code |= SB_CODE_TENSOR_REDUCTIONS;
    else if (opcode >= FIRST_SURFACE_WRITE && opcode <= LAST_SURFACE_WRITE)
        kernel->hazards |= SB_HAZARD_SURFACES;
}

static void scan_code(Bytes code, SbCubinKernel *kernel)
{
    uint64_t halves[2];
    for (size_t at = 0; fetch(code, at, halves, sizeof halves); at += sizeof halves)
        scan_instruction(halves[0], halves[1], kernel);
}

static uint32_t hazard_of_calling(const char *name)
{
    if (strcmp(name, "vprintf") == 0)
        return SB_HAZARD_PRINTS;
    if (strcmp(name, "malloc") == 0 || strcmp(name, "free") == 0 || strstr(name, "aligned_device_malloc"))
        return SB_HAZARD_HEAP;
    return strcasestr(name, "launch") || strstr(name, "_cnp") ? SB_HAZARD_LAUNCHES : 0;
}

/* A kernel's attributes list the functions that it needs from the driver, also through its callees. */
static uint32_t scan_attributes(const Elf *elf, Bytes attributes)
{
    struct {
        uint8_t format, kind;
        uint16_t size;
    } attribute;
    uint32_t hazards = 0, index;
    Elf64_Sym symbol;
    for (size_t at = 0; fetch(attributes, at, &attribute, sizeof attribute);) {
        at += sizeof attribute;
        size_t end = at + (attribute.format == FORMAT_SIZED ? attribute.size : 0);
        for (; attribute.kind == ATTRIBUTE_EXTERNS && at < end; at += sizeof index)
            if (fetch(attributes, at, &index, sizeof index) &&
                fetch(elf->symbols, index * sizeof symbol, &symbol, sizeof symbol))
                hazards |= hazard_of_calling(text_at(elf->symbol_names, symbol.st_name));
        at = end;
    }
    return hazards;
}

/* Strings, and the empty objects that Thrust's and libcu++'s headers leave in every module, are never written. */
static bool is_variable(const Elf *elf, const Elf64_Sym *symbol, const char *name)
{
    const char *section = text_at(elf->section_names, section_at(elf, symbol->st_shndx).sh_name);
    bool is_tag = symbol->st_size == 1 && (strstr(name, "4cuda") || strstr(name, "6thrust") || strstr(name, "4cute"));
    return ELF64_ST_TYPE(symbol->st_info) != STT_SECTION && symbol->st_size > 0 && starts_with(section, ".nv.global") &&
           !is_tag && !starts_with(name, "$str") && !starts_with(name, "__unnamed_");
}

static bool open_elf(Elf *elf)
{
    if (!fetch(elf->image, 0, &elf->header, sizeof elf->header) || memcmp(elf->header.e_ident, ELFMAG, SELFMAG) != 0)
        return false;
    elf->section_names = contents(elf, section_at(elf, elf->header.e_shstrndx));
    for (size_t i = 0; i < elf->header.e_shnum; i++) {
        Elf64_Shdr section = section_at(elf, i);
        if (section.sh_type == SHT_SYMTAB) {
            elf->symbols = contents(elf, section);
            elf->symbol_names = contents(elf, section_at(elf, section.sh_link));
        }
    }
    return true;
}

/* By the section of the code that they are about. The caller frees them. */
static uint32_t *hazards_of_sections(const Elf *elf)
{
    uint32_t *hazards = sb_zeroed(elf->header.e_shnum, sizeof *hazards);
    for (size_t i = 0; i < elf->header.e_shnum; i++) {
        Elf64_Shdr section = section_at(elf, i);
        if (starts_with(text_at(elf->section_names, section.sh_name), ".nv.info.") &&
            section.sh_info < elf->header.e_shnum)
            hazards[section.sh_info] |= scan_attributes(elf, contents(elf, section));
    }
    return hazards;
}

SbCubin sb_cubin_scan(const void *image, size_t size)
{
    SbCubin cubin = {0};
    Elf elf = {.image = {image, size}};
    if (!open_elf(&elf))
        return cubin;
    uint32_t *hazards = hazards_of_sections(&elf);
    /* A function that is not inlined, as with -G or -rdc, may have a section of its own, and any kernel may call it. */
    SbCubinKernel callees = {0};
    Elf64_Sym symbol;
    for (size_t at = 0; fetch(elf.symbols, at, &symbol, sizeof symbol); at += sizeof symbol) {
        const char *name = text_at(elf.symbol_names, symbol.st_name);
        if (is_variable(&elf, &symbol, name))
            *SB_PUSH(&cubin.variables) = name;
        if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF ||
            symbol.st_shndx >= elf.header.e_shnum || symbol.st_value != 0)
            continue;
        Bytes code = contents(&elf, section_at(&elf, symbol.st_shndx));
        SbCubinKernel kernel = {name, SB_CODE_SEEN, hazards[symbol.st_shndx], XXH3_64bits(code.data, code.size)};
        scan_code(code, symbol.st_other & ENTRY_FLAG ? &kernel : &callees);
        if (symbol.st_other & ENTRY_FLAG)
            *SB_PUSH(&cubin.kernels) = kernel;
    }
    SB_EACH (kernel, &cubin.kernels) {
        kernel->hazards |= callees.hazards;
        if (callees.code & ~kernel->code)
            kernel->code &= ~SB_CODE_SEEN;
    }
    free(hazards);
    return cubin;
}
