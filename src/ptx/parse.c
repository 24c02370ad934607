/* Modules, functions and statements. */
#include "ptx/parser.h"

enum { LARGEST_MODULE = 1 << 30, MOST_THREADS = 1 << 16, STRING_CHUNK = 1 << 16 };

static void skip_statement(SbLexer *lexer)
{
    while (lexer->token.kind != SB_TOKEN_END && !sb_lexer_is(lexer, ";"))
        sb_lexer_next(lexer);
    sb_lexer_expect(lexer, ";");
}

/* place = file line column. Returns a key for it, which the caller frees. */
static void parse_place(SbPtxParser *parser, SbPtxOrigin *origin)
{
    origin->file = sb_ptx_parse_count(parser, UINT32_MAX);
    origin->line = (int)sb_ptx_parse_count(parser, INT_MAX);
    origin->column = sb_ptx_parse_count(parser, UINT32_MAX);
}

/* ".loc" place ("," "function_name" symbol "," "inlined_at" place)? */
static void parse_origin(SbPtxParser *parser)
{
    SbLexer *lexer = &parser->lexer;
    SbPtxOrigin origin = {0}, call = {0};
    parse_place(parser, &origin);
    if (sb_lexer_take(lexer, ",")) {
        sb_lexer_expect(lexer, "function_name");
        if (sb_lexer_take(lexer, ".debug_str"))
            sb_ptx_parse_literal(parser);
        else
            origin.name_label = sb_ptx_parse_operand(parser).name;
        sb_lexer_expect(lexer, ",");
        sb_lexer_expect(lexer, "inlined_at");
        parse_place(parser, &call);
        origin.inlined_at = &call;
    }
    sb_inlining_add(parser->inlining, &origin);
}

static char *parse_string(SbLexer *lexer)
{
    if (lexer->token.kind != SB_TOKEN_STRING) {
        sb_lexer_unexpected(lexer, "a string");
        return g_strdup("");
    }
    g_autofree char *escaped =
        g_strndup(lexer->text + lexer->token.begin + 1, lexer->token.end - lexer->token.begin - 2);
    sb_lexer_next(lexer);
    return g_strcompress(escaped);
}

/* ".file" n string string? ("," timestamp "," size)? With two strings, the first is the folder. */
static void parse_file(SbPtxParser *parser)
{
    SbLexer *lexer = &parser->lexer;
    SbPtxFile *file = SB_APPEND(parser->pool, parser->module->files, parser->module->file_count);
    file->number = sb_ptx_parse_count(parser, UINT32_MAX);
    file->path = sb_pool_own(parser->pool, parse_string(lexer), g_free);
    if (lexer->token.kind == SB_TOKEN_STRING) {
        g_autofree char *name = parse_string(lexer);
        file->path = sb_pool_own(parser->pool, g_build_filename(file->path, name, NULL), g_free);
    }
    while (sb_lexer_take(lexer, ","))
        sb_ptx_parse_count(parser, UINT64_MAX);
}

/* What follows a label's colon may make it the name of a list, not of a place. */
static void parse_label(SbPtxParser *parser, const char *name)
{
    SbLexer *lexer = &parser->lexer;
    SbPtxOperand meaning = {.kind = SB_PTX_LABEL, .index = parser->function->instruction_count};
    if (sb_lexer_take(lexer, ".callprototype")) {
        skip_statement(lexer);
    } else if (sb_lexer_take(lexer, ".branchtargets") || sb_lexer_take(lexer, ".calltargets")) {
        meaning.kind = SB_PTX_LIST;
        sb_ptx_parse_items(parser, ";", false, &meaning);
        sb_ptx_use(parser, meaning.items, meaning.item_count, false);
    }
    sb_ptx_declare(parser, name, meaning);
}

