version: 1
schedule: parity.rung
parameters: { n: 32, k: 5, m: 18, exchanges: 155 }
task: sparse_parity
band: 60%
authors: [the rung project]
