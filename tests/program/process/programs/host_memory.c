/* Uses host memory while fills of it are in flight. The argument names a scenario. */
#undef NDEBUG
#include <assert.h>
#include <cuda.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define OK(call) assert((call) == CUDA_SUCCESS)

enum { SIZE = 1 << 18, THREADS = 4, ROUNDS = 50 };

static CUcontext context;
static CUstream stream;
static volatile char sink;

static char *new_pinned(void)
{
    void *memory;
    OK(cuMemHostAlloc(&memory, SIZE, CU_MEMHOSTALLOC_DEVICEMAP));
    return memory;
}

static void fill(char *memory, char value, size_t size)
{
    OK(cuMemsetD8Async((CUdeviceptr)memory, value, size, stream));
}

static void finish(void)
{
    OK(cuStreamSynchronize(stream));
}

static void races(void)
{
    char *memory = new_pinned();
    fill(memory, 1, 100);
    sink = memory[200];
    sink = memory[50]; /* read after its neighbour */
    finish();

    fill(memory, 2, SIZE);
    memory[SIZE / 2] = 3; /* write */
    finish();

    FILE *file = tmpfile();
    fill(memory + SIZE / 2, 4, 16);
    assert(fwrite(memory, 1, SIZE, file) == SIZE); /* fwrite */
    finish();

    static char registered[100];
    OK(cuMemHostRegister(registered, sizeof registered, CU_MEMHOSTREGISTER_DEVICEMAP));
    fill(registered, 5, sizeof registered);
    sink = registered[99]; /* registered */
    finish();
}

static void neighbours(void)
{
    char *memory = new_pinned();
    int ends[2];
    assert(pipe(ends) == 0);
    fill(memory + 1000, 1, 100);
    memset(memory, 2, 1000);
    memset(memory + 1100, 3, SIZE - 1100);
    assert(write(ends[1], memory, 1000) == 1000);
    assert(read(ends[0], memory + 1100, 2000) == 1000);
    finish();
    assert(memory[999] == 2 && memory[1000] == 1 && memory[1099] == 1 && memory[1100] == 2 && memory[2100] == 3);
    OK(cuMemFreeHost(memory));
}

/* Two ranges on one page, between bytes that are not registered. */
static void register_in(char *memory)
{
    memset(memory, 1, 400);
    OK(cuMemHostRegister(memory + 100, 100, CU_MEMHOSTREGISTER_DEVICEMAP));
    OK(cuMemHostRegister(memory + 200, 100, CU_MEMHOSTREGISTER_DEVICEMAP));
    fill(memory + 100, 2, 100);
    memory[0] = 9;
    free(malloc(10));
    finish();
    OK(cuMemHostUnregister(memory + 100));
    fill(memory + 200, 3, 100);
    finish();

    pid_t child = fork();
    if (child == 0) {
        CUdeviceptr unused;
        char inherited = memory[200];
        memset(memory, 7, 400);
        _exit(inherited == 3 && cuMemAlloc(&unused, 1) != CUDA_SUCCESS ? 0 : 1);
    }
    int status;
    assert(waitpid(child, &status, 0) == child && status == 0);
    OK(cuMemHostUnregister(memory + 200));
    assert(memory[0] == 9 && memory[99] == 1 && memory[100] == 2 && memory[299] == 3 && memory[300] == 1);
}

static void registration(void)
{
    static char in_data[400];
    static _Thread_local char per_thread[400];
    char on_stack[400];
    register_in(in_data);
    register_in(per_thread);
    register_in(on_stack);
    register_in(malloc(400));
}

static sigjmp_buf recovery;
static volatile int traps;

static void recover(int number)
{
    siglongjmp(recovery, number);
}

static void count_trap(int number)
{
    traps += number == SIGTRAP;
}

static void handlers(void)
{
    char *memory = new_pinned();
    volatile char *forbidden = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert(sigaction(SIGSEGV, &(struct sigaction){.sa_handler = recover}, NULL) == 0);
    assert(signal(SIGTRAP, count_trap) == SIG_DFL);
    fill(memory, 1, 100);
    volatile int stores = 0;
    if (!sigsetjmp(recovery, 1)) {
        ((volatile char *)memory)[100] = 2;
        stores++;
        *forbidden = 2;
        stores++;
    }
    raise(SIGTRAP);
    assert(stores == 1 && traps == 1 && signal(SIGSEGV, SIG_DFL) == recover);
    finish();
}

static void *use_own_bytes(void *start)
{
    volatile char *memory = start;
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    CUstream own;
    OK(cuCtxSetCurrent(context));
    OK(cuStreamCreate(&own, CU_STREAM_NON_BLOCKING));
    for (int round = 0; round < ROUNDS; round++) {
        OK(cuMemsetD8Async((CUdeviceptr)memory, round, 8, own));
        memory[8]++;
        OK(cuStreamSynchronize(own));
        assert(memory[0] == round && memory[8] == round + 1);
    }
    return NULL;
}

static void threads(void)
{
    char *memory = new_pinned();
    memset(memory, 0, SIZE);
    pthread_t workers[THREADS];
    for (int i = 0; i < THREADS; i++)
        assert(pthread_create(&workers[i], NULL, use_own_bytes, memory + 16 * i) == 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(workers[i], NULL);
}

static void crash(void)
{
    fill(new_pinned(), 1, 100);
    *(volatile char *)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
}

/* A check that saw no launch does not pass. */
static void launch_empty_kernel(void)
{
    CUmodule module;
    CUfunction kernel;
    OK(cuModuleLoadData(&module, ".version 7.0\n.target sm_75\n.address_size 64\n.visible .entry empty() { ret; }\n"));
    OK(cuModuleGetFunction(&kernel, module, "empty"));
    OK(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, stream, NULL, NULL));
    finish();
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {{"races", races},       {"neighbours", neighbours}, {"registration", registration},
                     {"handlers", handlers}, {"threads", threads},       {"crash", crash}};
    assert(argc == 2);
    OK(cuInit(0));
    OK(cuDevicePrimaryCtxRetain(&context, 0));
    OK(cuCtxSetCurrent(context));
    OK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    launch_empty_kernel();
    for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++)
        if (strcmp(argv[1], scenarios[i].name) == 0) {
            scenarios[i].run();
            puts("finished");
        }
    return 0;
}
