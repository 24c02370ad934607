#include "program/standin/driver/user_object.h"

#include <limits.h>

typedef struct {
    SbCuObject object;
    CUhostFn destructor;
    void *data;
    uint64_t references;
} UserObject;

static const SbCuKind user_object_kind = {sizeof(UserObject), CUDA_ERROR_INVALID_VALUE, NULL};

CUresult cuUserObjectCreate(CUuserObject *handle, void *data, CUhostFn destructor, unsigned count, unsigned flags)
{
    ENTER();
    REQUIRE(handle && destructor && count && count <= INT_MAX && flags == CU_USER_OBJECT_NO_DESTRUCTOR_SYNC);
    UserObject *object = sb_cu_new(&user_object_kind, NULL);
    *object = (UserObject){object->object, destructor, data, count};
    *handle = object->object.handle;
    return CUDA_SUCCESS;
}

CUresult cuUserObjectRetain(CUuserObject handle, unsigned count)
{
    ENTER();
    FIND(UserObject, object, user_object_kind, handle);
    REQUIRE(count && count <= INT_MAX);
    object->references += count;
    return CUDA_SUCCESS;
}

CUresult cuUserObjectRelease(CUuserObject handle, unsigned count)
{
    ENTER();
    FIND(UserObject, object, user_object_kind, handle);
    REQUIRE(count && count <= object->references);
    object->references -= count;
    if (object->references)
        return CUDA_SUCCESS;
    UserObject last = *object;
    sb_cu_destroy(object);
    unsigned depth = sb_cu_unlock();
    last.destructor(last.data);
    sb_cu_relock(depth);
    return CUDA_SUCCESS;
}

void sb_cu_user_objects_retain(SbCuVector *to, const SbCuVector *from)
{
    SB_CU_EACH (void, handle, *from) {
        cuUserObjectRetain(handle, 1);
        sb_cu_vector_add(to, handle);
    }
}

void sb_cu_user_objects_release(SbCuVector *references)
{
    SB_CU_EACH (void, handle, *references)
        cuUserObjectRelease(handle, 1);
    sb_cu_vector_clear(references);
}
