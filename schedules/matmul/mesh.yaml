version: 1
schedule: mesh.rung
parameters: { n: 4096 }
task: matmul
authors: [the rung project]
