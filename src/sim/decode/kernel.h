/* A kernel decoded for execution. Immutable once made, so the runs of a batch share it.
 *
 * One PTX instruction becomes one or more operations on rows (see isa.h). Literals, addresses and special registers
 * are rows too, so an operation never asks what kind of operand it has. */
#pragma once

#include "ptx/idioms.h"
#include "sim/decode/place.h"
#include "sim/isa/matrix.h"
#include "sim/isa/tcgen05.h"
#include "sim/isa/tensor_copy.h"
#include "sim/isa/tensor_descriptor.h"
#include "sim/isa/texture.h"
#include "sim/isa/wgmma.h"
#include "sim/memory_model.h"

/* A row's place in a warp's register file, in units of SB_ROW_SIZE; a 64-bit row takes two. Row 0 holds zeros. */
typedef uint32_t SbRow;
enum { SB_ROW_SIZE = 4 * SB_WARP_SIZE, SB_ZERO_ROW = 0, SB_WIDEST_ACCESS = 32 };
/* The largest wgmma has its 128 accumulators twice. Only the first few operands can have 64 bits. */
enum { SB_MOST_OPERANDS = 272, SB_MOST_WIDE_OPERANDS = 64 };

/* PTX ISA, "Generic Addressing": each state space but the global one has a window among the generic addresses. Its
 * address 0 lies in the middle, so that a stray access stays in its window. Global memory lies above them all. */
enum { SB_WINDOW_BITS = 36 };
enum { SB_WINDOW_SHARED = 1, SB_WINDOW_LOCAL, SB_WINDOW_PARAM, SB_WINDOW_CODE, SB_WINDOW_GLOBAL = 16 };

/* A thread's local memory starts at an address of its own within that window, so that another thread's pointer to it is
 * seen for what it is. These bits hold the thread's number and a few bits of its block's. */
enum { SB_LOCAL_OWNER_SHIFT = 21, SB_LOCAL_OWNER_BITS = SB_WINDOW_BITS - 1 - SB_LOCAL_OWNER_SHIFT };

static inline uint64_t sb_window_base(uint64_t window)
{
    return window << SB_WINDOW_BITS | UINT64_C(1) << (SB_WINDOW_BITS - 1);
}

typedef enum {
    SB_OP_COMPUTE,
    SB_OP_PARAMETER, /* a kernel's parameter at a known offset */
    SB_OP_LOAD,      /* values <- address */
    SB_OP_STORE,     /* <- address, values */
    SB_OP_ATOMIC,    /* old values <- address, operands; of 128 bits, each is two elements */
    SB_OP_FENCE,
    SB_OP_SPECIAL_FENCE, /* see SbFenceMode */
    SB_OP_COPY,          /* <- destination, source, bytes to read */
    SB_OP_COPY_COMMIT,
    SB_OP_COPY_WAIT,
    SB_OP_BULK_COPY, /* see SbBulkCopy */
    SB_OP_BULK_COMMIT,
    SB_OP_BULK_WAIT,  /* its mode says whether only for the reads */
    SB_OP_BULK_FILL,  /* <- address, bytes */
    SB_OP_MAP_UPDATE, /* <- address, value; its mode is an SbTensorField, and its target the ordinal */
    SB_OP_TEXTURE,    /* values <- object, coordinates, offsets or a level, values */
    SB_OP_WGMMA,      /* see SbWgmma */
    SB_OP_WGMMA_FENCE,
    SB_OP_WGMMA_COMMIT,
    SB_OP_WGMMA_WAIT,
    SB_OP_TENSOR_ALLOCATE, /* its address <- where to store that, columns */
    SB_OP_TENSOR_FREE,     /* <- address, columns */
    SB_OP_TENSOR_RELINQUISH,
    SB_OP_TENSOR_MOVE,   /* values <- address; or <- address, values. Its target is immHalfSplitoff */
    SB_OP_TENSOR_WAIT,   /* its mode says whether for stores */
    SB_OP_TENSOR_CORE,   /* see SbTensorCoreSource; its mode says whether A is in tensor memory */
    SB_OP_TENSOR_COMMIT, /* <- mbarrier, and the ranks if it is multicast */
    SB_OP_CLUSTER_ARRIVE,
    SB_OP_CLUSTER_WAIT,
    SB_OP_CLUSTER_CANCEL, /* <- response, mbarrier; its mode says whether for the whole cluster */
    SB_OP_GRID_TRIGGER,
    SB_OP_GRID_WAIT,
    SB_OP_MBARRIER, /* result <- address, operand */
    SB_OP_BARRIER,  /* result <- barrier, thread count, predicate */
    SB_OP_SYNC_WARP,
    SB_OP_SHUFFLE, /* like those that follow: results <- member mask, the exchange row, operands */
    SB_OP_VOTE,
    SB_OP_MATCH,
    SB_OP_REDUX,
    SB_OP_ELECT,
    SB_OP_MATRIX,        /* fragment <- member mask, (address, stride), fragments */
    SB_OP_SET_REGISTERS, /* to its target; its mode says whether they increase */
    SB_OP_ACTIVE_MASK,
    SB_OP_CLOCK,
    SB_OP_BRANCH,
    SB_OP_BRANCH_TABLE,
    SB_OP_CALL,
    SB_OP_RETURN,
    SB_OP_ALLOCA,
    SB_OP_MALLOC, /* address <- bytes, and perhaps an alignment */
    SB_OP_FREE,   /* <- address */
    SB_OP_PRINTF,
    SB_OP_ASSERT,
    SB_OP_EXIT,
    SB_OP_TRAP,
    SB_OP_UNSUPPORTED, /* a fault only if it is reached */
} SbOpKind;

