name: every-key
source: keys.cu
compiler: nvcc
options: [-std=c++17, "-DUNUSED=${n // 2}"]
include: [include]
defines: {OFFSET: 2 + 3}
params: {n: 1e3, slots: 32}
sim: {params: {n: 200}, runs: 4}
runs: 10
seed: 7
timeout: 30
blocks: [32, [64, 1], 16x2]
archs: [sm_80]
where: block_y == 1 and arch >= 80
tolerance: {atol: 1e-6, rtol: 1e-6, ulp: 2}
contract: [bitwise, same-architecture, run-to-run, tolerance]
buffers:
  x:       {type: i32, count: n}
  weights: {type: f32, count: 4, file: weights.raw}
  bias:    {type: i32, count: 1, init: 4, symbol: bias}
  y:       {type: f32, count: n + 8, init: floor(uniform * 4) + normal * 0 + i % 2, output: {count: n}}
variants:
  scaled:
    setup: {kernel: ramp, grid: 1, block: 32, args: [x, n]}
    launch:
      - kernel: "scale<${block}>"
        threads: n
        shared: 4 * block
        repeat: 2
        args: [{struct: [x, {i32: n}]}, weights + 1, y, {f32: 0.5}, null]
    reference:
      launch: {kernel: serial, grid: 1, block: 1, args: [x, weights + 1, y, n]}
  queue:
    compiler: nvrtc
    blocks: [32]
    contract: tolerance
    buffers:
      y: null
      queue:  {type: i32, count: slots, output: true, order: any, tolerance: {atol: 0}}
      length: {type: i32, count: 1, init: 0, output: true}
    launch: {kernel: enqueue, grid: [1, 1], cooperative: true, args: [queue, length]}
    reference: {files: {length: length.raw}}
  waived:
    blocks: [32]
    contract: none
    allow:
      - {cause: data-race, file: keys.cu, line: 38, reason: any writer will do}
    buffers:
      y: null
      queue: {type: i32, count: 1, output: true}
    launch: {kernel: last_writer, grid: 1, args: [queue]}
