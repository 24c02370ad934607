# Atomics are not the cause of irreproducible bits; rounding is. Both of these are bitwise-reproducible.
source: ../kernels/histogram.cu
params: {n: 2 ** 19, bins: 256}
blocks: [128, 512]
archs: [sm_75, sm_90]
sim: {params: {n: 2000, bins: 16}, runs: 10}

buffers:
  x:      {type: u8, count: n, init: floor(uniform * uniform * bins)}   # skewed, so that low bins are contended
  counts: {type: u32, count: bins, init: 0, output: true}

contract: bitwise
variants:
  atomic:
    launch:
      - {kernel: histogram_atomic, threads: n, args: [x, counts, n]}
  by_bin:
    launch:
      - {kernel: histogram_by_bin, grid: bins, args: [x, counts, n]}

reference:
  launch:
    - {kernel: histogram_serial, grid: 1, block: 1, args: [x, counts, n]}
