/* What the stand-in for CUDA, in a user's process, asks of the simulated devices in samebits' own. It needs only libc.
 *
 * Each thread has a connection to a Unix socket. It sends an SbDeviceRequest and its payload, and then reads an
 * SbDeviceReply, the reply's payload, its watched ranges, and the text that kernels have printed. All devices of a
 * process share one address space. The stand-in checks every argument as CUDA does; the device only follows orders.
 *
 * An operation is answered once it has run. If it has to wait for something that has yet to be asked for, such as a
 * kernel that spins on a flag, it is answered at once and runs later. Either way, only SB_ASK_WAIT orders it before the
 * host. */
#pragma once

#include "model/marking.h"
#include "model/tensor_map.h"
#include "model/texture.h"

#define SB_DEVICE_SOCKET_VARIABLE "SAMEBITS_DEVICE_SOCKET"

/* The stand-in numbers stacks, streams, events and host calls, each from 1, and never gives two the same number. The
 * device numbers modules, kernels and textures. 0 stands for none. */
typedef uint64_t SbHandle;

#define SB_PYTHON_TRACEBACK UINT64_MAX

typedef enum {
    /* First on each connection. `id` is a random number that a process's threads share. Replies SbDeviceFacts. */
    SB_ASK_HELLO,
    /* In place of that, and alone on its connection. A test has ended: the payload is a question about all that was
     * found since the last one, and the reply its answer, each with its NUL; there is none unless `check` judges tests.
     * It clears the sticky error of the process `id`, so that the next test can run. */
    SB_ASK_VERDICT,
    /* Defines the stack `id`. The payload has, for each frame from the innermost on, a uint64_t address within the call
     * instruction as its object file has it, and then that file's path with its NUL. The last may be
     * SB_PYTHON_TRACEBACK, and then the text of one. */
    SB_ASK_STACK,
    /* The program made a call that the stand-in lacks. The payload names it, as in "cuIpcOpenMemHandle" or "cuFoo with
     * CU_BAR". `stack` is set. */
    SB_ASK_UNSUPPORTED,
    /* Clears a sticky error. The stand-in has waited for the device, and frees what it had. */
    SB_ASK_RESET,
    /* Kernels may allocate `memory.size` bytes in all. */
    SB_ASK_SET_HEAP_SIZE,

    /* The payload has, for each of the images that are linked into one module, a uint64_t size and then PTX, a cubin or
     * a fatbin. Replies the module as `value`, and the names of its managed variables, each with its NUL. A module with
     * no PTX loads, and its kernels are reported when they are launched. */
    SB_ASK_LOAD_MODULE,
    SB_ASK_UNLOAD_MODULE,
    /* Takes the same payload as SB_ASK_LOAD_MODULE. Replies a cubin of those kernels, or that none is found. */
    SB_ASK_MACHINE_CODE,
    /* Replies the names of the module's kernels, each with its NUL. */
    SB_ASK_KERNEL_NAMES,
    /* In the module `id`, by the name in the payload, with its NUL. Replies the kernel as `value`, and SbKernelFormat.
     */
    SB_ASK_FIND_KERNEL,
    /* Likewise. Replies the address as `value`, and the size as a uint64_t. */
    SB_ASK_FIND_VARIABLE,
    /* Likewise. Moves a managed variable, with its contents, to the managed allocation at `memory.address`. */
    SB_ASK_MOVE_VARIABLE,

    /* Takes `memory` and `stack`, and replies the address as `value`. */
    SB_ASK_ALLOCATE,
    /* The payload is an SbTexture over the memory at `memory.address`. Replies the handle that kernels use as `value`.
     */
    SB_ASK_CREATE_TEXTURE,
    SB_ASK_DESTROY_TEXTURE,
    /* The payload is an SbTensorMap over the memory at `memory.address`. Replies its 128 bytes, or an invalid value. */
    SB_ASK_ENCODE_MAP,
    /* The payload is those 128 bytes. Replies them with `memory.address` as their address. */
    SB_ASK_MOVE_MAP,

    /* Takes `id`, `new_stream` and `stack`. */
    SB_ASK_CREATE_STREAM,
    SB_ASK_DESTROY_STREAM,
    /* Records the event `id` in `stream`, or with none after all work on `recorded_device`. An event exists from its
       first record on. */
    SB_ASK_RECORD_EVENT,
    SB_ASK_DESTROY_EVENT,
    /* `stream` waits for the event `id`, which has been recorded. */
    SB_ASK_STREAM_WAIT,
    /* The host waits; see `wait`. The status is the sticky error, if there is one. */
    SB_ASK_WAIT,

    /* Operations. They take `stream` and `stack`, and `graph_stack` if they are a graph's node. */
    SB_ASK_LAUNCH, /* of the kernel `id`; the payload is its parameter block */
    SB_ASK_COPY,
    SB_ASK_FILL,
    SB_ASK_ACQUIRE,    /* the stream-ordered start of the pool allocation at `memory.address` */
    SB_ASK_FREE,       /* of the allocation at `memory.address`; with no `stream`, at once and by the host */
    SB_ASK_WAIT_VALUE, /* holds up its stream */
    SB_ASK_HOST_CALL,  /* holds up its stream until the host call `id` has been fetched and has returned */

    /* From the thread that runs host calls. `id` is the one that has just returned, if any. Once one is due, it is
     * replied as `value`. */
    SB_ASK_NEXT_HOST_CALL,
    /* The host is about to access a watched range. Takes `access` and `stack`, and as `id` the host call that this
     * thread is running. Replies SbSafeRanges. */
    SB_ASK_HOST_ACCESS,

    /* Only from the monitor; see monitor_protocol.h. */
    SB_ASK_ADD_IMAGE,  /* the payload is PTX, a cubin or a fatbin; replies its number as `value` */
    SB_ASK_ADD_KERNEL, /* likewise */
    SB_ASK_ADD_BLOCK,  /* a caching allocator hands out `memory`, at `stack` */
    SB_ASK_UNCHECKED,  /* an operation in `stream` whose bytes are not known */
    SB_ASK_OBSERVE,
    SB_ASK_HAND_OVER,     /* takes what the launch did */
    SB_ASK_DEVICE_FAILED, /* a wait returned a kernel's fault, which the payload words */
    SB_ASK_COUNT,
} SbDeviceAsk;

