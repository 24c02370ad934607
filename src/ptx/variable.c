/* Declarations and their initial values. */
#include "base/types.h"
#include "ptx/parser.h"

enum { MOST_DIMENSIONS = 16, MOST_REGISTERS = 1 << 24, LARGEST_ALIGNMENT = 1 << 24, LARGEST_INITIAL = 1 << 28 };
#define LARGEST_VARIABLE (UINT64_C(1) << 40)

static const struct {
    const char *name;
    SbSpace space;
} spaces[] = {
    {".reg", SB_SPACE_REGISTER}, {".param", SB_SPACE_PARAM}, {".global", SB_SPACE_GLOBAL}, {".shared", SB_SPACE_SHARED},
    {".local", SB_SPACE_LOCAL},  {".const", SB_SPACE_CONST}, {".tex", SB_SPACE_OPAQUE},
};

static const struct {
    const char *name;
    uint32_t bits;
    bool is_float;
} types[] = {
    {".pred", 1, false}, {".b8", 8, false},   {".u8", 8, false},   {".s8", 8, false},     {".b16", 16, false},
    {".u16", 16, false}, {".s16", 16, false}, {".b32", 32, false}, {".u32", 32, false},   {".s32", 32, false},
    {".b64", 64, false}, {".u64", 64, false}, {".s64", 64, false}, {".b128", 128, false}, {".f16", 16, true},
    {".bf16", 16, true}, {".f32", 32, true},  {".f64", 64, true},  {".f16x2", 32, false}, {".bf16x2", 32, false},
};

static bool find_space(const SbLexer *lexer, SbSpace *space)
{
    for (size_t i = 0; i < G_N_ELEMENTS(spaces); i++)
        if (sb_lexer_is(lexer, spaces[i].name)) {
            *space = spaces[i].space;
            return true;
        }
    return false;
}

bool sb_ptx_at_declaration(const SbPtxParser *parser)
{
    SbSpace space;
    return find_space(&parser->lexer, &space);
}

