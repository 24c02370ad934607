# Far too large to simulate whole, and deliberately without `sim` sizes.
source: product.cu
params: {n: 4096}
blocks: [[16, 16]]
buffers:
  a: {type: f32, count: n * n, init: normal}
  b: {type: f32, count: n * n, init: normal}
  c: {type: f32, count: n * n, output: true}
variants:
  broken:
    launch: [{kernel: product<false>, threads: [n, n], args: [a, b, c, n]}]
  repaired:
    launch: [{kernel: product<true>, threads: [n, n], args: [a, b, c, n]}]