typedef enum {
    SB_MEMORY_DEVICE,
    SB_MEMORY_ARRAY, /* a CUDA array, laid out as SbTexture says */
    SB_MEMORY_POOL,  /* its life starts with SB_ASK_ACQUIRE */
    /* The stand-in has mapped these at `address`, and sends a descriptor of their file with the request. */
    SB_MEMORY_PINNED, /* registered memory too */
    SB_MEMORY_MANAGED,
    SB_MEMORY_MAPPED, /* by cuMemMap; the host cannot access it */
} SbMemoryKind;

typedef struct {
    uint64_t address, size, file_offset;
    SbMemoryKind kind;
    bool keeps_address; /* of a free: a graph will acquire the allocation again */
    uint32_t waits_for; /* of the monitor's free, which replies the size: the device that it waits for, plus 1 */
} SbMemoryRequest;

typedef enum {
    SB_STREAM_ROLE_LEGACY, /* a device has one */
    SB_STREAM_ROLE_PER_THREAD,
    SB_STREAM_ROLE_BLOCKING,
    SB_STREAM_ROLE_NON_BLOCKING,
    SB_STREAM_ROLE_GRAPH, /* the stand-in's own, for a chain of one executable graph's nodes; non-blocking */
} SbStreamRole;

typedef struct {
    uint32_t grid[3], block[3], cluster[3]; /* the grid in blocks; zeros for no clusters */
    uint32_t shared;
    bool cooperative, dependent;
    bool triggers_late, changes_nothing; /* from the monitor; the simulator finds these out */
    int32_t refusal; /* the error that the program was given, if the launch is only reported and not to be run */
} SbLaunchRequest;

/* A box of bytes. Row y of plane z starts at `address + z * plane_pitch + y * pitch`. */
typedef struct {
    uint64_t address, pitch, plane_pitch;
} SbBoxPlace;

/* An address of 0 stands for pageable memory, which the device cannot reach. As the source, its rows are the payload.
 * As the target, they are the reply's payload, and the reply waits for them. A fill has no source, and repeats the low
 * `pattern_size` bytes of `pattern`. */
