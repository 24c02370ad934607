"""JAX, which takes most of the device's memory as one allocation."""

import hashlib
import os

# XLA picks among kernels by timing them, so its sums differ from run to run anyway.
os.environ["XLA_FLAGS"] = "--xla_gpu_autotune_level=0"

import jax
import numpy as np

generator = np.random.default_rng(0)
x = jax.numpy.asarray(generator.standard_normal(1 << 20, np.float32))
index = jax.numpy.asarray(generator.integers(0, 1000, 1 << 20, np.int32))

jax.ops.segment_sum(x, index, 1000).block_until_ready()
for result in (x.sum(), jax.numpy.tanh(x) * 2):
    print(hashlib.sha256(np.asarray(result).tobytes()).hexdigest()[:16])
