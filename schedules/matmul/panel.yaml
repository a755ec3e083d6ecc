version: 1
schedule: ../examples/panel.rung
parameters: { n: 256, rows: 32, cols: 16 }
task: matmul
authors: [the rung project]
