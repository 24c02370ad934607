# Float atomics on shared slots: legal rounding that differs from run to run, and what it costs to be rid of it.
source: ../kernels/scatter_add.cu
params: {n: 2 ** 17, slots: 1024}
blocks: [64, 256]
archs: [sm_75, sm_90]
sim: {params: {n: 2000, slots: 32}, runs: 10}

buffers:
  slot:  {type: i32, count: n, init: floor(uniform * slots)}
  value: {type: f32, count: n, init: normal}
  table: {type: f32, count: slots, init: 0, output: true}

variants:
  atomic:
    launch:
      - {kernel: scatter_atomic, threads: n, args: [slot, value, table, n]}
  gather:
    contract: bitwise
    launch:
      - {kernel: gather_in_order, threads: slots, args: [slot, value, table, n, slots]}

reference:
  launch:
    - {kernel: gather_in_double, threads: slots, args: [slot, value, table, n, slots]}
tolerance: {atol: 1e-4, rtol: 1e-5}
