/* A cubin's kernels and variables. Each kernel has a section .nv.info.NAME of attributes, which give its parameters. */
#include "cubin/cubin.h"

#include "binary/binary.h"

enum {
    RESERVED_SHARED = 1024, /* counted in a kernel's shared section from sm_90 on, but not against its limit */
    MOST_PARAMS = 32768,
};

enum {
    MAX_THREADS = 0x05,
    REQUIRED_THREADS = 0x10,
    PARAM = 0x17,
    REGISTER_COUNT = 0x2f,
    REQUIRED_CLUSTER = 0x3d,
    EXPLICIT_CLUSTER = 0x3e,
    MAX_CLUSTER_RANK = 0x3f,
    LARGE_PARAM = 0x45,
    BLOCKS_ARE_CLUSTERS = 0x5b,
};

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SbCubin, sb_cubin_close)

static bool read_attribute(SbCubinAttribute attribute, SbKernel *kernel, GArray *params)
{
    uint8_t kind = attribute.kind;
    uint32_t words[3];
    kernel->clusters.is_explicit |= kind == EXPLICIT_CLUSTER;
    kernel->clusters.grid_counts_clusters |= kind == BLOCKS_ARE_CLUSTERS;
    if (kind == MAX_CLUSTER_RANK && attribute.payload.size >= sizeof *words)
        memcpy(&kernel->clusters.most_blocks, attribute.payload.data, sizeof *words);
    if (attribute.payload.size == 0 || (kind != PARAM && kind != LARGE_PARAM && kind != MAX_THREADS &&
                                        kind != REQUIRED_THREADS && kind != REQUIRED_CLUSTER))
        return true;
    if (attribute.payload.size < sizeof words)
        return false;
    memcpy(words, attribute.payload.data, sizeof words);
    if (kind == MAX_THREADS) {
        kernel->max_threads = words[0] * words[1] * words[2];
    } else if (kind == REQUIRED_THREADS) {
        kernel->required_block = (SbDim){words[0], words[1], words[2]};
    } else if (kind == REQUIRED_CLUSTER) {
        kernel->clusters.required = (SbDim){words[0], words[1], words[2]};
    } else {
        uint32_t ordinal = words[1] & 0xffff;
        if (ordinal >= MOST_PARAMS)
            return false;
        g_array_set_size(params, MAX(params->len, ordinal + 1));
        g_array_index(params, SbParam, ordinal) =
            (SbParam){SB_PARAM_UNKNOWN, words[1] >> 16, kind == PARAM ? words[2] >> 18 : words[2] & 0xffff};
    }
    return true;
}

/* The counts of all kernels are in one section, each after the index of its symbol. 0 if there is none. */
static uint32_t registers_of(const SbCubin *cubin, const char *entry)
{
    SbCubinBytes rest = sb_cubin_section_bytes(cubin, sb_cubin_find_section(cubin, ".nv.info", ""));
    for (SbCubinAttribute attribute; sb_cubin_next_attribute(&rest, &attribute);) {
        uint32_t words[2];
        if (attribute.kind != REGISTER_COUNT || attribute.payload.size < sizeof words)
            continue;
        memcpy(words, attribute.payload.data, sizeof words);
        if (strcmp(sb_cubin_symbol(cubin, words[0]).name, entry) == 0)
            return words[1];
    }
    return 0;
}

static bool read_kernel(SbPool *pool, const SbCubin *cubin, SbKernel *kernel)
{
    size_t shared = sb_cubin_find_section(cubin, ".nv.shared.", kernel->entry);
    uint64_t shared_size = shared ? sb_cubin_section_header(cubin, shared).sh_size : 0;
    kernel->static_shared = shared_size - ((int)sb_cubin_arch(cubin) >= 90 ? MIN(shared_size, RESERVED_SHARED) : 0);

    kernel->registers = registers_of(cubin, kernel->entry);

    size_t info = sb_cubin_find_section(cubin, ".nv.info.", kernel->entry);
    SbCubinBytes rest = sb_cubin_section_bytes(cubin, info);
    if (!info || rest.size != sb_cubin_section_header(cubin, info).sh_size)
        return false;
    GArray *params = sb_pool_own(pool, g_array_new(false, true, sizeof(SbParam)), (GDestroyNotify)g_array_unref);
    for (SbCubinAttribute attribute; sb_cubin_next_attribute(&rest, &attribute);)
        if (!read_attribute(attribute, kernel, params))
            return false;
    kernel->params = (SbParam *)(void *)params->data;
    kernel->param_count = params->len;
    return rest.size == 0;
}

static bool read_symbol(SbPool *pool, const SbCubin *cubin, SbCubinSymbol symbol, SbCode *code)
{
    if (symbol.section == SHN_UNDEF)
        return true;
    if (symbol.is_kernel) {
        SbKernel *kernel = SB_APPEND(pool, code->kernels, code->kernel_count);
        kernel->entry = symbol.name;
        return read_kernel(pool, cubin, kernel);
    }
    SbCubinVariableKind kind = sb_cubin_variable_kind(cubin, symbol);
    if (kind != SB_NO_VARIABLE)
        *SB_APPEND(pool, code->variables, code->variable_count) =
            (SbVariable){symbol.name, symbol.size, kind == SB_CONSTANT_VARIABLE};
    return true;
}

/* Code for sm_90a says so in a flag of its header or, from CUDA 13 on, in an attribute. */
static bool is_architecture_specific(const SbCubin *cubin)
{
    enum { FLAG_BEFORE_ABI_8 = 0x800, FLAG = 0x8, SPECIFIC = 0x09 };
    if (cubin->header.e_flags & (cubin->header.e_ident[EI_ABIVERSION] >= 8 ? FLAG : FLAG_BEFORE_ABI_8))
        return true;
    SbCubinBytes rest = sb_cubin_section_bytes(cubin, sb_cubin_find_section(cubin, ".nv.compat", ""));
    for (SbCubinAttribute attribute; sb_cubin_next_attribute(&rest, &attribute);)
        if (attribute.kind == SPECIFIC)
            return attribute.value & 1;
    return false;
}

bool sb_cubin_describe(SbPool *pool, SbCode *code)
{
    size_t size;
    const void *image = g_bytes_get_data(code->image, &size);
    g_auto(SbCubin) cubin = {0};
    /* The driver is given no size, so it would read the program headers of a truncated file from beyond its end. */
    if (!sb_cubin_open(&cubin, image, size) ||
        cubin.header.e_phoff + (uint64_t)cubin.header.e_phnum * cubin.header.e_phentsize > size)
        return false;
    code->target =
        sb_pool_printf(pool, "sm_%d%s", (int)sb_cubin_arch(&cubin), is_architecture_specific(&cubin) ? "a" : "");
    for (size_t i = 0; i < cubin.symbol_count; i++)
        if (!read_symbol(pool, &cubin, sb_cubin_symbol(&cubin, i), code))
            return false;
    return true;
}
