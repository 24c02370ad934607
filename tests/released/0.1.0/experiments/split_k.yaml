# A split-K matrix product: a workspace and one more launch buy the same bits at every block size.
source: ../kernels/split_k.cu
params: {size: 128, depth: 8192, splits: 16}
blocks: [64, 256]
archs: [sm_75, sm_90]
sim: {params: {size: 16, depth: 128, splits: 8}, runs: 10}

buffers:
  a: {type: f32, count: size * depth, init: normal}
  b: {type: f32, count: depth * size, init: normal}
  c: {type: f32, count: size * size, init: 0, output: true}

variants:
  atomic:
    launch:
      - {kernel: product_atomic, threads: [size * size, splits], args: [a, b, c, size, depth]}
  workspace:
    contract: bitwise
    buffers:                 # added to those above
      parts: {type: f32, count: splits * size * size}
    launch:
      - {kernel: product_parts, threads: [size * size, splits], args: [a, b, parts, size, depth]}
      - {kernel: add_parts, threads: size * size, args: [parts, c, size * size, splits]}

reference:
  launch:
    - {kernel: product_in_double, threads: size * size, args: [a, b, c, size, depth]}
tolerance: {atol: depth / 2e6}