static bool take_type(SbLexer *lexer, SbPtxVariable *variable)
{
    if (sb_lexer_take(lexer, ".texref") || sb_lexer_take(lexer, ".samplerref") || sb_lexer_take(lexer, ".surfref")) {
        variable->bits = 64;
        variable->space = variable->space == SB_SPACE_PARAM ? SB_SPACE_PARAM : SB_SPACE_OPAQUE;
        return true;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        if (sb_lexer_take(lexer, types[i].name)) {
            variable->bits = types[i].bits;
            variable->is_float = types[i].is_float;
            return true;
        }
    return false;
}

/* qualifiers = space (type | ".align" n | ".v2" | ".v4" | ".v8" | ".ptr" space? | ".attribute" "(" … ")")* */
static SbPtxVariable parse_qualifiers(SbPtxParser *parser)
{
    SbLexer *lexer = &parser->lexer;
    SbPtxVariable variable = {.vector = 1, .owner = parser->function};
    if (!find_space(lexer, &variable.space))
        sb_lexer_unexpected(lexer, "a state space");
    sb_lexer_next(lexer);
    while (lexer->token.kind == SB_TOKEN_DIRECTIVE) {
        SbSpace pointee;
        if (sb_lexer_take(lexer, ".align")) {
            uint32_t align = sb_ptx_parse_count(parser, LARGEST_ALIGNMENT);
            if (align & (align - 1))
                sb_lexer_fail(lexer, "the alignment %u is not a power of two", align);
            variable.align = variable.is_pointer ? variable.align : align;
        } else if (sb_lexer_is(lexer, ".v2") || sb_lexer_is(lexer, ".v4") || sb_lexer_is(lexer, ".v8")) {
            variable.vector = lexer->text[lexer->token.begin + 2] - '0';
            sb_lexer_next(lexer);
        } else if (sb_lexer_take(lexer, ".ptr")) {
            variable.is_pointer = true;
            if (find_space(lexer, &pointee))
                sb_lexer_next(lexer);
        } else if (sb_lexer_take(lexer, ".attribute")) {
            variable.is_managed |= sb_lexer_take(lexer, "(") && sb_lexer_take(lexer, ".managed");
            while (!sb_lexer_take(lexer, ")") && lexer->token.kind != SB_TOKEN_END)
                if (sb_lexer_is(lexer, "("))
                    sb_lexer_skip_group(lexer, "(", ")");
                else
                    sb_lexer_next(lexer);
        } else if (!take_type(lexer, &variable)) {
            sb_lexer_unexpected(lexer, "a type");
        }
    }
    if (!variable.bits)
        sb_lexer_unexpected(lexer, "a type");
    variable.size = MAX(variable.bits / 8, 1) * variable.vector;
    variable.align = MAX(variable.align, variable.size);
    return variable;
}

/* How many bytes each level of braces in an initial value spans. */
typedef struct {
    uint64_t spans[MOST_DIMENSIONS + 1];
    size_t count;
} Shape;

/* declarator = name ("<" n ">")? ("[" n? "]")* */
static SbPtxVariable *parse_declarator(SbPtxParser *parser, const SbPtxVariable *qualifiers, Shape *shape)
{
    SbLexer *lexer = &parser->lexer;
    SbPtxModule *module = parser->module;
    SbPtxVariable *variable = SB_NEW(parser->pool, SbPtxVariable, 1);
    *variable = *qualifiers;
    variable->line = lexer->token.line;
    variable->name = sb_ptx_parse_name(parser);
    if (sb_lexer_take(lexer, "<")) {
        variable->range = sb_ptx_parse_count(parser, MOST_REGISTERS);
        sb_lexer_expect(lexer, ">");
    }
    *shape = (Shape){0};
    while (shape->count < MOST_DIMENSIONS && sb_lexer_take(lexer, "[")) {
        shape->spans[shape->count++] = sb_lexer_is(lexer, "]") ? 0 : sb_ptx_parse_literal(parser).value;
        sb_lexer_expect(lexer, "]");
        variable->is_array = true;
    }
    if (variable->vector > 1)
        shape->spans[shape->count++] = variable->vector;
    variable->size = MAX(variable->bits / 8, 1);
    for (size_t i = shape->count; i-- > 0;) {
        if (!g_uint64_checked_mul(&variable->size, variable->size, shape->spans[i]) ||
            variable->size > LARGEST_VARIABLE)
            sb_lexer_fail(lexer, "%s is larger than 1 TiB", variable->name);
        shape->spans[i] = variable->size;
    }
    variable->index = module->variable_count;
    *SB_APPEND(parser->pool, module->variables, module->variable_count) = variable;
    sb_ptx_declare(parser, variable->name, (SbPtxOperand){.kind = SB_PTX_VARIABLE, .variable = variable});
    return variable;
}

static uint64_t scalar_bits(const SbPtxVariable *variable, const SbPtxOperand *literal)
{
    if (!variable->is_float || variable->bits < 32 || (literal->kind == SB_PTX_FLOAT32 && variable->bits == 32))
        return literal->value;
    double value = literal->kind == SB_PTX_INTEGER
                       ? (double)(int64_t)literal->value
                       : sb_element_value(literal->kind == SB_PTX_FLOAT32 ? SB_F32 : SB_F64, literal->value);
    return sb_float_bits(variable->bits == 32 ? SB_F32 : SB_F64, value);
}

/* address = ("generic" "(" symbol ")" | symbol) ("+" literal)? */
static void parse_address(SbPtxParser *parser, SbPtxVariable *variable, SbPtxRelocation relocation)
{
    SbLexer *lexer = &parser->lexer;
    relocation.generic = sb_lexer_take(lexer, "generic");
    if (relocation.generic)
        sb_lexer_expect(lexer, "(");
    relocation.target = SB_NEW(parser->pool, SbPtxOperand, 1);
    *relocation.target = sb_ptx_parse_operand(parser);
    if (relocation.generic)
        sb_lexer_expect(lexer, ")");
    if (sb_lexer_is(lexer, "+"))
        relocation.target->value += sb_ptx_parse_literal(parser).value;
    sb_ptx_use(parser, relocation.target, 1, false);
    *SB_APPEND(parser->pool, variable->relocations, variable->relocation_count) = relocation;
}

/* scalar = address | mask "(" (address | literal) ")" | literal */
static void parse_scalar(SbPtxParser *parser, SbPtxVariable *variable, uint64_t offset)
{
    SbLexer *lexer = &parser->lexer;
    uint32_t size = MAX(variable->bits / 8, 1);
    if (variable->size && offset + size > variable->size)
        sb_lexer_fail(lexer, "the initial value of %s is longer than the variable", variable->name);
    if (parser->initial_size + offset + size > LARGEST_INITIAL)
        sb_lexer_fail(lexer, "with %s, the initial values take more than 256 MiB", variable->name);
    if (lexer->error)
        return;
    SbPtxRelocation relocation = {.offset = offset, .size = MIN(size, 8)};
    uint64_t bits = 0;
    if (lexer->token.kind == SB_TOKEN_NAME) {
        parse_address(parser, variable, relocation);
    } else {
        SbPtxOperand literal = sb_ptx_parse_literal(parser);
        bits = scalar_bits(variable, &literal);
        if (bits && sb_lexer_take(lexer, "(")) {
            relocation.shift = __builtin_ctzll(bits);
            bits = 0;
            if (lexer->token.kind == SB_TOKEN_NAME)
                parse_address(parser, variable, relocation);
            else
                bits = sb_ptx_parse_literal(parser).value >> relocation.shift;
            sb_lexer_expect(lexer, ")");
        }
    }
    size_t filled = variable->initial->len;
    if (filled < offset + size) {
        g_byte_array_set_size(variable->initial, offset + size);
        memset(variable->initial->data + filled, 0, offset + size - filled);
    }
    memcpy(variable->initial->data + offset, &bits, relocation.size);
}

/* value = "{" (value ("," value)*)? "}" | scalar. Returns the offset that follows it. */
static uint64_t parse_value(SbPtxParser *parser, SbPtxVariable *variable, const Shape *shape, size_t level,
                            uint64_t offset)
{
    SbLexer *lexer = &parser->lexer;
    if (level == shape->count || !sb_lexer_take(lexer, "{")) {
        parse_scalar(parser, variable, offset);
        return offset + MAX(variable->bits / 8, 1);
    }
    uint64_t next = offset;
    while (!sb_lexer_is(lexer, "}")) {
        next = parse_value(parser, variable, shape, level + 1, next);
        if (!sb_lexer_take(lexer, ","))
            break;
    }
    sb_lexer_expect(lexer, "}");
    return MAX(next, offset + shape->spans[level]);
}

SbPtxVariable *sb_ptx_parse_parameter(SbPtxParser *parser)
{
    SbPtxVariable qualifiers = parse_qualifiers(parser);
    Shape shape;
    return parse_declarator(parser, &qualifiers, &shape);
}

/* declaration = qualifiers declarator ("=" value)? ("," declarator ("=" value)?)* ";" */
void sb_ptx_parse_declaration(SbPtxParser *parser, bool is_extern)
{
    SbLexer *lexer = &parser->lexer;
    SbPtxVariable qualifiers = parse_qualifiers(parser);
    qualifiers.is_extern = is_extern;
    do {
        Shape shape;
        SbPtxVariable *variable = parse_declarator(parser, &qualifiers, &shape);
        if (!sb_lexer_take(lexer, "="))
            continue;
        if (variable->space == SB_SPACE_OPAQUE) {
            sb_lexer_skip_group(lexer, "{", "}");
            continue;
        }
        variable->initial = sb_pool_own(parser->pool, g_byte_array_new(), (GDestroyNotify)g_byte_array_unref);
        uint64_t end = parse_value(parser, variable, &shape, 0, 0);
        variable->size = variable->size ? variable->size : end;
        parser->initial_size += variable->initial->len;
    } while (sb_lexer_take(lexer, ","));
    sb_lexer_expect(lexer, ";");
}
