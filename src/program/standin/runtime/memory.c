/* Allocations, pools, and what can be asked about a pointer. */
#include "registry.h"

/* The driver refuses an allocation of no bytes, for which the runtime gives NULL. */
static int allocate_nothing(void **pointer)
{
    if (!pointer)
        return cudaErrorInvalidValue;
    *pointer = NULL;
    return cudaSuccess;
}
#define ALLOCATE(pointer, size, call) ((size) ? (int)(call) : allocate_nothing(pointer))

static int allocate_rows(void **pointer, size_t *pitch, size_t width, size_t height)
{
    if (!pitch)
        return cudaErrorInvalidValue;
    *pitch = 0;
    return ALLOCATE(pointer, width && height, cuMemAllocPitch((CUdeviceptr *)pointer, pitch, width, height, 4));
}

static int allocate_box(struct cudaPitchedPtr *box, struct cudaExtent extent)
{
    size_t rows;
    if (!box)
        return cudaErrorInvalidValue;
    if (__builtin_mul_overflow(extent.height, extent.depth, &rows))
        return cudaErrorMemoryAllocation;
    *box = (struct cudaPitchedPtr){.xsize = extent.width, .ysize = extent.height};
    return allocate_rows(&box->ptr, &box->pitch, extent.width, rows);
}

static int get_memory_info(size_t *free, size_t *total)
{
    size_t unwanted;
    return cuMemGetInfo(free ? free : &unwanted, total ? total : &unwanted);
}

/* Sets the fields one by one, because the struct is shorter in CUDA 12. */
static int get_pointer_attributes(struct cudaPointerAttributes *out, const void *pointer)
{
    if (!out)
        return cudaErrorInvalidValue;
    unsigned type = 0, is_managed = 0;
    out->devicePointer = out->hostPointer = NULL;
    CUpointer_attribute asked[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                   CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
                                   CU_POINTER_ATTRIBUTE_HOST_POINTER};
    void *answers[] = {&type, &is_managed, &out->device, &out->devicePointer, &out->hostPointer};
    SB_RETURN_IF_FAILED(cuPointerGetAttributes(sizeof asked / sizeof *asked, asked, answers, (CUdeviceptr)pointer));
    out->type = is_managed ? cudaMemoryTypeManaged : (enum cudaMemoryType)type;
    if (out->type == cudaMemoryTypeUnregistered) {
        out->device = cudaInvalidDeviceId;
        out->hostPointer = (void *)pointer;
    }
    return cudaSuccess;
}

SB_RUNTIME(cudaMalloc(void **pointer, size_t size), ALLOCATE(pointer, size, cuMemAlloc((CUdeviceptr *)pointer, size)))
SB_RUNTIME(cudaMallocManaged(void **pointer, size_t size, unsigned flags),
           ALLOCATE(pointer, size, cuMemAllocManaged((CUdeviceptr *)pointer, size, flags)))
SB_RUNTIME(cudaMallocHost(void **pointer, size_t size), ALLOCATE(pointer, size, cuMemHostAlloc(pointer, size, 0)))
SB_RUNTIME(cudaHostAlloc(void **pointer, size_t size, unsigned flags),
           ALLOCATE(pointer, size, cuMemHostAlloc(pointer, size, flags)))
SB_RUNTIME(cudaMallocPitch(void **pointer, size_t *pitch, size_t width, size_t height),
           allocate_rows(pointer, pitch, width, height))
SB_RUNTIME(cudaMalloc3D(struct cudaPitchedPtr *box, struct cudaExtent extent), allocate_box(box, extent))
SB_RUNTIME(cudaFree(void *pointer), pointer ? cuMemFree((CUdeviceptr)pointer) : CUDA_SUCCESS)
SB_RUNTIME(cudaFreeHost(void *pointer), pointer ? cuMemFreeHost(pointer) : CUDA_SUCCESS)
SB_RUNTIME(cudaHostRegister(void *pointer, size_t size, unsigned flags), cuMemHostRegister(pointer, size, flags))
SB_RUNTIME(cudaHostUnregister(void *pointer), cuMemHostUnregister(pointer))

SB_RUNTIME(cudaMemGetInfo(size_t *free, size_t *total), get_memory_info(free, total))
SB_RUNTIME(cudaHostGetDevicePointer(void **device, void *host, unsigned flags),
           cuMemHostGetDevicePointer((CUdeviceptr *)device, host, flags))
