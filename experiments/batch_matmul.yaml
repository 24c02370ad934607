# Batch invariance of a split-K matrix product: does the first row depend on how many others there are?
source: ../kernels/batch_matmul.cu
params: {rows: 1, most_rows: 64, depth: 4096, columns: 1024}
sweep: {rows: [1, 2, 4, most_rows]}
blocks: [128]
sim: {params: {most_rows: 8, depth: 128, columns: 32}, runs: 10}

buffers:
  x:     {type: f32, count: rows * depth, init: normal}    # the first row gets the same values in every batch
  w:     {type: f32, count: depth * columns, init: normal}
  parts: {type: f32, count: splits * rows * columns}
  y:     {type: f32, count: rows * columns, output: {count: columns}}

launch:
  - {kernel: multiply_parts, threads: [columns, rows, splits], args: [x, w, parts, depth, columns]}
  - {kernel: add_parts, threads: rows * columns, args: [parts, y, rows * columns, splits]}

variants:
  adaptive:                  # as many parts as it takes to fill the GPU
    params: {splits: "max(1, most_rows // rows)"}
  invariant:                 # one number of parts for every batch
    contract: bitwise
    params: {splits: 8}
tolerance: {atol: depth / 2e6}
