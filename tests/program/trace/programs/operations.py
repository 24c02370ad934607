"""PyTorch, Triton and CuPy operations, each in an NVTX range of its name.

Prints a digest of every result that is deterministic.
"""

import hashlib
from contextlib import contextmanager

import cupy
import torch
import triton
import triton.language as tl
from torch.nn.functional import scaled_dot_product_attention


@contextmanager
def named(name):
    torch.cuda.nvtx.range_push(name)
    yield
    torch.cuda.nvtx.range_pop()


def show(name, tensor):
    data = tensor.detach().contiguous().cpu().view(-1).view(torch.uint8).numpy()
    print(name, hashlib.sha256(data.tobytes()).hexdigest()[:16], flush=True)


@triton.jit
def triton_atomic_sum(x, total, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.atomic_add(total, tl.sum(tl.load(x + offsets)))


@triton.jit
def triton_scale(x, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(x + offsets, tl.load(x + offsets) * 1.5 + 1)


torch.manual_seed(0)
x = torch.randn(1 << 22, device="cuda")
index = torch.randint(0, 1000, (1 << 22,), device="cuda")
a = torch.randn(2048, 2048, device="cuda")

with named("index_add_"):
    torch.zeros(1000, device="cuda").index_add_(0, index, x)
with named("cumsum"):
    x.cumsum(0)
for dtype in (torch.bfloat16, torch.float32):
    q, k, v = (torch.randn(2, 8, 2048, 64, device="cuda", dtype=dtype, requires_grad=True) for _ in range(3))
    with named("attention forward"):
        out = scaled_dot_product_attention(q, k, v, is_causal=True)
    slope = torch.randn_like(out)
    with named("attention backward"):
        out.backward(slope)
    show("attention", out)
with named("sum"):
    show("sum", x.sum())
with named("sort"):
    for part in x.sort():
        show("sort", part)
with named("matmul"):
    for dtype in (torch.float32, torch.float16, torch.bfloat16):
        show("matmul", a.to(dtype) @ a.to(dtype))
with named("foreach"):
    parts = list(a.clone().split(64))
    torch._foreach_mul_(parts, 1.5)
    show("foreach", torch.cat(parts))

with named("triton sum"):
    triton_atomic_sum[(4096,)](x, torch.zeros(1, device="cuda"), BLOCK=1024)
with named("triton scale"):
    triton_scale[(4096,)](x, BLOCK=1024)
    show("triton", x)

values, places = cupy.from_dlpack(x), cupy.from_dlpack(index)
with named("cupy scatter"):
    cupy.add.at(cupy.zeros(1000, cupy.float32), places, values)
with named("cupy scale"):
    values *= 3
    show("cupy", x)
