#include "program/injected/program/machine_code.h"

#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/without_glib.h"
#include "cubin/cubin.h"
#include "model/log.h"

enum { ATTRIBUTE_EXTERNS = 0x0f };

/* The low 9 bits of an instruction, from sm_75 to sm_120. NVIDIA does not publish them: tests/program/injected compiles
 * each kind of instruction for each architecture, and checks what is read here. */
enum {
    PREEXIT = 0x2d,
    ACQBULK = 0x2e,
    BAR = 0x11d,
    FIRST_BRANCH = 0x143,
    LAST_BRANCH = 0x14a,
    FIRST_TEXTURE_READ = 0x160,
    LAST_TEXTURE_READ = 0x16d,
    LD = 0x180,
    LDG = 0x181,
    ST = 0x185,
    STG = 0x186,
    ATOM = 0x18a,
    ATOM_CAS = 0x18b,
    ATOMS = 0x18c,
    ATOMS_CAS = 0x18d,
    RED = 0x18e,
    MEMBAR = 0x192,
    FIRST_SURFACE_READ = 0x197,
    LAST_SURFACE_READ = 0x19a,
    FIRST_SURFACE_WRITE = 0x19c,
    LAST_SURFACE_WRITE = 0x1a0,
    ATOM_FLOAT = 0x1a2,
    ATOMG_FLOAT = 0x1a3,
    MULTICAST_LOAD = 0x1a4,
    RED_FLOAT = 0x1a6,
    ATOMG = 0x1a8,
    ATOMG_CAS = 0x1a9,
    SYNCS = 0x1a7,
    SYNCS_INIT = 0x1b2,
    TENSOR_LOAD = 0x1b4,
    TENSOR_STORE = 0x1b5,
    TENSOR_RED = 0x1b6,
    BULK_COPY = 0x1ba,
    BULK_RED = 0x1bb,
    CLUSTER_BARRIER = 0x1c7,
};

/* Before sm_90, floats and integers share an opcode, and fields tell the operation and the type. */
static bool adds_floats(unsigned opcode, uint64_t high)
{
    enum { F32 = 3, F16X2 = 4, F64 = 6 };
    unsigned type = high >> 9 & 7, operation = high >> 23 & (opcode == RED ? 7 : 15);
    return operation == 0 && (type == F32 || type == F16X2 || type == F64);
}

static void scan_instruction(uint64_t low, uint64_t high, SbKernelCode *kernel)
{
    enum { BULK_FLOAT_BIT = 19 };
    unsigned opcode = low & 0x1ff;
    if (opcode == ATOM_FLOAT || opcode == ATOMG_FLOAT || opcode == RED_FLOAT)
        kernel->code |= SB_CODE_FLOAT_ATOMICS;
    else if (opcode == ATOM || opcode == ATOMG || opcode == RED)
        kernel->code |= adds_floats(opcode, high) ? SB_CODE_FLOAT_ATOMICS : SB_CODE_OTHER_ATOMICS;
    else if (opcode == BULK_RED)
        kernel->code |= high >> BULK_FLOAT_BIT & 1 ? SB_CODE_FLOAT_ATOMICS : SB_CODE_OTHER_ATOMICS;
    else if (opcode == ATOMS)
        kernel->code |= SB_CODE_OTHER_ATOMICS;
    else if (opcode == ATOM_CAS || opcode == ATOMS_CAS || opcode == ATOMG_CAS)
        kernel->code |= SB_CODE_SWAP_LOOPS;
    else if (opcode == TENSOR_RED)
        kernel->code |= SB_CODE_TENSOR_REDUCTIONS;
    else if (opcode >= FIRST_SURFACE_WRITE && opcode <= LAST_SURFACE_WRITE)
        kernel->hazards |= SB_HAZARD_SURFACES;
}

/* One field holds the strength and the scope. sm_75 keeps the two apart in it. */
static bool is_strong(uint64_t high, unsigned arch)
{
    enum { STRONG_ON_SM_75 = 2, STRONG_SM = 5, STRONG_GPU = 7, STRONG_SYSTEM = 10 };
    unsigned field = high >> 13 & 15;
    return arch < 80 ? field >> 2 == STRONG_ON_SM_75
                     : (field >= STRONG_SM && field <= STRONG_GPU) || field == STRONG_SYSTEM;
}

