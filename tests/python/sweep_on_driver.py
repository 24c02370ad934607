"""Repeats a function that chooses its kernel by the batch size, and stores the result where the argument says."""

import ctypes
import json
import sys
from pathlib import Path

import samebits

KERNEL = """
.visible .entry {name}(.param .u64 rows)
{{
    .reg .u32 %block;
    .reg .u64 %rows, %row;
    ld.param.u64 %rows, [rows];
    mov.u32 %block, %ctaid.x;
    mad.wide.u32 %row, %block, 4, %rows;
    st.global.u32 [%row], {value};
    ret;
}}
"""
PTX = ".version 8.0\n.target sm_80\n.address_size 64\n"
PTX += KERNEL.format(name="small", value=1) + KERNEL.format(name="large", value=2)

cuda = ctypes.CDLL("libcuda.so.1")
context, module, memory = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_uint64()


def call(name, *arguments):
    assert getattr(cuda, name)(*arguments) == 0, name


def first_row(rows):
    kernel, value = ctypes.c_void_p(), ctypes.c_uint32()
    call("cuModuleGetFunction", ctypes.byref(kernel), module, b"small" if rows < 64 else b"large")
    call("cuLaunchKernel", kernel, rows, 1, 1, 1, 1, 1, 0, None, ctypes.pointer(ctypes.pointer(memory)), None)
    call("cuMemcpyDtoH_v2", ctypes.byref(value), memory, ctypes.c_size_t(4))
    return value.value


call("cuInit", 0)
call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
call("cuCtxSetCurrent", context)
call("cuModuleLoadData", ctypes.byref(module), PTX.encode())
call("cuMemAlloc_v2", ctypes.byref(memory), ctypes.c_size_t(256))
result = samebits.repeat(first_row, runs=2, sweep={"rows": [1, 8, 64]})
Path(sys.argv[1]).write_text(json.dumps(result.data))