/* label ":" | ("@" "!"? name)? mnemonic operands ";" */
static void parse_instruction(SbPtxParser *parser)
{
    SbLexer *lexer = &parser->lexer;
    SbPtxInstruction instruction = {.line = lexer->token.line, .begin = lexer->token.begin};
    if (sb_lexer_take(lexer, "@")) {
        instruction.guard = SB_NEW(parser->pool, SbPtxOperand, 1);
        *instruction.guard = sb_ptx_parse_operand(parser);
        sb_ptx_use(parser, instruction.guard, 1, false);
    }
    instruction.mnemonic = sb_ptx_parse_name(parser);
    if (!instruction.guard && sb_lexer_take(lexer, ":")) {
        parse_label(parser, instruction.mnemonic);
        return;
    }
    if (lexer->token.kind == SB_TOKEN_DIRECTIVE) {
        GString *joined = g_string_new(instruction.mnemonic);
        for (; lexer->token.kind == SB_TOKEN_DIRECTIVE; sb_lexer_next(lexer))
            g_string_append_len(joined, lexer->text + lexer->token.begin,
                                (ssize_t)(lexer->token.end - lexer->token.begin));
        instruction.mnemonic = sb_pool_own(parser->pool, g_string_free(joined, false), g_free);
    }
    instruction.origin = sb_inlining_resolve(parser->inlining, &instruction);
    bool is_call = g_str_has_prefix(instruction.mnemonic, "call");
    SbPtxOperand operands = {0};
    sb_ptx_parse_items(parser, ";", is_call, &operands);
    sb_ptx_use(parser, operands.items, operands.item_count, is_call);
    instruction.operands = operands.items;
    instruction.operand_count = operands.item_count;
    instruction.end = lexer->previous_end;
    *SB_APPEND(parser->pool, parser->function->instructions, parser->function->instruction_count) = instruction;
}

static bool take_linkage(SbLexer *lexer)
{
    bool is_extern = false;
    while (sb_lexer_is(lexer, ".visible") || sb_lexer_is(lexer, ".weak") || sb_lexer_is(lexer, ".common") ||
           sb_lexer_is(lexer, ".extern")) {
        is_extern |= sb_lexer_is(lexer, ".extern");
        sb_lexer_next(lexer);
    }
    return is_extern;
}

/* block = "{" (block | declaration | ".loc" … | ".pragma" … | instruction)* "}" */
static void parse_block(SbPtxParser *parser)
{
    SbLexer *lexer = &parser->lexer;
    sb_ptx_enter(parser);
    sb_lexer_expect(lexer, "{");
    sb_ptx_scope_open(parser);
    while (lexer->token.kind != SB_TOKEN_END && !sb_lexer_is(lexer, "}")) {
        bool is_extern = take_linkage(lexer);
        if (sb_lexer_is(lexer, "{"))
            parse_block(parser);
        else if (sb_lexer_take(lexer, ".loc"))
            parse_origin(parser);
        else if (sb_lexer_take(lexer, ".file"))
            parse_file(parser);
        else if (sb_lexer_take(lexer, ".pragma") || sb_lexer_is(lexer, ";"))
            skip_statement(lexer);
        else if (sb_ptx_at_declaration(parser))
            sb_ptx_parse_declaration(parser, is_extern);
        else
            parse_instruction(parser);
    }
    sb_ptx_scope_close(parser);
    sb_lexer_expect(lexer, "}");
    sb_ptx_leave(parser);
}

/* parameters = ("(" (parameter ("," parameter)*)? ")")? */
static void parse_parameters(SbPtxParser *parser, SbPtxVariable ***list, size_t *count)
{
    SbLexer *lexer = &parser->lexer;
    if (!sb_lexer_take(lexer, "(") || sb_lexer_take(lexer, ")"))
        return;
    do {
        SbPtxVariable *parameter = sb_ptx_parse_parameter(parser);
        *SB_APPEND(parser->pool, *list, *count) = parameter;
    } while (sb_lexer_take(lexer, ","));
    sb_lexer_expect(lexer, ")");
}

static SbDim parse_dimensions(SbPtxParser *parser)
{
    uint32_t sizes[3] = {1, 1, 1};
    for (size_t i = 0; i < 3 && (i == 0 || sb_lexer_take(&parser->lexer, ",")); i++)
        sizes[i] = sb_ptx_parse_count(parser, MOST_THREADS);
    return (SbDim){sizes[0], sizes[1], sizes[2]};
}

static bool at_module_statement(const SbPtxParser *parser)
{
    static const char *const starts[] = {".entry", ".func", ".visible", ".extern", ".weak", ".file", ".section"};
    for (size_t i = 0; i < G_N_ELEMENTS(starts); i++)
        if (sb_lexer_is(&parser->lexer, starts[i]))
            return true;
    return sb_ptx_at_declaration(parser);
}

