# Each variant whose name starts with broken_ has a defect. The others give their reference's values.
source: images.cu
runs: 24
blocks: [[32, 1]]
params: {depth: 1, pitch: block_x, amount: 0, n: block * depth}
tolerance: {atol: 0}
buffers:
  x: {type: f32, count: pitch * block_y * depth, init: normal}
  y: {type: f32, count: n, output: true}
reference: {launch: {kernel: gather, grid: depth, args: [x, y, pitch, amount]}}
variants:
  linear:
    launch: {kernel: fetch<0>, grid: depth, args: [{texture: {buffer: x}}, y]}
  line:
    launch: {kernel: fetch<1>, grid: depth, args: [{texture: {buffer: x, shape: 32}}, y]}
  pitched:
    blocks: [[5, 7]]
    params: {pitch: 9}
    launch: {kernel: fetch<2>, grid: depth, args: [{texture: {buffer: x, shape: [5, 7], pitch: 4 * pitch}}, y]}
  volume:
    blocks: [[5, 7]]
    params: {depth: 3}
    launch: {kernel: fetch<3>, grid: depth, args: [{texture: {buffer: x, shape: [5, 7, depth]}}, y]}
  layered_lines:
    params: {depth: 3}
    launch: {kernel: fetch<4>, grid: depth, args: [{texture: {buffer: x, shape: 32, layers: depth}}, y]}
  layered_planes:
    blocks: [[5, 7]]
    params: {depth: 3}
    launch: {kernel: fetch<5>, grid: depth, args: [{texture: {buffer: x, shape: [5, 7], layers: depth}}, y]}
  cube:
    blocks: [[4, 4]]
    params: {depth: 6}
    buffers: {x: {init: i // 16}}
    launch: {kernel: fetch<6>, grid: depth, args: [{texture: {buffer: x, shape: [4, 4], cube: true}}, y]}
  layered_cubes:
    blocks: [[4, 4]]
    params: {depth: 12}
    buffers: {x: {init: i // 16}}
    launch: {kernel: fetch<7>, grid: depth, args: [{texture: {buffer: x, shape: [4, 4], cube: true, layers: 2}}, y]}
  integers:
    buffers: {x: {type: i16, init: floor(normal * 1000)}}
    launch: {kernel: fetch_integers, grid: 1, args: [{texture: {buffer: x}}, y]}
    reference: {launch: {kernel: plain_integers, grid: 1, args: [x, y]}}
  wrapped:
    buffers: &pairs {x: {type: u8, count: 64, init: floor(uniform * 256)}}
    tolerance: {atol: 1e-4}
    launch:
      kernel: blend
      grid: 1
      args:
        - texture: {buffer: x, shape: 32, channels: 2, read: normalized, filter: linear, normalized: true, address: wrap}
        - y
        - 1 / 32
    reference: {launch: {kernel: plain_blend, grid: 1, args: [x, y, true]}}
  bordered:
    buffers: *pairs
    tolerance: {atol: 1e-4}
    launch:
      kernel: blend
      grid: 1
      args:
        - texture: {buffer: x, shape: 32, channels: 2, read: normalized, filter: linear, address: border, border: 1}
        - y
        - 1
    reference: {launch: {kernel: plain_blend, grid: 1, args: [x, y, false]}}
  surface_then_texture:
    blocks: [[5, 7]]
    params: {amount: 3}
    buffers: &whole {x: {init: i}}
    launch:
      - {kernel: increment<2>, grid: 1, repeat: 3, args: [{surface: {buffer: x, shape: [5, 7]}}]}
      - {kernel: fetch<2>, grid: 1, args: [{texture: {buffer: x, shape: [5, 7]}}, y]}
  surface_lines:
    params: {depth: 2, amount: 2}
    buffers: *whole
    launch:
      - {kernel: gather, grid: depth, args: [x, y, pitch, 0]}
      - {kernel: increment<1>, grid: 1, args: [{surface: {buffer: y, shape: 32}}]}
      - {kernel: increment<1>, grid: 1, args: [{surface: {buffer: y + 32, shape: 32}}]}
      - {kernel: increment<4>, grid: depth, args: [{surface: {buffer: y, shape: 32, layers: depth}}]}
  surface_volumes:
    blocks: [[4, 4]]
    params: {depth: 6, amount: 3}
    buffers: *whole
    launch:
      - {kernel: gather, grid: depth, args: [x, y, pitch, 0]}
      - {kernel: increment<3>, grid: depth, args: [{surface: {buffer: y, shape: [4, 4, depth]}}]}
      - {kernel: increment<5>, grid: depth, args: [{surface: {buffer: y, shape: [4, 4], layers: depth}}]}
      - {kernel: increment<6>, grid: depth, args: [{surface: {buffer: y, shape: [4, 4], cube: true}}]}
  broken_surface:
    blocks: [[32, 8]]
    buffers: {x: null, y: {init: normal}}
    launch: {kernel: flip_rows, grid: 1, args: [{surface: {buffer: y, shape: [32, 8]}}]}
    reference: null
  fp8:
    buffers: &narrow {x: {type: e4m3, init: i % 8 / 4 - 1}, y: {type: e5m2}}
    launch: {kernel: narrow, grid: 1, args: [x, y, n]}
    reference: {launch: {kernel: plain_narrow, grid: 1, args: [y]}}
  broken_fp8:
    buffers: *narrow
    launch: {kernel: narrow, grid: 1, args: [x, y, n - 1]}
    reference: null
