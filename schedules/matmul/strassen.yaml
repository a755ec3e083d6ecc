version: 1
schedule: ../examples/strassen.rung
parameters: { n: 256, leaf: 4 }
task: matmul
authors: [the rung project]