static uint32_t atomic_traits(uint64_t low, uint64_t high)
{
    enum { NO_REGISTER = 255, EXCHANGE = 8 };
    unsigned opcode = low & 0x1ff;
    SbKernelCode alone = {0};
    scan_instruction(low, high, &alone);
    bool only_reduces = opcode == RED || opcode == RED_FLOAT || opcode == BULK_RED || opcode == TENSOR_RED;
    if (alone.code && !only_reduces && (low >> 16 & 255) != NO_REGISTER)
        return SB_IS_POLL | SB_IS_ORDERED_UPDATE;
    bool exchanges = alone.code && !only_reduces && (high >> 23 & 15) == EXCHANGE;
    return alone.code & ~SB_CODE_OTHER_ATOMICS || exchanges ? SB_IS_ORDERED_UPDATE : 0;
}

uint32_t sb_instruction_traits(const void *instruction, unsigned arch)
{
    static const struct {
        unsigned first, last;
        uint32_t traits;
    } rows[] = {
        {PREEXIT, PREEXIT, SB_IS_DEPENDENCY_TRIGGER},
        {ACQBULK, ACQBULK, SB_IS_DEPENDENCY_WAIT},
        {BAR, BAR, SB_IS_BRANCH},
        {FIRST_BRANCH, LAST_BRANCH, SB_IS_BRANCH},
        {FIRST_TEXTURE_READ, LAST_TEXTURE_READ, SB_IS_TEXTURE_READ},
        {MEMBAR, MEMBAR, SB_IS_FENCE},
        {FIRST_SURFACE_READ, LAST_SURFACE_READ, SB_IS_TEXTURE_READ},
        {FIRST_SURFACE_WRITE, LAST_SURFACE_WRITE, SB_IS_SURFACE_WRITE},
        {MULTICAST_LOAD, MULTICAST_LOAD, SB_IS_TENSOR_READ},
        {SYNCS, SYNCS, SB_IS_FENCE},
        {SYNCS_INIT, SYNCS_INIT, SB_IS_FENCE},
        {TENSOR_LOAD, TENSOR_LOAD, SB_IS_TENSOR_READ},
        {TENSOR_STORE, TENSOR_RED, SB_IS_TENSOR_WRITE},
        {BULK_COPY, BULK_RED, SB_IS_BULK_COPY},
        {CLUSTER_BARRIER, CLUSTER_BARRIER, SB_IS_FENCE},
    };
    uint64_t halves[2];
    memcpy(halves, instruction, sizeof halves);
    unsigned opcode = halves[0] & 0x1ff;
    if (opcode == LD || opcode == LDG || opcode == ST || opcode == STG)
        return is_strong(halves[1], arch) ? SB_IS_STRONG | (opcode <= LDG ? SB_IS_POLL : 0) : 0;
    /* Most instructions only compute. */
    if (opcode > ACQBULK ? opcode < BAR : opcode < PREEXIT)
        return 0;
    uint32_t traits = atomic_traits(halves[0], halves[1]);
    for (size_t i = 0; i < SB_LENGTH(rows); i++)
        traits |= opcode >= rows[i].first && opcode <= rows[i].last ? rows[i].traits : 0;
    return traits;
}

bool sb_instruction_is_predicated(const void *instruction)
{
    enum { ALWAYS = 7 };
    return ((const uint8_t *)instruction)[1] >> 4 != ALWAYS;
}

static void scan_code(SbCubinBytes code, unsigned arch, SbKernelCode *kernel)
{
    uint64_t halves[2];
    for (size_t at = 0; at + sizeof halves <= code.size; at += sizeof halves) {
        memcpy(halves, code.data + at, sizeof halves);
        scan_instruction(halves[0], halves[1], kernel);
        kernel->hazards |= sb_instruction_traits(halves, arch) & SB_IS_POLL ? SB_HAZARD_POLLS : 0;
    }
}

