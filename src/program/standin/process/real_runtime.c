/* Finds the real CUDA runtime in each object that is loaded, and makes its functions jump to the stand-in's before that
 * object's constructors call them. nvcc links the runtime statically by default, which leaves its functions as local
 * symbols. A shared runtime matters too, if it is opened by its path and asked with dlsym. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#include "base/without_glib.h"
#include "program/standin/process/connection.h"
#include "program/standin/process/jump.h"
#include "program/standin/process/loaded_object.h"
#include "program/standin/process/pages.h"

typedef struct {
    Elf_Data *data, *names;
    size_t count;
} Symbols;

typedef struct {
    const char *name;
    SbByteRange code; /* as the object file has it */
} Function;

/* The runtime imports dlvsym, and little else does. This spares most processes from reading any file. */
static bool may_hold_runtime(const struct dl_phdr_info *object)
{
    uintptr_t names = 0;
    size_t size = 0;
    for (int i = 0; i < object->dlpi_phnum; i++) {
        if (object->dlpi_phdr[i].p_type != PT_DYNAMIC)
            continue;
        const ElfW(Dyn) *entry = sb_pointer_at(object->dlpi_addr + object->dlpi_phdr[i].p_vaddr);
        for (; entry->d_tag != DT_NULL; entry++)
            if (entry->d_tag == DT_STRTAB)
                names = entry->d_un.d_ptr;
            else if (entry->d_tag == DT_STRSZ)
                size = entry->d_un.d_val;
    }
    if (names < object->dlpi_addr) /* the loader relocates only a writable dynamic section */
        names += object->dlpi_addr;
    return size > 0 && memmem(sb_pointer_at(names), size, "dlvsym", sizeof "dlvsym");
}

/* elf_strptr would bring zlib along. */
static const char *string_at(const Elf_Data *strings, size_t offset)
{
    const char *text = strings ? strings->d_buf : NULL;
    return text && offset < strings->d_size && text[strings->d_size - 1] == '\0' ? text + offset : NULL;
}

static Elf_Scn *find_section(Elf *elf, const char *name, GElf_Shdr *header)
{
    size_t index;
    if (elf_getshdrstrndx(elf, &index) != 0)
        return NULL;
    const Elf_Data *names = elf_getdata(elf_getscn(elf, index), NULL);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const char *found = gelf_getshdr(section, header) ? string_at(names, header->sh_name) : NULL;
        if (found && strcmp(found, name) == 0)
            return section;
    }
    return NULL;
}

static Symbols find_symbols(Elf *elf, const char *section_name)
{
    GElf_Shdr header = {0};
    Elf_Data *data = elf_getdata(find_section(elf, section_name, &header), NULL);
    if (!data)
        return (Symbols){0};
    return (Symbols){data, elf_getdata(elf_getscn(elf, header.sh_link), NULL), data->d_size / sizeof(ElfW(Sym))};
}

/* Returns false if that symbol is no function of this object. */
static bool read_function(const Symbols *symbols, size_t index, Function *function)
{
    GElf_Sym symbol;
    if (!gelf_getsym(symbols->data, (int)index, &symbol) || GELF_ST_TYPE(symbol.st_info) != STT_FUNC ||
        symbol.st_shndx == SHN_UNDEF)
        return false;
    *function =
        (Function){string_at(symbols->names, symbol.st_name), {symbol.st_value, symbol.st_value + symbol.st_size}};
    return function->name != NULL;
}

static bool defines(const Symbols *symbols, const char *prefix)
{
    Function function;
    for (size_t i = 0; i < symbols->count; i++)
        if (read_function(symbols, i, &function) && sb_starts_with(function.name, prefix))
            return true;
    return false;
}

/* The device linker writes __cudaRegisterLinkedBinary for the program, and it calls the runtime like any other code. */
static bool read_api_function(const Symbols *symbols, size_t index, Function *function)
{
    return read_function(symbols, index, function) && !sb_starts_with(function->name, "__cudart") &&
           !sb_starts_with(function->name, "__cudaRegisterLinkedBinary") &&
           (sb_starts_with(function->name, "cuda") || sb_starts_with(function->name, "__cuda"));
}

