# A queue filled through an atomic counter holds the same items in another order. `order: any` says that this is fine.
source: ../kernels/work_queue.cu
params:
  n: 2 ** 18
  threshold: 0.75
  warps: ceil(n / 32)
blocks: [64, 256]
archs: [sm_75, sm_90]
sim: {params: {n: 5000}, runs: 10}

buffers:
  score:  {type: f32, count: n, init: uniform}
  queue:  {type: i32, count: n, init: -1, output: true}
  length: {type: i32, count: 1, init: 0, output: true}

variants:
  atomic:
    buffers:
      queue: {order: any}    # without this line, the verdict is racy
    launch:
      - {kernel: enqueue_atomic, threads: n, args: [score, threshold, queue, length, n]}
  prefix_sum:
    contract: bitwise
    buffers:
      counts:  {type: i32, count: warps}
      offsets: {type: i32, count: warps}
    launch:
      - {kernel: count_by_warp, threads: n, args: [score, threshold, counts, n]}
      - {kernel: counts_to_offsets, grid: 1, block: 1, args: [counts, offsets, length, warps]}
      - {kernel: enqueue_at_offsets, threads: n, args: [score, threshold, offsets, queue, n]}

reference:
  launch:
    - {kernel: enqueue_serial, grid: 1, block: 1, args: [score, threshold, queue, length, n]}
