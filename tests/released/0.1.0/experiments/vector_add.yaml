# The smallest experiment: one kernel, with the same bits in every run, at every block size, for every architecture.
source: ../kernels/vector_add.cu
params: {n: 2 ** 24 + 3}
blocks: [64, 256, 1024]
archs: [sm_75, sm_90]
sim: {params: {n: 10007}, runs: 10}

buffers:
  a:   {type: f32, count: n, init: normal}
  b:   {type: f32, count: n, init: normal}
  sum: {type: f32, count: n, output: true}   # no init: it starts as poison, which shows any element left unwritten

launch:
  - {kernel: vector_add, threads: n, args: [a, b, sum, n]}
contract: bitwise

reference:
  launch:
    - {kernel: vector_add_in_double, threads: n, args: [a, b, sum, n]}
tolerance: {ulp: 0}
