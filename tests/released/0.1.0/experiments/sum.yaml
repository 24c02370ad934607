# Six float sums, from the least reproducible to the most. Each variant's contract is the strongest that it keeps.
source: ../kernels/sum.cu
params:
  n: 1000003
  parts: 64                  # blocks in a first pass; a fixed number, so the order does not depend on the GPU
runs: 100
blocks: [64, 256, 1024]
archs: [sm_75, sm_80, sm_90]
sim: {params: {n: 10007, parts: 4}, runs: 10}

buffers:
  x:     {type: f32, count: n, init: normal}
  sums:  {type: f32, count: parts}
  bins:  {type: i64, count: 32, init: 0}
  total: {type: f32, count: 1, init: 0, output: true}

variants:
  atomic:
    launch:
      - {kernel: sum_atomic, threads: n, args: [x, total, n]}
  tree_atomic:
    launch:
      - {kernel: sum_tree_atomic, threads: n, shared: 4 * block, args: [x, total, n]}
  two_pass:
    contract: [run-to-run, tolerance]
    launch:
      - {kernel: sum_tree, grid: parts, shared: 4 * block, args: [x, sums, n]}
      - {kernel: sum_tree, grid: 1, shared: 4 * block, args: [sums, total, parts]}
  shuffle:
    contract: [run-to-run, tolerance]
    launch:
      - {kernel: sum_shuffle, grid: parts, args: [x, sums, n]}
      - {kernel: sum_shuffle, grid: 1, args: [sums, total, parts]}
  compensated:
    contract: [run-to-run, tolerance]
    launch:
      - {kernel: sum_compensated, grid: parts, shared: 4 * block, args: [x, sums, n]}
      - {kernel: sum_compensated, grid: 1, block: 1, shared: 4, args: [sums, total, parts]}
  order_independent:
    contract: bitwise
    launch:
      - {kernel: sum_into_bins, threads: ceil(n / 4), args: [x, bins, n]}
      - {kernel: round_bins, grid: 1, block: 1, args: [bins, total]}

reference:
  launch:
    - {kernel: sum_in_double, grid: 1, block: 1, args: [x, total, n]}
tolerance: {atol: n / 1e6}   # n roundings, each of a running sum near sqrt(n)
