source: k.ptx
params: {rows: 2, n: 16 * rows}
sweep: {rows: [1, 2, 4], sm_count: [2, 8]}
archs: [sm_90]
buffers:
  x: {type: f32, count: 64, init: i}
  y: {type: f32, count: n, output: {offset: n - 8, count: 8}}
  kept: {type: f32, count: 16, output: {length: sizes + 1, each: 2}, order: any}
  sizes: {type: u32, count: 2, init: 0}
  table: {type: u64, count: 32, pointers: {0: x + 4, 16: kept}}
launch:
  - {fill: y + 1, value: -inf, count: 3}
  - {kernel: gather, grid: 4, cluster: 2, args: [{struct: [y, {i32: n}]}, table]}
  - kernel: gather
    grid: 1
    dependent: true
    args:
      - {struct: [{texture: {buffer: x, shape: [4, 4], filter: linear, address: [clamp, border]}}, sizes]}
      - tensor_map: {buffer: x, shape: [16, 4], box: [8, 2], swizzle: 32, fill: nan, stored_in: table + 16}
  - {copy: x + 1, to: y, count: 2}
