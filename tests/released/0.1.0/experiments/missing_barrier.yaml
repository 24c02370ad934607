# A real bug, and its repair. The broken variant is racy on purpose.
source: ../kernels/missing_barrier.cu
params: {rows: 4096, width: 1024}
blocks: [256, 1024]
archs: [sm_75, sm_90]
sim: {params: {rows: 4}, runs: 10}

buffers:
  x:        {type: f32, count: rows * width, init: normal}
  reversed: {type: f32, count: rows * width, output: true}

variants:
  broken:
    contract: none           # report the race, but do not fail the gallery
    launch:
      - {kernel: reverse_rows_unsynchronized, grid: rows, shared: 4 * width, args: [x, reversed, width]}
  repaired:
    contract: bitwise
    launch:
      - {kernel: reverse_rows, grid: rows, shared: 4 * width, args: [x, reversed, width]}

reference:
  launch:
    - {kernel: reverse_rows_directly, grid: rows, args: [x, reversed, width]}
tolerance: {ulp: 0}
