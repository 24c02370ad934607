# A Hopper pipeline of TMA loads and wgmma products. The broken variant releases each stage one step too soon.
source: ../kernels/tma_pipeline.cu
params: {m: 1024, n: 256, k: 2048}
blocks: [160]                # a warpgroup, and a warp that loads
archs: [sm_90a]
sim: {params: {m: 128, n: 32, k: 512}, runs: 10}

buffers:
  a: {type: f16, count: m * k, init: normal}
  b: {type: f16, count: n * k, init: normal}
  c: {type: f32, count: m * n, output: true}

variants:
  broken:
    contract: none           # report the race, but do not fail the gallery
    params: {release_lag: 0}
    launch: &product
      - kernel: pipelined_product<${release_lag}>
        grid: [n / 16, m / 64]
        args:
          - tensor_map: {buffer: a, shape: [k, m], box: [64, 64], swizzle: 128}
          - tensor_map: {buffer: b, shape: [k, n], box: [64, 16], swizzle: 128}
          - c
          - n
          - k
  repaired:
    contract: bitwise
    params: {release_lag: 1}
    launch: *product

reference:
  launch:
    - {kernel: plain_product, threads: m * n, block: 256, args: [a, b, c, n, k]}
tolerance: {atol: 0.01}
