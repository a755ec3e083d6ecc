version: 1
schedule: multilevel.rung
parameters: { n: 256 }
task: matmul
authors: [the rung project]