typedef enum { SB_SHUFFLE_UP, SB_SHUFFLE_DOWN, SB_SHUFFLE_BUTTERFLY, SB_SHUFFLE_INDEX } SbShuffleMode;
typedef enum { SB_VOTE_ALL, SB_VOTE_ANY, SB_VOTE_UNIFORM, SB_VOTE_BALLOT } SbVoteMode;
typedef enum { SB_BARRIER_ALL, SB_BARRIER_ANY, SB_BARRIER_COUNT, SB_BARRIER_SYNC, SB_BARRIER_ARRIVE } SbBarrierMode;
typedef enum {
    SB_MBARRIER_INIT,
    SB_MBARRIER_INVALIDATE,
    SB_MBARRIER_ARRIVE,
    SB_MBARRIER_DROP,
    SB_MBARRIER_EXPECT,
    SB_MBARRIER_COMPLETE,
    SB_MBARRIER_TEST,
    SB_MBARRIER_TEST_PARITY,
    SB_MBARRIER_TRACK_COPIES,
} SbMbarrierMode;

typedef enum {
    SB_FENCE_ASYNC_PROXY, /* for the state space of `memory`; generic for all */
    SB_FENCE_MBARRIER_INIT,
    SB_FENCE_MAP_RELEASE,
    SB_FENCE_MAP_ACQUIRE, /* <- address */
    SB_FENCE_BEFORE_THREAD_SYNC,
    SB_FENCE_AFTER_THREAD_SYNC,
} SbFenceMode;

/* A tensor copy has its map in the place of the global address, and its coordinates and offsets in that of the size. */
enum { SB_BULK_DESTINATION, SB_BULK_SOURCE, SB_BULK_MBARRIER, SB_BULK_MASK, SB_BULK_SIZE };

typedef struct {
    SbSpace to, from;
    bool is_tensor, reduces;
    bool multicasts, masks_bytes; /* what SB_BULK_MASK means */
    bool reaches_cluster;         /* its destination and its mbarrier may be another block's */
    bool signals_pair;            /* its mbarrier may be in the other block of the destination's pair */
    SbTensorMode mode;
    SbAtomicOp reduction; /* unless the map has the type */
} SbBulkCopy;

/* A wgmma's destinations are its accumulators. Its sources are these, with each descriptor in two halves, then the
 * registers of A if it has them, and then the accumulators again. */
enum { SB_WGMMA_A = 0, SB_WGMMA_B = 2, SB_WGMMA_SCALE_D = 4, SB_WGMMA_METADATA, SB_WGMMA_REGISTERS };

