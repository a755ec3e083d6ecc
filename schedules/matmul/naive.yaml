version: 1
schedule: ../examples/naive.rung
parameters: { n: 256 }
task: matmul
authors: [the rung project]