typedef struct {
    SbBoxPlace to, from;
    uint64_t width, height, depth; /* the width in bytes; each at least 1 */
    uint64_t pattern;
    uint32_t pattern_size;
    bool is_flag; /* cuStreamWriteValue: as atomic as a fill can be */
} SbCopyRequest;

typedef enum { SB_UNTIL_AT_LEAST, SB_UNTIL_EQUAL, SB_UNTIL_AND, SB_UNTIL_NOR } SbValueTest; /* the driver's values */

typedef enum { SB_WAIT_STREAM, SB_WAIT_EVENT, SB_WAIT_DEVICE } SbWaitTarget;

typedef struct {
    SbDeviceAsk ask;
    SbHandle id, stream;
    SbHandle stack;       /* of the call; for a graph's node, of the call that made the node */
    SbHandle graph_stack; /* of the call that launched the graph */
    uint64_t payload_size;
    SbMarking marking;
    bool keeps_marking;  /* `marking` is set already, to that of an earlier time */
    bool wants_no_reply; /* see `launches_need_no_reply` */
    union {
        SbMemoryRequest memory;
        struct {
            uint32_t device;
            SbStreamRole role;
        } new_stream;
        struct {
            SbWaitTarget target; /* `id` is the stream, the event, or the device's ordinal */
            bool only_asks;      /* a query: the status may be CUDA_ERROR_NOT_READY */
        } wait;
        uint32_t recorded_device;
        SbLaunchRequest launch;
        SbCopyRequest copy;
        struct {
            uint64_t address, value;
            uint32_t size;
            SbValueTest test;
        } until;
        struct {
            uint64_t address, size;
            bool writes, is_atomic; /* the second of a read-modify-write */
        } access;
    };
} SbDeviceRequest;

/* Where a report says that an operation was made. A node that was not seen being made has its graph's launch. */
static inline SbHandle sb_request_stack(const SbDeviceRequest *request)
{
    return request->stack ? request->stack : request->graph_stack;
}

typedef struct {
    uint64_t start, end;
} SbByteRange;

/* Whole pages of pinned or managed memory, in which an access by the host may race. */
typedef struct {
    SbByteRange pages;
    bool reads_too; /* else only a write may */
} SbWatchedRange;

enum { SB_WATCHES_UNCHANGED = -1 };

typedef struct {
    int32_t status;       /* a CUresult */
    int32_t sticky_error; /* that a kernel has caused and the host has waited for; every later call returns it */
    uint64_t value, payload_size;
    int64_t watch_count;    /* of SbWatchedRange, in order, which replace all earlier ones; or SB_WATCHES_UNCHANGED */
    uint64_t watch_version; /* threads may get their replies out of order */
    uint64_t printed_size;
    /* Until its next reply, this thread may send launches without waiting for one: no other thread is connected, and
     * the host shares no memory that they could touch. */
    bool launches_need_no_reply;
} SbDeviceReply;

/* Around the address that was asked about, and until the next operation: where a further access need not be reported,
 * because it is no race or that race is known. Either may be empty. */
typedef struct {
    SbByteRange reads, writes;
} SbSafeRanges;

/* All devices are alike. */
typedef struct {
    uint32_t device_count;
    uint32_t arch; /* 90 for compute capability 9.0 */
    uint32_t sm_count, threads_per_sm, blocks_per_sm;
    uint32_t shared_per_sm; /* bytes; a block may opt in to all of it but `shared_reserved` */
    uint32_t shared_reserved;
    uint64_t memory;
} SbDeviceFacts;

typedef struct {
    uint32_t static_shared, local_size, constant_size;
    uint32_t registers;         /* of a thread; 0 if not known */
    uint32_t most_threads;      /* 0 if free */
    uint32_t required_block[3]; /* zeros if free */
    uint32_t required_cluster[3], most_cluster_blocks;
    bool needs_cluster, grid_counts_clusters;
    uint32_t ptx_arch; /* that it was compiled for */
    uint32_t params_size, param_count;
    struct {
        uint32_t offset, size;
    } params[];
} SbKernelFormat;
