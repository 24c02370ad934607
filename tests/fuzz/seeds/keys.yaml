name: keys
source: k.cu
compiler: nvcc
options: ["-DT=float -I. --maxrregcount ${block / 2}"]
include: .
defines: {BLOCK: block_x, SCALE: 2.0 * pi}
runs: 1e3
seed: 7
timeout: 0.5
where: arch >= 80
tolerance: {atol: 1e-6, rtol: 0.01}
contract: [run-to-run, tolerance]
allow:
  - {cause: data-race, file: ../k.cu, line: 12, reason: never read}
buffers:
  keys: {type: u8, count: ceil(100 / block), init: floor(uniform * 256)}
  total:
    type: f32
    count: 24
    output: true
launch:
  - kernel: "sum<${block}>"
    threads: [100, 3]
    block: [32, 2]
    cooperative: true
    args: [keys, total]
reference:
  files: {total: x.npy}
  launch: {kernel: serial, grid: 1, block: 1, args: [keys, total]}