/* tuning = (directive (n ("," n)*)? | ".pragma" … ";")* */
static void parse_tuning(SbPtxParser *parser, SbPtxFunction *function)
{
    SbLexer *lexer = &parser->lexer;
    while (lexer->token.kind == SB_TOKEN_DIRECTIVE && !at_module_statement(parser)) {
        if (sb_lexer_take(lexer, ".maxntid")) {
            uint64_t threads = sb_dim_volume(parse_dimensions(parser));
            function->max_threads = MIN(threads, MOST_THREADS);
        } else if (sb_lexer_take(lexer, ".reqntid")) {
            function->required_block = parse_dimensions(parser);
        } else if (sb_lexer_take(lexer, ".reqnctapercluster")) {
            function->clusters.required = parse_dimensions(parser);
            function->uses_clusters = sb_dim_volume(function->clusters.required) > 1;
        } else if (sb_lexer_take(lexer, ".maxclusterrank")) {
            function->clusters.most_blocks = sb_ptx_parse_count(parser, UINT32_MAX);
        } else if (sb_lexer_take(lexer, ".explicitcluster")) {
            function->clusters.is_explicit = true;
        } else if (sb_lexer_take(lexer, ".blocksareclusters")) {
            function->clusters.grid_counts_clusters = true;
        } else if (sb_lexer_take(lexer, ".pragma")) {
            skip_statement(lexer);
        } else {
            do
                sb_lexer_next(lexer);
            while (lexer->token.kind == SB_TOKEN_NUMBER || sb_lexer_is(lexer, ","));
        }
    }
}

/* A definition takes the place of its prototype. */
static void list_function(SbPtxParser *parser, SbPtxFunction *function)
{
    SbPtxModule *module = parser->module;
    const SbPtxOperand *earlier = g_hash_table_lookup(parser->scope->names, function->name);
    if (earlier && earlier->function) {
        if (earlier->function->has_body && function->has_body)
            sb_lexer_fail(&parser->lexer, "%s is defined twice", function->name);
        if (!function->has_body)
            return;
        function->index = earlier->function->index;
        module->functions[function->index] = function;
    } else {
        function->index = module->function_count;
        *SB_APPEND(parser->pool, module->functions, module->function_count) = function;
    }
    sb_ptx_declare(parser, function->name, (SbPtxOperand){.kind = SB_PTX_FUNCTION, .function = function});
}

/* function = (".entry" | ".func" attribute? parameters) name parameters tuning (block | ";") */
static void parse_function(SbPtxParser *parser, bool is_entry)
{
    SbLexer *lexer = &parser->lexer;
    SbPtxFunction *function = parser->function = SB_NEW(parser->pool, SbPtxFunction, 1);
    function->is_entry = is_entry;
    function->line = lexer->token.line;
    sb_inlining_start_function(parser->inlining);
    sb_ptx_scope_open(parser);
    if (sb_lexer_take(lexer, ".attribute"))
        sb_lexer_skip_group(lexer, "(", ")");
    parse_parameters(parser, &function->results, &function->result_count);
    function->name = sb_ptx_parse_name(parser);
    parse_parameters(parser, &function->params, &function->param_count);
    parse_tuning(parser, function);
    function->has_body = sb_lexer_is(lexer, "{");
    if (function->has_body) {
        function->body_begin = lexer->token.end;
        parse_block(parser);
        function->body_end = lexer->previous_end - 1;
    } else if (!at_module_statement(parser)) {
        sb_lexer_expect(lexer, ";");
    }
    sb_ptx_scope_close(parser);
    parser->function = NULL;
    list_function(parser, function);
}

/* ".alias" name "," name ";" */
static void parse_alias(SbPtxParser *parser)
{
    const char *alias = sb_ptx_parse_name(parser);
    sb_lexer_expect(&parser->lexer, ",");
    const SbPtxOperand *meaning = g_hash_table_lookup(parser->scope->names, sb_ptx_parse_name(parser));
    if (meaning)
        sb_ptx_declare(parser, alias, *meaning);
    sb_lexer_expect(&parser->lexer, ";");
}

static void parse_target(SbPtxParser *parser)
{
    do {
        const char *name = sb_ptx_parse_name(parser);
        if (g_str_has_prefix(name, "sm_") || g_str_has_prefix(name, "compute_"))
            parser->module->target = sb_pool_printf(parser->pool, "sm%s", strchr(name, '_'));
    } while (sb_lexer_take(&parser->lexer, ","));
}

/* ".section" name "{" ... "}"
 * Of its contents only the strings of .debug_str matter: (label ":" | ".b8" byte ("," byte)*)* */