SB_RUNTIME(cudaHostGetFlags(unsigned *flags, void *host), cuMemHostGetFlags(flags, host))
SB_RUNTIME(cudaPointerGetAttributes(struct cudaPointerAttributes *attributes, const void *pointer),
           get_pointer_attributes(attributes, pointer))
SB_RUNTIME(cudaMemRangeGetAttribute(void *value, size_t value_size, enum cudaMemRangeAttribute attribute,
                                    const void *start, size_t size),
           cuMemRangeGetAttribute(value, value_size, (CUmem_range_attribute)attribute, (CUdeviceptr)start, size))
SB_RUNTIME(cudaMemRangeGetAttributes(void **values, size_t *value_sizes, enum cudaMemRangeAttribute *attributes,
                                     size_t count, const void *start, size_t size),
           cuMemRangeGetAttributes(values, value_sizes, (CUmem_range_attribute *)attributes, count, (CUdeviceptr)start,
                                   size))
SB_RUNTIME(cudaGetSymbolAddress(void **address, const void *symbol),
           address ? sb_runtime_find_variable(symbol, (CUdeviceptr *)address, &(size_t){0}) : cudaErrorInvalidValue)
SB_RUNTIME(cudaGetSymbolSize(size_t *size, const void *symbol),
           size ? sb_runtime_find_variable(symbol, &(CUdeviceptr){0}, size) : cudaErrorInvalidValue)

SB_RUNTIME(cudaDeviceGetDefaultMemPool(cudaMemPool_t *pool, int device), cuDeviceGetDefaultMemPool(pool, device))
SB_RUNTIME(cudaDeviceGetMemPool(cudaMemPool_t *pool, int device), cuDeviceGetMemPool(pool, device))
SB_RUNTIME(cudaDeviceSetMemPool(int device, cudaMemPool_t pool), cuDeviceSetMemPool(device, pool))
SB_RUNTIME(cudaMemPoolCreate(cudaMemPool_t *pool, const struct cudaMemPoolProps *properties),
           cuMemPoolCreate(pool, (const CUmemPoolProps *)properties))
SB_RUNTIME(cudaMemPoolDestroy(cudaMemPool_t pool), cuMemPoolDestroy(pool))
SB_RUNTIME(cudaMemPoolTrimTo(cudaMemPool_t pool, size_t kept), cuMemPoolTrimTo(pool, kept))
SB_RUNTIME(cudaMemPoolSetAttribute(cudaMemPool_t pool, enum cudaMemPoolAttr attribute, void *value),
           cuMemPoolSetAttribute(pool, (CUmemPool_attribute)attribute, value))
SB_RUNTIME(cudaMemPoolGetAttribute(cudaMemPool_t pool, enum cudaMemPoolAttr attribute, void *value),
           cuMemPoolGetAttribute(pool, (CUmemPool_attribute)attribute, value))
SB_RUNTIME(cudaMemPoolSetAccess(cudaMemPool_t pool, const struct cudaMemAccessDesc *accesses, size_t count),
           cuMemPoolSetAccess(pool, (const CUmemAccessDesc *)accesses, count))
SB_RUNTIME(cudaMemPoolGetAccess(enum cudaMemAccessFlags *flags, cudaMemPool_t pool, struct cudaMemLocation *location),
           cuMemPoolGetAccess((CUmemAccess_flags *)flags, pool, (CUmemLocation *)location))

#if CUDART_VERSION >= 13000
SB_RUNTIME(cudaMemGetDefaultMemPool(cudaMemPool_t *pool, struct cudaMemLocation *location,
                                    enum cudaMemAllocationType type),
           cuMemGetDefaultMemPool(pool, (CUmemLocation *)location, (CUmemAllocationType)type))
SB_RUNTIME(cudaMemGetMemPool(cudaMemPool_t *pool, struct cudaMemLocation *location, enum cudaMemAllocationType type),
           cuMemGetMemPool(pool, (CUmemLocation *)location, (CUmemAllocationType)type))
SB_RUNTIME(cudaMemSetMemPool(struct cudaMemLocation *location, enum cudaMemAllocationType type, cudaMemPool_t pool),
           cuMemSetMemPool((CUmemLocation *)location, (CUmemAllocationType)type, pool))
#endif
