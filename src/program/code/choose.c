#include "program/code/choose.h"

#include "binary/binary.h"
#include "ptx/lexer.h"

typedef struct {
    unsigned number;
    char suffix[2]; /* "a", "f" or "" */
} Target;

/* What an image holds that the device cannot run. */
typedef struct {
    Target ptx;
    bool has_lto_ir;
} Unusable;

static bool read_target(GBytes *ptx, Target *target, GError **error)
{
    SbLexer lexer;
    sb_lexer_start(&lexer, g_bytes_get_data(ptx, NULL), g_bytes_get_size(ptx), NULL);
    if (sb_lexer_take(&lexer, ".version"))
        sb_lexer_next(&lexer);
    for (bool more = sb_lexer_take(&lexer, ".target"); more; more = sb_lexer_take(&lexer, ",")) {
        const char *name = lexer.text + lexer.token.begin;
        if (g_str_has_prefix(name, "sm_") || g_str_has_prefix(name, "compute_")) {
            char *end;
            *target = (Target){.number = g_ascii_strtoull(strchr(name, '_') + 1, &end, 10)};
            if (*end == 'a' || *end == 'f')
                target->suffix[0] = *end;
            return true;
        }
        sb_lexer_next(&lexer);
    }
    g_clear_error(&lexer.error);
    return sb_fail(error, SB_NOWHERE,
                   "the image is not a cubin, a fatbin, or PTX that starts with .version and .target");
}

/* PTX ISA, ".target": `a` binds code to one architecture, and `f` to the later ones of its family. */
static bool can_run(Target target, unsigned arch)
{
    if (target.suffix[0] == 'a')
        return target.number == arch;
    return target.number <= arch && (target.suffix[0] != 'f' || target.number / 10 == arch / 10);
}

static unsigned rank_of(Target target)
{
    return 4 * target.number + (target.suffix[0] == 'a' ? 3 : target.suffix[0] == 'f' ? 2 : 1);
}

static bool offer_ptx(GBytes *ptx, unsigned arch, SbChosenCode *chosen, Unusable *unusable, GError **error)
{
    Target target;
    if (!read_target(ptx, &target, error))
        return false;
    if (!can_run(target, arch)) {
        if (!unusable->ptx.number || target.number < unusable->ptx.number)
            unusable->ptx = target;
    } else if (rank_of(target) > chosen->rank) {
        chosen->ptx = ptx;
        chosen->rank = rank_of(target);
    }
    return true;
}

/* Machine code runs on its own architecture and the later ones of that major version. */
static bool is_for_device(const SbFatbinEntry *cubin, unsigned arch)
{
    return cubin->arch <= arch && cubin->arch / 10 == arch / 10;
}

static bool is_better_cubin(const SbFatbinEntry *entry, const SbFatbinEntry *best, unsigned arch)
{
    if (best && is_for_device(entry, arch) == is_for_device(best, arch))
        return entry->arch > best->arch;
    return !best || is_for_device(entry, arch);
}

/* libcudadevrt has PTX for its newest architecture, but that works only with what a real driver provides. */
static bool is_device_runtime(GBytes *ptx)
{
    g_autoptr(GRegex) definition =
        g_regex_new("\\.visible \\.func [^\\n]*\\) cudaLaunchDeviceV2\\(", G_REGEX_RAW, 0, NULL);
    return g_regex_match(definition, g_bytes_get_data(ptx, NULL), 0, NULL);
}

static bool damaged(GError **error)
{
    return sb_fail(error, SB_NOWHERE, "the fatbin is truncated or damaged");
}

