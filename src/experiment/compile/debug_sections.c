#include "experiment/compile/debug_sections.h"

#include <elf.h>
#include <stdint.h>

/* A label counts as 0, so that ".debug_info+12" is an offset in that section. */
static uint64_t value_of(const char *item)
{
    const char *plus = strchr(item, '+');
    return g_ascii_strtoull(plus ? plus + 1 : item, NULL, 0);
}

static void append_section(GByteArray *file, const char *ptx, const char *name)
{
    g_autofree char *pattern = g_strdup_printf("^[ \\t]*\\.section\\s+\\Q%s\\E\\s*\\{", name);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    int start;
    if (!g_regex_match(regex, ptx, 0, &match) || !g_match_info_fetch_pos(match, 0, NULL, &start))
        return;
    static const char separators[] = " \t\r\n,";
    g_autoptr(GString) item = g_string_new(NULL);
    uint64_t width = 0;
    for (const char *at = ptx + start; *(at += strspn(at, separators)) && *at != '}';) {
        size_t length = *at == '/' ? strcspn(at, "\n") : strcspn(at, " \t\r\n,/}");
        g_string_append_len(g_string_truncate(item, 0), at, (ssize_t)length);
        at += length;
        if (g_str_has_prefix(item->str, ".b"))
            width = g_ascii_strtoull(item->str + 2, NULL, 10) / 8;
        else if (*item->str != '/' && item->str[length - 1] != ':')
            g_byte_array_append(file, (const uint8_t *)&(uint64_t){value_of(item->str)}, MIN(width, sizeof(uint64_t)));
    }
}

GByteArray *sb_debug_sections(const char *ptx)
{
    enum { ABBREVIATIONS = 1, INFORMATION, SECTION_NAMES, SECTION_COUNT };
    struct {
        Elf64_Ehdr header;
        Elf64_Shdr sections[SECTION_COUNT];
    } start = {.header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                          .e_type = ET_EXEC,
                          .e_version = EV_CURRENT,
                          .e_shoff = sizeof(Elf64_Ehdr),
                          .e_ehsize = sizeof(Elf64_Ehdr),
                          .e_shentsize = sizeof(Elf64_Shdr),
                          .e_shnum = SECTION_COUNT,
                          .e_shstrndx = SECTION_NAMES}};
    static const char names[] = "\0.debug_abbrev\0.debug_info\0.shstrtab";
    GByteArray *file = g_byte_array_set_size(g_byte_array_new(), sizeof start);
    const char *name = names + 1;
    for (size_t i = ABBREVIATIONS; i < SECTION_COUNT; i++, name += strlen(name) + 1) {
        size_t offset = file->len;
        if (i == SECTION_NAMES)
            g_byte_array_append(file, (const uint8_t *)names, sizeof names);
        else
            append_section(file, ptx, name);
        start.sections[i] = (Elf64_Shdr){.sh_name = name - names,
                                         .sh_type = i == SECTION_NAMES ? SHT_STRTAB : SHT_PROGBITS,
                                         .sh_offset = offset,
                                         .sh_size = file->len - offset};
    }
    memcpy(file->data, &start, sizeof start);
    return file;
}