typedef struct {
    SbWgmmaOp form;
    SbWgmmaOptions options; /* but for scale_d */
    bool a_in_registers;
} SbWgmma;

/* The fields of SbTcgen05Operands. */
typedef enum {
    SB_CORE_D,
    SB_CORE_A,
    SB_CORE_B,
    SB_CORE_METADATA,
    SB_CORE_INSTRUCTION,
    SB_CORE_SCALE_A,
    SB_CORE_SCALE_B,
    SB_CORE_ENABLE_D,
    SB_CORE_SCALE_D,
    SB_CORE_ZERO_COLUMNS,
    SB_CORE_DISABLED_LANES, /* and all that follow */
} SbTensorCoreSource;

/* How an operation touches memory; of a fence, only the scope and the order. */
typedef struct {
    SbSpace space;
    SbStrength strength;
    SbMemoryScope scope;
    bool acquires, releases;
    bool reaches_cluster; /* a shared address may be another block's */
    bool is_async;        /* st.async or red.async, whose last source is the mbarrier */
    bool is_signed;
    bool is_swap, is_reduction; /* cas; red, which observes nothing */
    bool sets_bits;             /* exch, and, or: some bits of the result may not depend on the old ones */
    uint8_t element_size, element_count;
    uint64_t offset, source_offset;

    bool in_frame;    /* its address is its function's own stack frame, plus a constant */
    bool reads_table; /* its address points into a constant table of the math library */
    SbIdioms idioms;
    uint32_t shared_variable; /* one more than the index of the only one that its first address can point into; or 0 */
} SbMemoryUse;

/* Bytes of a function's frame in local memory. */
typedef struct {
    uint32_t offset, size;
} SbSlot;

typedef struct {
    SbSlot *params, *results;
    size_t param_count, result_count;
} SbCallSlots;

typedef struct {
    SbOpKind kind;
    uint8_t destination_count, source_count;
    uint8_t mode;
    bool guard_negated;
    bool ends_slice;   /* only a grid whose blocks are interleaved can execute it */
    bool is_simple;    /* a computation of one result from up to three sources, */
    SbRow simple[4];   /* whose rows are repeated here, so that it takes no loop to find them */
    uint32_t straight; /* how many such, without guards, follow each other from here on */
    SbRow guard;       /* SB_ZERO_ROW if there is none */
    uint32_t target; /* a branch's operation; a count of groups or bytes; a table's length; for `must_agree`, the first
                        copy of its barrier */
    SbRow *rows;     /* destinations, then sources */
    uint64_t wide;   /* a bit for each of `rows` that has 64 bits */
    uint32_t join;   /* where the two arms of a branch meet again; 0 if it has one arm */
    const SbPlace *place;
    bool in_toolkit;            /* the caller's place is the better one */
    bool is_library;            /* its own line is in the toolkit, wherever that was inlined */
    bool in_collective_library; /* CUB, Thrust or cooperative groups, which keep scratch data in shared memory */
    bool in_memcpy_async;       /* of libcu++ or cooperative groups */
    bool must_agree;            /* a __syncthreads(), which the whole block has to reach */
    bool orders_lanes;          /* a collective that orders memory, like __syncwarp(); a call in which all do */
    bool is_move;               /* it only copies, packs or unpacks registers */
    bool is_aligned;            /* a collective that all 32 lanes have to reach */
    const SbPtxInstruction *instruction;
    union {
        const SbForm *form;
        const SbAtomicOp *atomic; /* for shared memory, then for global */
        const SbMatrixOp *matrix;
        const SbBulkCopy *bulk;
        const SbTextureOp *texture;
        const SbWgmma *wgmma;
        const SbTmemOp *tensor_move;
        const SbTcgen05Op *tensor_core;
        const uint32_t *table;
        const SbCallSlots *call;
        const char *unsupported;
    };
    SbMemoryUse memory;
} SbOp;

static inline SbRow sb_op_source(const SbOp *op, unsigned index)
{
    return op->rows[op->destination_count + index];
}

/* The function that a call names; NULL for a call through a register. */
static inline const SbPtxFunction *sb_op_callee(const SbOp *call)
{
    const SbPtxOperand *operands = call->instruction->operands;
    return operands[operands[0].kind == SB_PTX_LIST].function;
}

