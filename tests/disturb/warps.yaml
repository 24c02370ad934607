source: warps.cu
runs: 500
blocks: [64, 256]
archs: [sm_75, sm_90]
params: {n: 8192}
buffers:
  x:      {type: i32, count: n, init: floor(uniform * 1000)}
  y:      {type: i32, count: n, init: 0, output: true, order: any}
  length: {type: i32, count: 1, init: 0}
variants:
  coalesced: {launch: [{kernel: coalesced, threads: n, args: [x, y, length]}]}
  appended:  {launch: [{kernel: appended, threads: n, args: [x, y, length]}]}
  ballot:    {launch: [{kernel: ballot, threads: n, args: [x, y, length]}]}
  matched:   {contract: bitwise, launch: [{kernel: matched, threads: n, args: [x, y, length]}]}
  tiles:     {contract: bitwise, launch: [{kernel: tiles, threads: n, args: [x, y, length]}]}
  scanned:   {contract: bitwise, launch: [{kernel: scanned, threads: n, args: [x, y, length]}]}
  exchanged: {contract: bitwise, launch: [{kernel: exchanged, threads: n, args: [x, y, length]}]}
