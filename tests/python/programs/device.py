"""Launches the kernels of kernels.cu through the driver, as a Python library would. FATBIN names their code."""

import ctypes
import functools
import os

SIZE = ctypes.c_size_t(64 * 64 * 4)


def call(name, *arguments):
    status = getattr(ctypes.CDLL("libcuda.so.1"), name)(*arguments)
    if status != 0:
        raise RuntimeError(f"{name} gave error {status}")


def create(name, *arguments):
    handle = ctypes.c_void_p()
    call(name, ctypes.byref(handle), *arguments)
    return handle


@functools.cache
def module():
    call("cuInit", 0)
    call("cuCtxSetCurrent", create("cuDevicePrimaryCtxRetain", 0))
    return create("cuModuleLoad", os.environb[b"FATBIN"])


def empty():
    module()
    return create("cuMemAlloc_v2", SIZE)


def zeros():
    memory = empty()
    call("cuMemsetD8_v2", memory, 0, SIZE)
    call("cuCtxSynchronize")
    return memory


def new_stream():
    return create("cuStreamCreate", 1)


def launch(name, memory=None, blocks=1, stream=None):
    memory = memory or zeros()
    kernel = create("cuModuleGetFunction", module(), name.encode())
    call("cuLaunchKernel", kernel, blocks, 1, 1, 64, 1, 1, 0, stream, ctypes.pointer(ctypes.pointer(memory)), None)
    return memory


def first(memory):
    value = ctypes.c_float()
    call("cuMemcpyDtoH_v2", ctypes.byref(value), memory, ctypes.c_size_t(4))
    return value.value
