#include "program/standin/process/host_memory.h"

#include <cuda.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>

#include "program/standin/process/connection.h"
#include "program/standin/process/host_access.h"
#include "program/standin/process/pages.h"
#include "program/standin/process/shared_pages.h"
#include "program/standin/process/stack.h"

typedef struct {
    SbMemoryRequest memory;
    bool registered;
} Allocation;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static void *allocations; /* a tsearch tree, by address */

static int compare_addresses(const void *left, const void *right)
{
    uint64_t a = ((const Allocation *)left)->memory.address, b = ((const Allocation *)right)->memory.address;
    return (a > b) - (a < b);
}

static bool remember(Allocation allocation)
{
    Allocation *kept = malloc(sizeof *kept);
    if (!kept)
        return false;
    *kept = allocation;
    pthread_mutex_lock(&mutex);
    bool added = tsearch(kept, &allocations, compare_addresses) != NULL;
    pthread_mutex_unlock(&mutex);
    if (!added)
        free(kept);
    return added;
}

/* Finds it by its address, and fills in the rest. */
static bool forget(Allocation *allocation)
{
    pthread_mutex_lock(&mutex);
    Allocation **node = (Allocation **)tfind(allocation, &allocations, compare_addresses);
    Allocation *kept = node ? *node : NULL;
    if (kept) {
        tdelete(kept, &allocations, compare_addresses);
        *allocation = *kept;
    }
    pthread_mutex_unlock(&mutex);
    bool found = kept != NULL;
    free(kept);
    return found;
}

static void give_up_pages(Allocation allocation)
{
    void *start = sb_pointer_at(allocation.memory.address);
    if (allocation.registered)
        sb_shared_pages_remove(sb_bytes_at(start, allocation.memory.size));
    else
        munmap(start, allocation.memory.size);
}

static int tell_device(SbDeviceAsk ask, SbMemoryRequest memory, int file)
{
    return sb_standin_ask(
        &(SbExchange){.request = {.ask = ask, .stack = sb_standin_stack(), .memory = memory}, .file = file});
}

static int share_with_device(Allocation allocation, int file)
{
    int status =
        remember(allocation) ? tell_device(SB_ASK_ALLOCATE, allocation.memory, file) : CUDA_ERROR_OUT_OF_MEMORY;
    if (status != CUDA_SUCCESS) {
        forget(&allocation);
        give_up_pages(allocation);
    }
    return status;
}

int sb_host_memory_allocate(SbMemoryKind kind, size_t size, void **pointer)
{
    sb_host_access_start();
    int file = memfd_create("samebits-host", MFD_CLOEXEC);
    if (file < 0)
        return CUDA_ERROR_OUT_OF_MEMORY;
    void *start = MAP_FAILED;
    if (ftruncate(file, (off_t)size) == 0)
        start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    int status = CUDA_ERROR_OUT_OF_MEMORY;
    if (start != MAP_FAILED)
        status =
            share_with_device((Allocation){.memory = {.address = (uintptr_t)start, .size = size, .kind = kind}}, file);
    close(file);
    if (status == CUDA_SUCCESS)
        *pointer = start;
    return status;
}

int sb_host_memory_register(void *pointer, size_t size)
{
    sb_host_access_start();
    SbByteRange bytes = sb_bytes_at(pointer, size);
    int file, status = sb_shared_pages_add(bytes, &file);
    if (status != CUDA_SUCCESS)
        return status;
    SbMemoryRequest memory = {
        .address = bytes.start, .size = size, .file_offset = bytes.start, .kind = SB_MEMORY_PINNED};
    return share_with_device((Allocation){memory, .registered = true}, file);
}

int sb_host_memory_release(void *pointer)
{
    Allocation allocation = {.memory.address = (uintptr_t)pointer};
    if (!forget(&allocation))
        return CUDA_ERROR_INVALID_VALUE;
    int status = tell_device(SB_ASK_FREE, allocation.memory, 0);
    give_up_pages(allocation);
    return status;
}

void sb_host_memory_enter_call(SbHandle call)
{
    sb_host_access_attribute_to(call);
}
