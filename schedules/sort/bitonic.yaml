version: 1
schedule: ../examples/bitonic.rung
parameters: { n: 1024 }
task: sort
authors: [the rung project]
