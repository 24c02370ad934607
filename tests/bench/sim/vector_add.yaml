source: kernels.cu
params: {n: 2 ** 20}
buffers:
  a: {type: f32, count: n, init: 1}
  b: {type: f32, count: n, init: 2}
  sum: {type: f32, count: n, output: true}
launch:
  - {kernel: vector_add, threads: n, args: [a, b, sum, n]}
