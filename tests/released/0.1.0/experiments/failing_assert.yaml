# A device assert that fails on purpose. It ends its own variant as an error, and the next one still runs.
# No contract excuses a fault, so the exit status is 1.
source: ../kernels/failing_assert.cu
params: {n: 2 ** 20, vocabulary: 1000}
blocks: [64, 256]
archs: [sm_75, sm_90]
sim: {params: {n: 5000}, runs: 10}

buffers:
  tokens: {type: i32, count: n, init: -1 if i == 777 else floor(uniform * vocabulary)}
  table:  {type: f32, count: vocabulary, init: normal}
  found:  {type: f32, count: n, output: true}

variants:
  broken:
    launch:
      - {kernel: look_up, threads: n, args: [tokens, table, found, n, vocabulary]}
  repaired:
    contract: bitwise
    launch:
      - {kernel: look_up_padded, threads: n, args: [tokens, table, found, n, vocabulary]}
