source: k.ptx
params: {n: 100, half: n // 2}
blocks: [64, [8, 4], 4x4x2]
archs: [sm_80, sm_90a]
buffers:
  x: {file: x.npy}
  y: &floats {type: f32, count: n, init: i * normal, output: {count: half}, tolerance: {ulp: 4}}
  w: {type: f32, count: 4, init: 0.5, symbol: weights}
variants:
  scale:
    setup: {kernel: scale, grid: 1, args: [x, y, 6, 1.5]}
    launch:
      - {kernel: "ns::scale<64>", threads: n, repeat: 2, args: [x, y + 4, n, {f32: 2}]}
  gather:
    buffers:
      z: {<<: *floats, order: any}
      w: null
    sim: {params: {n: 10}, runs: 2}
    launch: [{kernel: gather, grid: [2, sm_count], shared: 4 * block, args: [{struct: [y, {i32: n}]}, null]}]