static bool read_fatbin(SbPool *pool, GBytes *fatbin, unsigned arch, SbChosenCode *chosen, Unusable *unusable,
                        GError **error)
{
    SbFatbinEntries entries = {0};
    if (!sb_fatbin_list(pool, fatbin, &entries))
        return damaged(error);
    const SbFatbinEntry *cubin = NULL;
    for (size_t i = 0; i < entries.count; i++) {
        const SbFatbinEntry *entry = &entries.items[i];
        unusable->has_lto_ir |= entry->kind == SB_FATBIN_LTO_IR;
        if (entry->kind == SB_FATBIN_CUBIN && is_better_cubin(entry, cubin, arch))
            cubin = entry;
        if (entry->kind != SB_FATBIN_PTX)
            continue;
        GBytes *ptx = sb_fatbin_unpack(pool, entry);
        if (!ptx)
            return damaged(error);
        chosen->is_device_runtime = is_device_runtime(ptx);
        if (chosen->is_device_runtime) {
            chosen->ptx = NULL;
            chosen->rank = 0;
            return true;
        }
        if (!offer_ptx(ptx, arch, chosen, unusable, error))
            return false;
    }
    if (!cubin || (chosen->ptx && !is_for_device(cubin, arch)))
        return true;
    chosen->cubin.image = sb_fatbin_unpack(pool, cubin);
    return (chosen->cubin.image && sb_cubin_describe(pool, &chosen->cubin)) || damaged(error);
}

static const char *explain(SbPool *pool, const SbCode *cubin, Unusable unusable, unsigned arch)
{
    if (unusable.ptx.number) {
        const char *target = sb_pool_printf(pool, "sm_%u%s", unusable.ptx.number, unusable.ptx.suffix);
        return sb_pool_printf(pool, "its PTX is for %s; pass --arch %s", target, target);
    }
    if (unusable.has_lto_ir)
        return sb_pool_printf(pool,
                              "it has LTO-IR but no PTX; build it without -dlto, with -gencode "
                              "arch=compute_%u,code=compute_%u, or use a GPU",
                              arch, arch);
    const char *number = cubin->image ? cubin->target + strlen("sm_") : sb_pool_printf(pool, "%u", arch);
    return sb_pool_printf(pool, "it has %s PTX; add -gencode arch=compute_%s,code=compute_%s to nvcc, or use a GPU",
                          cubin->image ? sb_pool_printf(pool, "machine code for %s but no", cubin->target) : "no",
                          number, number);
}

static GBytes *terminated_copy(SbPool *pool, GBytes *text)
{
    size_t size;
    const char *data = g_bytes_get_data(text, &size);
    char *copy = g_strndup(size ? data : "", size);
    return sb_pool_own_bytes(pool, g_bytes_new_take(copy, strlen(copy)));
}

bool sb_choose_code(SbPool *pool, GBytes *image, unsigned arch, SbChosenCode *chosen, GError **error)
{
    *chosen = (SbChosenCode){0};
    Unusable unusable = {0};
    if (sb_is_fatbin(image)) {
        if (!read_fatbin(pool, image, arch, chosen, &unusable, error))
            return false;
    } else if (sb_is_elf(image)) {
        chosen->cubin.image =
            sb_pool_own_bytes(pool, g_bytes_new(g_bytes_get_data(image, NULL), g_bytes_get_size(image)));
        if (!sb_cubin_describe(pool, &chosen->cubin))
            return sb_fail(error, SB_NOWHERE, "the cubin is truncated, or holds host code");
    } else if (!offer_ptx(terminated_copy(pool, image), arch, chosen, &unusable, error)) {
        return false;
    }
    if (!chosen->ptx)
        chosen->no_ptx = explain(pool, &chosen->cubin, unusable, arch);
    return true;
}

GBytes *sb_choose_cubin(SbPool *pool, GBytes *image, unsigned arch)
{
    SbChosenCode chosen;
    SbFatbinEntries entries = {0};
    Target target;
    if (!sb_choose_code(pool, image, arch, &chosen, NULL))
        return NULL;
    if (chosen.ptx && read_target(chosen.ptx, &target, NULL) && sb_is_fatbin(image) &&
        sb_fatbin_list(pool, image, &entries))
        for (size_t i = 0; i < entries.count; i++)
            if (entries.items[i].kind == SB_FATBIN_CUBIN && entries.items[i].arch == target.number)
                return sb_fatbin_unpack(pool, &entries.items[i]);
    return chosen.cubin.image;
}
