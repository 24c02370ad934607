# Each variant whose name starts with broken_ has a race. The others give their reference's values exactly.
source: hopper.cu
archs: [sm_90a]
blocks: [128]
runs: 24
params: {groups: 16, n: 128 * groups, depth: 512, size: 2}
buffers:
  x: {type: i32, count: n, init: floor(uniform * 1000)}
  y: {type: i32, count: n, output: true}
variants:
  product: &product
    params: {early: 0}
    buffers:
      x: null
      a: {type: f16, count: n * depth, init: floor(uniform * 9) - 4}
      b: {type: f16, count: 16 * depth, init: floor(uniform * 9) - 4}
      y: {type: f32, count: n * 16, tolerance: {atol: 0}}
    launch:
      kernel: product<${early}>
      grid: groups
      block: 384
      args:
        - struct:
            - {i32: depth}
            - tensor_map: {buffer: a, shape: [depth, n], box: [64, 128], swizzle: 128}
            - tensor_map: {buffer: b, shape: [depth, 16], box: [64, 16], swizzle: 128}
            - y
    reference: {launch: {kernel: plain_product, threads: n * 16, args: [a, b, y, depth]}}
  broken_product:
    <<: *product
    params: {early: 1}
  stored_map:
    buffers: {maps: {type: u8, count: 256}}
    launch:
      kernel: add_to_tile
      grid: groups
      args:
        - tensor_map: {buffer: x, shape: [32, n / 32], box: [32, 4]}
        - tensor_map: {buffer: y, shape: [32, n / 32], box: [32, 4], stored_in: maps + 128}
    reference: {launch: {kernel: add<true>, threads: n, args: [x, y, 1]}}
  cluster: &cluster
    launch: {kernel: pass_on<true>, grid: groups, cluster: size, args: [x, y]}
    reference: {launch: {kernel: plain_pass_on, grid: groups, args: [x, y, size]}}
  largest_cluster:
    <<: *cluster
    params: {size: 16}
  broken_cluster:
    buffers: {y: {init: 0}}
    launch: {kernel: pass_on<false>, grid: groups, cluster: size, args: [x, y]}
  dependent:
    launch:
      - {kernel: add<false>, threads: n, dependent: true, args: [x, y, 1]}
      - {kernel: add<true>, threads: n, dependent: true, repeat: 4, args: [y, y, 1]}
    reference: {launch: {kernel: add<true>, threads: n, args: [x, y, 5]}}
  broken_dependent:
    buffers: {between: {type: i32, count: n, init: 0}}
    launch:
      - {kernel: add<true>, threads: n, args: [x, between, 1]}
      - {kernel: add<false>, threads: n, dependent: true, args: [between, y, 1]}
  overlap:
    buffers: {x: {count: 1, init: 0}, y: {count: 1}}
    launch:
      - {kernel: watch_flag, grid: 1, block: 1, args: [x, y]}
      - {kernel: raise_flag, grid: 1, block: 1, dependent: true, args: [x]}
    reference: {launch: {kernel: add<true>, grid: 1, block: 1, args: [x, y, 1]}}
