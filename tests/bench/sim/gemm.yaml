source: gemm.cu
params: {n: 1024}
runs: 2
archs: [sm_90a]
timeout: 600
buffers:
  a: {type: f16, count: n * n, init: normal}
  b: {type: f16, count: n * n, init: normal}
  c: {type: f32, count: n * n, output: true}
variants:
  mma:
    launch: {kernel: gemm_mma, grid: [n / 128, n / 128], block: 256, shared: 3 * 32768, args: [a, b, c, n, n]}
  wgmma:
    launch:
      kernel: gemm_wgmma
      grid: [n / 128, n / 128]
      block: 288
      shared: 3 * 32768
      args:
        - tensor_map: {buffer: a, shape: [n, n], box: [64, 128], swizzle: 128}
        - tensor_map: {buffer: b, shape: [n, n], box: [64, 128], swizzle: 128}
        - c
        - n
        - n