static uint32_t hazard_of_calling(const char *name)
{
    if (strcmp(name, "vprintf") == 0)
        return SB_HAZARD_PRINTS;
    if (strcmp(name, "malloc") == 0 || strcmp(name, "free") == 0 || strstr(name, "aligned_device_malloc"))
        return SB_HAZARD_HEAP;
    return strcasestr(name, "launch") || strstr(name, "_cnp") ? SB_HAZARD_LAUNCHES : 0;
}

/* A kernel's attributes list the functions that it needs from the driver, also through its callees. */
static uint32_t scan_attributes(const SbCubin *cubin, SbCubinBytes rest)
{
    uint32_t hazards = 0, index;
    for (SbCubinAttribute attribute; sb_cubin_next_attribute(&rest, &attribute);)
        for (size_t at = 0; attribute.kind == ATTRIBUTE_EXTERNS && at + sizeof index <= attribute.payload.size;
             at += sizeof index) {
            memcpy(&index, attribute.payload.data + at, sizeof index);
            hazards |= hazard_of_calling(sb_cubin_symbol(cubin, index).name);
        }
    return hazards;
}

/* Strings, and the empty objects that Thrust's and libcu++'s headers leave in every module, are never written. Whatever
 * else is left out would not be put back after a replay, so this asks less of a name than sb_cubin_variable_kind does.
 */
static bool is_variable(const SbCubin *cubin, SbCubinSymbol symbol)
{
    const char *name = symbol.name;
    bool is_tag = symbol.size == 1 && (strstr(name, "4cuda") || strstr(name, "6thrust") || strstr(name, "4cute"));
    return symbol.type != STT_SECTION && symbol.size > 0 &&
           sb_starts_with(sb_cubin_section_name(cubin, symbol.section), ".nv.global") && !is_tag &&
           !sb_starts_with(name, "$str") && !sb_starts_with(name, "__unnamed_");
}

/* Indexed by the section of the code that has them. The caller frees them. */
static uint32_t *hazards_of_sections(const SbCubin *cubin)
{
    uint32_t *hazards = sb_zeroed(cubin->section_count, sizeof *hazards);
    for (size_t i = 0; i < cubin->section_count; i++) {
        size_t code = sb_cubin_section_header(cubin, i).sh_info;
        if (sb_starts_with(sb_cubin_section_name(cubin, i), ".nv.info.") && code < cubin->section_count)
            hazards[code] |= scan_attributes(cubin, sb_cubin_section_bytes(cubin, i));
    }
    return hazards;
}

SbModuleCode sb_machine_code_scan(const void *image, size_t size)
{
    SbModuleCode module = {0};
    SbCubin cubin;
    if (!sb_cubin_open(&cubin, image, size))
        return module;
    uint32_t *hazards = hazards_of_sections(&cubin);
    /* A function that is not inlined, as with -G or -rdc, may have a section of its own, and any kernel may call it. */
    SbKernelCode callees = {0};
    for (size_t i = 0; i < cubin.symbol_count; i++) {
        SbCubinSymbol symbol = sb_cubin_symbol(&cubin, i);
        if (is_variable(&cubin, symbol))
            *SB_PUSH(&module.variables) = symbol.name;
        if (symbol.type != STT_FUNC || symbol.section == SHN_UNDEF || symbol.value != 0)
            continue;
        SbCubinBytes code = sb_cubin_section_bytes(&cubin, symbol.section);
        SbKernelCode kernel = {symbol.name, SB_CODE_SEEN, hazards[symbol.section], XXH3_64bits(code.data, code.size)};
        scan_code(code, sb_cubin_arch(&cubin), symbol.is_kernel ? &kernel : &callees);
        if (symbol.is_kernel)
            *SB_PUSH(&module.kernels) = kernel;
    }
    SB_EACH (kernel, &module.kernels) {
        kernel->hazards |= callees.hazards;
        if (callees.code & ~kernel->code)
            kernel->code &= ~SB_CODE_SEEN;
    }
    free(hazards);
    sb_cubin_close(&cubin);
    return module;
}
