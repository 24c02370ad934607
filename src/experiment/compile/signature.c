#include "experiment/compile/signature.h"

/* Plain char is left out, because it is how C points at bytes of any type. */
static const struct {
    const char *spellings;
    SbType type;
} scalars[] = {
    {"float", SB_F32},
    {"double", SB_F64},
    {"(__)?half", SB_F16},
    {"(__)?nv_bfloat16", SB_BF16},
    {"__nv_fp8_e4m3|(cutlass::|cute::)?float_e4m3_t", SB_E4M3},
    {"__nv_fp8_e5m2|(cutlass::|cute::)?float_e5m2_t", SB_E5M2},
    {"signed char|int8_t|char(?=\\d)", SB_I8},
    {"unsigned char|uint8_t|uchar|bool", SB_U8},
    {"(signed )?short( int)?|int16_t", SB_I16},
    {"unsigned short( int)?|uint16_t|ushort", SB_U16},
    {"(signed )?int|signed|int32_t", SB_I32},
    {"unsigned( int)?|uint32_t|uint", SB_U32},
    {"(signed )?long( ?long)?( int)?|int64_t|ptrdiff_t|ssize_t", SB_I64},
    {"(unsigned |u)long( ?long)?( int)?|uint64_t|size_t", SB_U64},
};

static char *replace(const char *pattern, const char *text, const char *replacement)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    return g_regex_replace(regex, text, -1, 0, replacement, 0, NULL);
}

static void find_scalar(const char *base, SbParamType *type)
{
    for (size_t i = 0; i < G_N_ELEMENTS(scalars) && !type->has_type; i++) {
        g_autofree char *pattern = g_strdup_printf("^(std::)?(%s)[1-4]?$", scalars[i].spellings);
        type->has_type = g_regex_match_simple(pattern, base, G_REGEX_RAW, 0);
        type->type = scalars[i].type;
    }
    int last = *base ? g_ascii_digit_value(base[strlen(base) - 1]) : 0;
    bool may_be_vector = type->has_type && type->type != SB_E4M3 && type->type != SB_E5M2;
    type->lanes = may_be_vector && last >= 1 && last <= 4 ? (unsigned)last : 1;
    type->is_bool = strcmp(base, "bool") == 0;
}

/* Takes the name off the end of `words`, unless it is part of the type, as in "unsigned int". */
static const char *take_name(SbPool *pool, char *words)
{
    static const char *const keywords[] = {"int", "long", "short", "char", "double", NULL};
    char *space = strrchr(words, ' ');
    if (!space || !sb_expr_is_name(space + 1) || g_strv_contains(keywords, space + 1))
        return NULL;
    *space = '\0';
    return sb_pool_strdup(pool, space + 1);
}

SbParamType sb_param_type(SbPool *pool, const char *text, bool named)
{
    g_autofree char *outer = replace("<.*>|=.*", text, "<>");
    g_autofree char *marks = replace("[^*[]", outer, "");
    g_autofree char *bare =
        replace("\\b(const|volatile|(__)?restrict(__)?|__grid_constant__)\\b|\\*|\\[.*|<>$", outer, " ");
    g_autofree char *words = g_strstrip(replace(" +", bare, " "));
    SbParamType type = {
        .text = text,
        .name = named ? take_name(pool, words) : NULL,
        .is_const = g_regex_match_simple("^[^*]*\\bconst\\b", outer, G_REGEX_RAW, 0),
        .lanes = 1,
    };
    if (strlen(marks) <= 1)
        find_scalar(words, &type);
    /* In a declaration, an unknown name may be a typedef of anything. */
    type.passing = *marks ? SB_PASSED_POINTER : type.has_type || !named ? SB_PASSED_VALUE : SB_PASSED_UNKNOWN;
    return type;
}

/* The bracket that opens the last "(...)". */
static const char *params_start(const char *text)
{
    const char *at = strrchr(text, ')');
    for (int depth = 1; at && at > text && depth > 0;) {
        at--;
        depth += (*at == ')') - (*at == '(');
    }
    return at;
}

