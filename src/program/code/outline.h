/* The module-level statements of PTX and the names that they declare: as much as a linker has to know. */
#pragma once

#include "base/error.h"
#include "base/pool.h"

/* PTX ISA, "Linking Directives". A definition gives way to one that is later in this list. */
typedef enum { SB_LINK_LOCAL, SB_LINK_EXTERN, SB_LINK_WEAK, SB_LINK_COMMON, SB_LINK_VISIBLE } SbLinkage;

typedef enum {
    SB_STATEMENT_HEADER, /* .version, .target or .address_size */
    SB_STATEMENT_PROTOTYPE,
    SB_STATEMENT_FUNCTION,
    SB_STATEMENT_VARIABLE,
    SB_STATEMENT_STRINGS, /* the section .debug_str, whose names are its labels */
    SB_STATEMENT_SECTION, /* any other */
    SB_STATEMENT_OTHER,
} SbStatementKind;

typedef struct {
    SbStatementKind kind;
    SbLinkage linkage;
    size_t begin, end; /* bytes of the text */
    const char **names;
    size_t name_count;
} SbStatement;

typedef struct {
    const char *text;
    SbStatement *statements;
    size_t statement_count;
} SbOutline;

/* Borrows `ptx`, which is followed by a NUL. Errors name `file`. */
bool sb_outline_read(SbPool *pool, GBytes *ptx, const char *file, SbOutline *outline, GError **error);