/* A very short function has the padding after it too. */
static size_t room_at(const Symbols *symbols, SbByteRange code)
{
    enum { ALIGNMENT = 16 };
    if (code.end - code.start >= ALIGNMENT)
        return code.end - code.start;
    uint64_t end = (code.end + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    Function other;
    for (size_t i = 0; i < symbols->count; i++)
        if (read_function(symbols, i, &other) && other.code.start > code.start && other.code.start < end)
            end = other.code.start;
    return end - code.start;
}

static void redirect(const Symbols *symbols, uintptr_t base)
{
    Dl_info self;
    void *standin = dladdr(sb_standin_unsupported, &self) ? dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    SbByteRange runtime = {UINT64_MAX, 0};
    Function function;
    for (size_t i = 0; i < symbols->count; i++) {
        const void *target = read_api_function(symbols, i, &function) ? dlsym(standin, function.name) : NULL;
        if (!target)
            continue;
        if (!sb_jump_write(base + function.code.start, room_at(symbols, function.code), target, NULL))
            sb_standin_unsupported(function.name);
        runtime.start = function.code.start < runtime.start ? function.code.start : runtime.start;
        runtime.end = function.code.end > runtime.end ? function.code.end : runtime.end;
    }
    /* The runtime is one object file, so a function among those is its own, and not the program's cudaCheck. One that
     * is too short to be rewritten ends in a report once the real runtime asks for the driver's private tables. */
    for (size_t i = 0; i < symbols->count; i++)
        if (read_api_function(symbols, i, &function) && sb_bytes_cover(runtime, function.code) &&
            !dlsym(standin, function.name))
            sb_jump_write(base + function.code.start, function.code.end - function.code.start, sb_standin_unsupported,
                          strdup(function.name));
    dlerror(); /* the failed look-ups are not the program's */
}

static bool holds_stripped_runtime(Elf *elf)
{
    static const char runtime_text[] = "cudaErrorInsufficientDriver";
    GElf_Shdr header;
    if (!find_section(elf, ".nv_fatbin", &header))
        return false;
    Elf_Data *constants = elf_getdata(find_section(elf, ".rodata", &header), NULL);
    return constants && constants->d_buf &&
           memmem(constants->d_buf, constants->d_size, runtime_text, sizeof runtime_text);
}

static void examine_elf(Elf *elf, const struct dl_phdr_info *object)
{
    Symbols all = find_symbols(elf, ".symtab"), exported = find_symbols(elf, ".dynsym");
    if (defines(&all, "libcudart_static_") || defines(&all, "__cudart"))
        redirect(&all, object->dlpi_addr);
    else if (defines(&exported, "__cudaRegisterFatBinary"))
        redirect(&exported, object->dlpi_addr);
    /* A library such as cuBLAS is often loaded and never used. If it is used, its runtime asks for private tables. */
    else if (!*object->dlpi_name && holds_stripped_runtime(elf))
        sb_standin_unsupported("a stripped static runtime");
}

static void examine(const struct dl_phdr_info *object)
{
    if (!may_hold_runtime(object))
        return;
    int saved_errno = errno;
    char path[PATH_MAX];
    sb_loaded_object_path(object, path);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file >= 0) {
        elf_version(EV_CURRENT);
        Elf *elf = elf_begin(file, ELF_C_READ_MMAP, NULL);
        if (elf)
            examine_elf(elf, object);
        elf_end(elf);
        close(file);
    }
    errno = saved_errno;
}

/* The _init of every object calls this hook for gprof, if anything defines it, just before that object's constructors.
 * A wrapper of dlopen would come too late, and would change whose RUNPATH is searched. */
void on_object_start(void) __asm__("__gmon_start__");
void on_object_start(void)
{
    struct dl_phdr_info object;
    if (sb_loaded_object_at((uintptr_t)__builtin_return_address(0), &object) && *object.dlpi_name)
        examine(&object);
}

/* An executable that was built for gprof has its own hook. A library's constructor runs before any executable's. */
__attribute__((constructor)) static void examine_executable(void)
{
    struct dl_phdr_info object;
    if (sb_loaded_object_at(getauxval(AT_ENTRY), &object))
        examine(&object);
}