/* Such as the slow path of sin(). Its only effect is on its results, some of which it stores through pointers. */
static inline bool sb_is_math_routine(const SbPtxFunction *function)
{
    return g_str_has_prefix(function->name, "__internal_");
}

/* Whether the next operation can follow it, in its own function. */
static inline bool sb_op_falls_through(const SbOp *op)
{
    return op->guard || !(op->kind == SB_OP_BRANCH || op->kind == SB_OP_BRANCH_TABLE || op->kind == SB_OP_RETURN ||
                          op->kind >= SB_OP_ASSERT);
}

/* The operations that it can jump to. */
static inline const uint32_t *sb_op_jumps(const SbOp *op, size_t *count)
{
    *count = op->kind == SB_OP_BRANCH_TABLE ? op->target : op->kind == SB_OP_BRANCH;
    return op->kind == SB_OP_BRANCH_TABLE ? op->table : &op->target;
}

static inline bool sb_op_is_wide(const SbOp *op, unsigned operand)
{
    return operand < SB_MOST_WIDE_OPERANDS && op->wide >> operand & 1;
}

/* A register that a function can read before it has set it. */
typedef struct {
    SbRow row;
    uint32_t reader; /* the first operation that does */
} SbUnsetRow;

typedef struct {
    bool present;
    uint32_t entry, end; /* operations */
    SbRow frame;         /* holds the frame's local address */
    uint32_t frame_size;
    SbRow first_row, end_row;
    SbCallSlots signature;
    SbUnsetRow *unset;
    size_t unset_count;
} SbRoutine;

/* A row that is set when a warp starts. */
typedef struct {
    SbRow row;
    bool wide;
    int special; /* see special.h, or -1 for none. `value` is added to it, and so is the address of `variable` */
    const SbPtxVariable *variable;
    uint64_t value;
} SbPreset;

/* Shared memory is packed from address 0 in the order of the kernel's list: what the driver reserves for cooperative
 * groups, the declared variables, and last the dynamic part, whose size the launch gives. */
enum { SB_SHARED_RESERVED };

typedef struct {
    const char *name;
    uint64_t offset, size;
} SbSharedVariable;

typedef struct {
    SbOp *ops;
    size_t op_count;
    SbRoutine *routines; /* by the module's function index */
    size_t routine_count;
    const SbRoutine *kernel;
    SbPreset *presets;
    size_t preset_count;
    SbRow row_count;
    bool *is_wide;  /* by row */
    SbRow exchange; /* what each lane brings to a shuffle, a vote and the like */
    SbRow carry;
    uint32_t stack_size; /* bytes of local memory per thread */
    bool syncs_grid, uses_wgmma, uses_tensor_memory, uses_heap, reads_clock;
    bool has_loops, reads_sm_id;
    uint32_t step_cost;        /* what its average operation takes, against one that only computes */
    uint32_t fewest_registers; /* that a setmaxnreg leaves to a thread; 0 if none gives any up */
    SbSharedVariable *shared;
    size_t shared_count;
} SbDecodedKernel;

static inline size_t sb_dynamic_shared(const SbDecodedKernel *decoded)
{
    return decoded->shared_count - 1;
}

/* Whether the variable is an allocation of its module, in global or constant memory. */
static inline bool sb_is_module_variable(const SbPtxVariable *variable)
{
    return !variable->is_extern && (variable->space == SB_SPACE_GLOBAL || variable->space == SB_SPACE_CONST);
}

/* A module's code. It holds no address of global memory, so any number of devices can load it. */
typedef struct {
    SbPool *pool;
    const SbPtxModule *module;
    SbPlaces *places;
    const SbPlace *nowhere;
    const SbDecodedKernel **kernels; /* by function index */
} SbImage;

/* Lives in `pool`. */
SbImage *sb_image_new(SbPool *pool, const SbCode *code, GError **error);
/* Decodes the kernel, unless that has been done. Not for use while the image runs. */
const SbDecodedKernel *sb_image_kernel(SbImage *image, const char *entry, GError **error);
