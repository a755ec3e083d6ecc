version: 1
schedule: ../examples/fft.rung
parameters: { n: 1024 }
task: fft
authors: [the rung project]