static const SbDeclaration *find_declaration(SbPool *pool, const SbUnit *unit, const SbKernel *kernel)
{
    const char *name = sb_source_name(pool, kernel->entry, false);
    g_autofree char *plain = g_strndup(name, strcspn(name, "<"));
    const SbDeclaration *found = NULL;
    for (size_t i = 0; i < unit->declarations.count; i++) {
        const SbDeclaration *declaration = &unit->declarations.items[i];
        if (strcmp(declaration->name, plain) != 0 || declaration->param_count != kernel->param_count)
            continue;
        if (found)
            return NULL;
        found = declaration;
    }
    return found;
}

/* `function` is NULL for machine code. */
static SbParamType type_from_code(SbPool *pool, const SbPtxFunction *function, const SbKernel *kernel, size_t index)
{
    const SbParam *param = &kernel->params[index];
    SbParamUsage usage =
        function && param->kind == SB_PARAM_INTEGER ? sb_param_usage(function, index) : (SbParamUsage){0};
    if (param->size == sizeof(uint64_t) && (param->kind == SB_PARAM_POINTER || usage.is_address))
        return (SbParamType){.text = "a pointer", .passing = SB_PASSED_POINTER};
    if (param->kind == SB_PARAM_FLOAT || (usage.is_float && param->size >= sizeof(float))) {
        SbType type = param->size == sizeof(double) ? SB_F64 : param->size == sizeof(float) ? SB_F32 : SB_F16;
        return (SbParamType){
            .text = sb_type_info(type)->name, .passing = SB_PASSED_VALUE, .has_type = true, .type = type, .lanes = 1};
    }
    bool by_value = param->kind == SB_PARAM_BYTES || param->size != sizeof(uint64_t);
    return (SbParamType){
        .text = sb_pool_printf(pool, "%u bytes", param->size),
        .passing = by_value ? SB_PASSED_VALUE : SB_PASSED_UNKNOWN,
    };
}

/* A macro can give a familiar name another meaning, so a type that contradicts the code is dropped. */
static bool fits(const SbParamType *type, const SbParam *param)
{
    if (type->passing == SB_PASSED_POINTER)
        return param->size == sizeof(uint64_t) && param->kind != SB_PARAM_FLOAT;
    return type->passing == SB_PASSED_VALUE &&
           (type->has_type ? sb_type_info(type->type)->size * type->lanes == param->size
                           : param->kind != SB_PARAM_FLOAT);
}

static size_t count_hidden(const SbCode *code, const SbPtxFunction *function)
{
    enum { MOST_HIDDEN = 2 };
    if (!function || !strstr(g_bytes_get_data(code->image, NULL), "Generated by LLVM NVPTX"))
        return 0;
    size_t hidden = 0;
    for (size_t i = function->param_count; i-- > 0 && hidden < MOST_HIDDEN; hidden++)
        if (function->params[i]->size != sizeof(uint64_t) || sb_param_usage(function, i).is_used)
            break;
    return hidden;
}

SbSignature sb_signature(SbPool *pool, const SbUnit *unit, const SbCode *code, const SbPtxModule *module,
                         const SbKernel *kernel)
{
    const SbPtxFunction *function = module ? sb_ptx_kernel(module, kernel->entry) : NULL;
    SbSignature signature = {kernel, find_declaration(pool, unit, kernel),
                             SB_NEW(pool, SbParamType, kernel->param_count),
                             .hidden_count = count_hidden(code, function)};
    const char *start = params_start(sb_source_name(pool, kernel->entry, true));
    g_autofree char *list = start ? g_strndup(start + 1, strlen(start + 1) - 1) : g_strdup("");
    size_t mangled_count;
    const char **mangled = sb_source_split(pool, list, &mangled_count);

    for (size_t i = 0; i < kernel->param_count; i++) {
        SbParamType declared =
            signature.declaration ? sb_param_type(pool, signature.declaration->params[i], true) : (SbParamType){0};
        SbParamType *type = &signature.params[i];
        *type = mangled_count == kernel->param_count ? sb_param_type(pool, mangled[i], false) : declared;
        if (!fits(type, &kernel->params[i]))
            *type = type_from_code(pool, function, kernel, i);
        else if (mangled_count == kernel->param_count && declared.name)
            type->text = sb_pool_printf(pool, "%s %s", type->text, declared.name);
        type->name = declared.name;
    }
    return signature;
}
