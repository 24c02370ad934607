/* The syntax of a PTX module, with its names resolved. It knows no instruction's meaning, so it accepts them all.
 * A module lives in a pool and is immutable, so threads may share it. */
#pragma once

#include "base/error.h"
#include "base/pool.h"
#include "model/code.h"

typedef enum {
    SB_SPACE_GENERIC,
    SB_SPACE_GLOBAL,
    SB_SPACE_SHARED,
    SB_SPACE_LOCAL,
    SB_SPACE_CONST,
    SB_SPACE_PARAM,
    SB_SPACE_REGISTER,
    SB_SPACE_OPAQUE, /* textures, samplers and surfaces */
    SB_SPACE_TENSOR, /* Blackwell's tensor memory, in which no variable lies */
} SbSpace;

/* PTX ISA, "Operation types": an access is weak, which is called plain here, or strong, as volatile and atomic ones
 * are. */
typedef enum { SB_PLAIN, SB_VOLATILE, SB_ATOMIC } SbStrength;

typedef struct SbPtxOperand SbPtxOperand;
typedef struct SbPtxFunction SbPtxFunction;

/* An address in a variable's initial value. */
typedef struct {
    uint64_t offset;
    uint32_t size, shift; /* the bytes stored are those of `address >> shift` */
    bool generic;
    SbPtxOperand *target;
} SbPtxRelocation;

typedef struct {
    const char *name;
    int line;
    uint32_t index;             /* among the module's */
    const SbPtxFunction *owner; /* NULL at module level */
    SbSpace space;
    uint32_t bits; /* of one scalar; 1 for a predicate */
    uint32_t vector;
    uint32_t range; /* `%r<8>` declares 8 registers; 0 for a plain name */
    uint32_t align;
    uint64_t size; /* bytes; 0 for an array of unstated length */
    bool is_float, is_array, is_pointer, is_managed, is_extern;
    GByteArray *initial; /* the leading bytes, the rest being zero; or NULL */
    SbPtxRelocation *relocations;
    size_t relocation_count;
} SbPtxVariable;

typedef enum {
    SB_PTX_UNDECLARED, /* a name that the module does not declare, such as %tid.x or the sink `_` */
    SB_PTX_VARIABLE,   /* registers too */
    SB_PTX_FUNCTION,
    SB_PTX_LABEL,
    SB_PTX_INTEGER,
    SB_PTX_FLOAT32,
    SB_PTX_FLOAT64,
    SB_PTX_ADDRESS, /* [items] */
    SB_PTX_VECTOR,  /* {items} */
    SB_PTX_LIST,    /* (items), or the labels of .branchtargets */
    SB_PTX_PAIR,    /* item|item */
} SbPtxOperandKind;

struct SbPtxOperand {
    SbPtxOperandKind kind;
    bool negated;
    const char *name; /* as written; NULL for a literal or a group */
    uint64_t value;   /* a literal's bits, or the offset added to a name */
    const SbPtxVariable *variable;
    const SbPtxFunction *function;
    uint32_t index;    /* a register's, in its range; or the instruction that a label precedes */
    int component;     /* of a vector register: 0 for .x; -1 for the whole */
    size_t begin, end; /* bytes of the text */
    SbPtxOperand *items;
    size_t item_count;
};

/* One `.loc`. */
typedef struct SbPtxOrigin {
    uint32_t file;
    int line;
    uint32_t column;
    const struct SbPtxOrigin *inlined_at;
    const char *name_label; /* see sb_ptx_inlined_function */
} SbPtxOrigin;

typedef struct {
    const char *mnemonic; /* "ld.global.f32" */
    SbPtxOperand *guard;  /* or NULL */
    SbPtxOperand *operands;
    size_t operand_count;
    int line;                       /* in the PTX */
    size_t begin, end;              /* bytes of the text, from the guard to just after the semicolon */
    const SbPtxOrigin *origin;      /* or NULL */
    const SbPtxOrigin *user_origin; /* for sb_ptx_site */
} SbPtxInstruction;

struct SbPtxFunction {
    const char *name;
    int line;
    uint32_t index; /* among the module's */
    bool is_entry, has_body, address_taken;
    SbPtxVariable **params, **results;
    size_t param_count, result_count;
    SbPtxInstruction *instructions;
    size_t instruction_count;
    size_t body_begin, body_end; /* bytes of the text: just after the opening brace, and at the closing one */
    uint32_t max_threads;        /* .maxntid's product, or 0 */
    SbDim required_block;        /* .reqntid, or zeros */
    bool uses_clusters;          /* it asks for clusters of more than one block */
    SbClusterDirectives clusters;
};

typedef struct {
    uint32_t number;
    const char *path;
    bool in_toolkit;
} SbPtxFile;

typedef struct SbPtxModule {
    const char *path; /* of the PTX */
    const char *target;
    uint32_t address_bits;
    SbPtxVariable **variables; /* of every scope */
    size_t variable_count;
    SbPtxFunction **functions;
    size_t function_count;
    SbPtxFile *files;
    size_t file_count;
    GHashTable *debug_strings; /* by label */
} SbPtxModule;

/* Parses `code->image`. Errors, and the sites of code without `.loc`, name `file`. */
const SbPtxModule *sb_ptx_parse(SbPool *pool, const SbCode *code, const char *file, GError **error);

/* The kernel with that symbol; NULL if the module defines none. */
const SbPtxFunction *sb_ptx_kernel(const SbPtxModule *module, const char *entry);

/* Whether the mnemonic starts with one of the words, such as "ld."; or holds one that starts with a dot, such as ".nc".
 */
bool sb_ptx_is_any(const SbPtxInstruction *instruction, const char *const *words);
#define SB_PTX_IS(instruction, ...) sb_ptx_is_any((instruction), (const char *const[]){__VA_ARGS__, NULL})

/* The first of global, shared, local, const and param that the mnemonic names; else generic. */
SbSpace sb_ptx_space(const SbPtxInstruction *instruction);
SbStrength sb_ptx_strength(const SbPtxInstruction *instruction);

/* Sorts pointers to functions as their bodies stand in the text. */
int sb_ptx_by_position(const void *left, const void *right);

/* NULL if `origin` is, or if no .file has its number. */
const SbPtxFile *sb_ptx_file(const SbPtxModule *module, const SbPtxOrigin *origin);

/* The symbol of the inlined function that `origin` lies in; NULL if it is not inlined, or the module does not say. */
const char *sb_ptx_inlined_function(const SbPtxModule *module, const SbPtxOrigin *origin);

/* The innermost line in the user's own files; without `.loc`, the line in the PTX. False if the instruction is toolkit
 * code throughout: `site` is then the toolkit's line, and the caller's site is the better one. */
bool sb_ptx_site(const SbPtxModule *module, const SbPtxFunction *function, size_t instruction, SbLocation *site);

/* What a kernel can come to call or name. Arrays by index, which the caller releases with sb_ptx_reach_clear. */
typedef struct {
    bool *functions, *variables;
} SbPtxReach;

SbPtxReach sb_ptx_reach(const SbPtxModule *module, const SbPtxFunction *kernel);
void sb_ptx_reach_clear(SbPtxReach *reach);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SbPtxReach, sb_ptx_reach_clear)

/* `align` is a power of two. */
static inline uint64_t sb_align_up(uint64_t offset, uint64_t align)
{
    return (offset + align - 1) & ~(align - 1);
}