static void parse_section(SbPtxParser *parser)
{
    SbLexer *lexer = &parser->lexer;
    bool has_strings = sb_lexer_is(lexer, ".debug_str");
    while (lexer->token.kind == SB_TOKEN_DIRECTIVE || lexer->token.kind == SB_TOKEN_NAME)
        sb_lexer_next(lexer);
    if (!has_strings) {
        sb_lexer_skip_group(lexer, "{", "}");
        return;
    }
    sb_lexer_expect(lexer, "{");
    g_autoptr(GString) text = g_string_new(NULL);
    const char *label = NULL;
    while (lexer->token.kind != SB_TOKEN_END && !sb_lexer_is(lexer, "}")) {
        if (lexer->token.kind == SB_TOKEN_NAME) {
            label = sb_ptx_parse_name(parser);
            g_string_truncate(text, 0);
        } else if (lexer->token.kind != SB_TOKEN_NUMBER) {
            sb_lexer_next(lexer);
        } else {
            char byte = (char)sb_ptx_parse_literal(parser).value;
            g_string_append_len(text, &byte, 1);
            if (byte == 0 && label)
                g_hash_table_insert(parser->module->debug_strings, (void *)g_steal_pointer(&label),
                                    g_string_chunk_insert(parser->strings, text->str));
        }
    }
    sb_lexer_expect(lexer, "}");
}

static void parse_module_statement(SbPtxParser *parser)
{
    SbLexer *lexer = &parser->lexer;
    bool is_extern = take_linkage(lexer);
    if (sb_lexer_take(lexer, ".entry")) {
        parse_function(parser, true);
    } else if (sb_lexer_take(lexer, ".func")) {
        parse_function(parser, false);
    } else if (sb_ptx_at_declaration(parser)) {
        sb_ptx_parse_declaration(parser, is_extern);
    } else if (sb_lexer_take(lexer, ".target")) {
        parse_target(parser);
    } else if (sb_lexer_take(lexer, ".address_size")) {
        parser->module->address_bits = sb_ptx_parse_count(parser, 64);
    } else if (sb_lexer_take(lexer, ".file")) {
        parse_file(parser);
    } else if (sb_lexer_take(lexer, ".loc")) {
        parse_origin(parser);
    } else if (sb_lexer_take(lexer, ".alias")) {
        parse_alias(parser);
    } else if (sb_lexer_take(lexer, ".section")) {
        parse_section(parser);
    } else if (sb_lexer_take(lexer, ".pragma") || sb_lexer_is(lexer, ";")) {
        skip_statement(lexer);
    } else {
        sb_lexer_unexpected(lexer, "a function, a variable or a directive");
    }
}

/* module = ".version" number statement* */
const SbPtxModule *sb_ptx_parse(SbPool *pool, const SbCode *code, const char *file, GError **error)
{
    g_autoptr(SbPool) scratch = sb_pool_new();
    g_autoptr(SbInlining) inlining = sb_inlining_new(pool);
    SbPtxModule *module = SB_NEW(pool, SbPtxModule, 1);
    *module = (SbPtxModule){.path = sb_pool_strdup(pool, file), .address_bits = 32};
    SbPtxParser parser = {.pool = pool, .scratch = scratch, .module = module, .inlining = inlining};
    parser.strings = sb_pool_own(pool, g_string_chunk_new(STRING_CHUNK), (GDestroyNotify)g_string_chunk_free);
    module->debug_strings =
        sb_pool_own(pool, g_hash_table_new(g_str_hash, g_str_equal), (GDestroyNotify)g_hash_table_unref);
    SbLexer *lexer = &parser.lexer;
    sb_lexer_start(lexer, g_bytes_get_data(code->image, NULL), g_bytes_get_size(code->image), file);
    if (lexer->size > LARGEST_MODULE)
        sb_lexer_fail(lexer, "the PTX is larger than 1 GiB");
    sb_ptx_scope_open(&parser);
    sb_lexer_expect(lexer, ".version");
    sb_ptx_parse_literal(&parser);
    while (lexer->token.kind != SB_TOKEN_END)
        parse_module_statement(&parser);
    if (!module->target)
        sb_lexer_fail(lexer, "the PTX has no .target");
    if (lexer->error) {
        g_propagate_error(error, lexer->error);
        return NULL;
    }
    sb_ptx_resolve_uses(&parser);
    sb_ptx_resolve_origins(module, code);
    return module;
}
