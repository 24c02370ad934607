source: kernels.cu
params: {n: 2 ** 20}
buffers:
  values: {type: f32, count: n, init: 1}
  partial: {type: f32, count: n / block, output: true}
launch:
  - {kernel: tree_reduction, threads: n, args: [values, partial, n]}
