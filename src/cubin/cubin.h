/* Reads a cubin: an ELF file, through libelf, and the attributes that NVIDIA keeps in its .nv.* sections. The injected
 * library is built with this too, so it uses no GLib. Names and contents point into the image, and outlive the reader.
 */
#pragma once

#include <gelf.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const char *data;
    size_t size;
} SbCubinBytes;

typedef struct {
    Elf *elf;
    GElf_Ehdr header;
    size_t section_count, symbol_count;
    Elf_Data *symbols;
    SbCubinBytes section_names, symbol_names;
} SbCubin;

/* Borrows `image`, which may hold anything. False unless it is a 64-bit ELF file for CUDA, with a symbol table; there
 * is then nothing to close. */
bool sb_cubin_open(SbCubin *cubin, const void *image, size_t size);
void sb_cubin_close(SbCubin *cubin);
/* 90 for sm_90. */
unsigned sb_cubin_arch(const SbCubin *cubin);

/* A section that does not exist, or is damaged, has an empty name and a zeroed header. */
const char *sb_cubin_section_name(const SbCubin *cubin, size_t section);
GElf_Shdr sb_cubin_section_header(const SbCubin *cubin, size_t section);
/* Empty if the section takes no room in the file, or lies outside it. */
SbCubinBytes sb_cubin_section_bytes(const SbCubin *cubin, size_t section);
/* The section whose name is `prefix` followed by `name`; SHN_UNDEF if there is none. */
size_t sb_cubin_find_section(const SbCubin *cubin, const char *prefix, const char *name);

typedef struct {
    const char *name;
    size_t section; /* SHN_UNDEF unless the cubin defines it */
    uint64_t value, size;
    unsigned type; /* such as STT_FUNC */
    bool is_kernel;
} SbCubinSymbol;

/* One that does not exist is undefined, with an empty name. */
SbCubinSymbol sb_cubin_symbol(const SbCubin *cubin, size_t index);

typedef enum { SB_NO_VARIABLE, SB_GLOBAL_VARIABLE, SB_CONSTANT_VARIABLE } SbCubinVariableKind;

/* Whether the driver exports the symbol as a variable of the module. */
SbCubinVariableKind sb_cubin_variable_kind(const SbCubin *cubin, SbCubinSymbol symbol);

typedef struct {
    uint8_t kind;
    uint16_t value;       /* of an attribute without a payload */
    SbCubinBytes payload; /* not aligned */
} SbCubinAttribute;

/* Takes the next attribute off the front of `rest`. False at the end, where bytes that remain are a damaged one. */
bool sb_cubin_next_attribute(SbCubinBytes *rest, SbCubinAttribute *attribute);
