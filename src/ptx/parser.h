/* What the parser's files share. Errors stick in the lexer. */
#pragma once

#include "ptx/inlining.h"
#include "ptx/lexer.h"
#include "ptx/ptx.h"

typedef struct SbPtxScope {
    const struct SbPtxScope *parent;
    GHashTable *names; /* name to the SbPtxOperand that it stands for; a range `%r<8>` is entered as "%r<" */
} SbPtxScope;

typedef struct {
    SbLexer lexer;
    SbPool *pool, *scratch;
    GStringChunk *strings;
    SbPtxModule *module;
    SbPtxFunction *function; /* being parsed, or NULL */
    SbPtxScope *scope;
    int depth;
    uint64_t initial_size; /* of all the variables' initial values so far */
    GArray *uses;          /* operands to resolve once every name is declared */
    SbInlining *inlining;
} SbPtxParser;

/* operand.c */

/* Guards recursion. Call `sb_ptx_leave` whatever happened. */
void sb_ptx_enter(SbPtxParser *parser);
void sb_ptx_leave(SbPtxParser *parser);
const char *sb_ptx_parse_name(SbPtxParser *parser);
uint64_t sb_ptx_parse_count(SbPtxParser *parser, uint64_t most);
SbPtxOperand sb_ptx_parse_literal(SbPtxParser *parser);
SbPtxOperand sb_ptx_parse_operand(SbPtxParser *parser);
/* Operands between commas, up to and including `close`. A parenthesis opens a list only in a call. */
void sb_ptx_parse_items(SbPtxParser *parser, const char *close, bool in_call, SbPtxOperand *group);

/* names.c */

void sb_ptx_scope_open(SbPtxParser *parser);
void sb_ptx_scope_close(SbPtxParser *parser);
void sb_ptx_declare(SbPtxParser *parser, const char *name, SbPtxOperand meaning);
/* The operands must not move afterwards. */
void sb_ptx_use(SbPtxParser *parser, SbPtxOperand *operands, size_t count, bool called);
void sb_ptx_resolve_uses(SbPtxParser *parser);

/* sites.c */

void sb_ptx_resolve_origins(SbPtxModule *module, const SbCode *code);

/* variable.c */

bool sb_ptx_at_declaration(const SbPtxParser *parser);
/* One variable, as in a list of parameters. */
SbPtxVariable *sb_ptx_parse_parameter(SbPtxParser *parser);
void sb_ptx_parse_declaration(SbPtxParser *parser, bool is_extern);
